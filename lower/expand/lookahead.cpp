#include "lower/expand/lookahead.h"

#include <algorithm>

#include "lower/analysis/memory.h"
#include "lower/vector/vector_walk.h"

namespace tensir::lower {
namespace {

// The bytes that one block touches from one pointer and index.
struct Touched {
  std::size_t position = 0;                    // of the first access
  std::map<std::int64_t, std::int64_t> spans;  // from begin to end
};

template <class Access>
void add_spans(Touched& touched, const Access& access) {
  const std::int64_t size = ir::size_of(access.type.scalar);
  const auto add = [&](std::int64_t offset, std::int64_t count) {
    const std::int64_t begin = access.address.bytes.offset + offset * size;
    std::int64_t& end = touched.spans.try_emplace(begin, begin).first->second;
    end = std::max(end, begin + count * size);
  };
  if (access.lanes.kind != Lanes::Kind::scattered)
    add(0, access.lanes.kind == Lanes::Kind::same ? 1 : access.lanes.count);
  for (const std::int64_t offset : access.lanes.offsets) {
    if (offset != Lanes::absent) add(offset, 1);
  }
}

Block prefetches_of(const Touched& touched, const Address& later) {
  Block block;
  const auto prefetch = [&](std::int64_t offset) {
    Prefetch op{later};
    op.address.bytes.offset += offset;
    block.push_back({std::move(op)});
  };
  for (auto span = touched.spans.begin(); span != touched.spans.end();) {
    const std::int64_t begin = span->first;
    std::int64_t end = begin;
    for (; span != touched.spans.end() && span->first <= end; ++span) end = std::max(end, span->second);
    // Nothing is aligned, so a span may reach into one more line. If a loop goes on where the span ends, the
    // trip before has fetched that one.
    const auto goes_on = [&](const auto& term) { return term.second == end - begin; };
    if (std::ranges::none_of(later.bytes.terms, goes_on)) prefetch(begin);
    for (std::int64_t last = begin + (end - begin - 1) % cache_line; last < end; last += cache_line)
      prefetch(last);
  }
  return block;
}

bool has_store(const Block& block) {
  bool found = false;
  for_each_op(block, [&](const Op& op) { found = found || std::holds_alternative<Store>(op.node); });
  return found;
}

void look_ahead(Block& block, Var counter, std::int64_t trips_ahead) {
  if (!has_store(block)) return;
  std::map<std::pair<Var, decltype(Index::terms)>, Touched> places;
  for (std::size_t position = 0; position < block.size(); ++position) {
    const auto note = [&](const auto& access) {
      const Address& address = access.address;
      add_spans(
          places.try_emplace({address.pointer, address.bytes.terms}, Touched{position, {}}).first->second,
          access);
    };
    if (const auto* load = std::get_if<Load>(&block[position].node)) note(*load);
    if (const auto* store = std::get_if<Store>(&block[position].node)) note(*store);
    for_each_block(block[position], [&](Block& inner) { look_ahead(inner, counter, trips_ahead); });
  }
  std::map<std::size_t, Block> before;
  for (const auto& place : places) {
    for (const auto& term : place.first.second) {
      if (term.first != counter) continue;
      const Address later{place.first.first, {trips_ahead * term.second, place.first.second}};
      before[place.second.position] = prefetches_of(place.second, later);
    }
  }
  Block rewritten;
  for (std::size_t position = 0; position < block.size(); ++position) {
    if (before.contains(position)) append(rewritten, std::move(before[position]));
    rewritten.push_back(std::move(block[position]));
  }
  block = std::move(rewritten);
}

}  // namespace

void add_lookahead(For& loop, std::int64_t trips_ahead) { look_ahead(loop.body, loop.counter, trips_ahead); }

}  // namespace tensir::lower
