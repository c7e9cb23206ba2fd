#include "plan/cache_trace.h"

#include <algorithm>

#include "lower/analysis/memory.h"
#include "lower/vector/vector_walk.h"

namespace tensir::plan {
namespace {

constexpr std::int64_t ways = 8;

// Far from all others, and in another set.
std::int64_t start_of_region(std::int64_t number) {
  return number * ((std::int64_t{1} << 36) + 11 * cache_line);
}

}  // namespace

CacheTrace::CacheTrace(const Target& target) : lines_(target.l1_bytes / cache_line) {
  value_of(given::own) = start_of_region(given::workspace + 1);
  values_[given::item] = 0;
}

double CacheTrace::moved_lines(const Block& block) {
  constexpr std::int64_t most_ops = 40'000;
  return follow(block, most_ops);
}

void CacheTrace::go_to_next_block(const std::vector<Parameter>& parameters) {
  for (int position = 0; position < std::ssize(parameters); ++position) {
    if (!std::holds_alternative<ir::GroupType>(parameters[position].type)) continue;
    for (const Var pointer : {given::argument(position), given::block(position)})
      value_of(pointer) += std::int64_t{1} << 34;
  }
}

std::int64_t& CacheTrace::value_of(Var variable) {
  // Those that the code does not define are pointers.
  while (variable >= std::ssize(values_)) values_.push_back(start_of_region(std::ssize(values_) + 1));
  return values_[variable];
}

std::int64_t CacheTrace::value_of(const Index& index) {
  auto sum = static_cast<std::uint64_t>(index.offset);
  for (const auto& term : index.terms)
    sum += static_cast<std::uint64_t>(value_of(term.first)) * static_cast<std::uint64_t>(term.second);
  return static_cast<std::int64_t>(sum % (std::uint64_t{1} << 48));
}

double CacheTrace::touch(std::int64_t address, bool writes) {
  const std::int64_t number = std::abs(address) / cache_line;
  Line* set = &lines_[number % (std::ssize(lines_) / ways) * ways];
  std::int64_t way = 0;
  while (way + 1 < ways && set[way].number != number) ++way;
  const Line found = set[way];
  for (; way > 0; --way) set[way] = set[way - 1];
  const bool hits = found.number == number;
  set[0] = {number, writes || (hits && found.is_dirty)};
  return hits ? 0 : (found.is_dirty ? 2 : 1);
}

double CacheTrace::touch(const Address& address, const Lanes& lanes, ValueType type, bool writes) {
  const std::int64_t first = value_of(address.bytes) + value_of(address.pointer);
  double moved = touch(first, writes);
  for (const std::int64_t offset : lanes.offsets)
    moved += offset == Lanes::absent ? 0 : touch(first + offset * ir::size_of(type.scalar), writes);
  return moved;
}

double CacheTrace::follow(const For& loop, std::int64_t most_ops) {
  const std::int64_t count = std::min(
      trips(loop), std::max<std::int64_t>(most_ops / std::max<std::int64_t>(op_count(loop.body), 1), 2));
  double first = 0;
  double later = 0;
  for (std::int64_t trip = 0; trip < count; ++trip) {
    value_of(loop.counter) = loop.begin + trip;
    (trip == 0 ? first : later) += follow(loop.body, most_ops / count);
  }
  return count < 2 ? first
                   : first + later * static_cast<double>(trips(loop) - 1) / static_cast<double>(count - 1);
}

double CacheTrace::follow(const Block& block, std::int64_t most_ops) {
  double moved = 0;
  for (const Op& op : block) {
    std::visit(
        Overloaded{[&](const Load& load) {
                     moved += touch(load.address, load.lanes, load.type, false);
                     value_of(load.result) = 0;
                   },
                   [&](const Store& store) { moved += touch(store.address, store.lanes, store.type, true); },
                   [&](const Constant& constant) {
                     const std::int64_t position = value_of(constant.position) % std::ssize(*constant.values);
                     const std::int64_t size = ir::size_of(constant.type.scalar);
                     const auto* integer = std::get_if<std::int64_t>(&(*constant.values)[position]);
                     value_of(constant.result) = integer != nullptr ? *integer : 0;
                     const auto [table, is_new] = tables_.try_emplace(constant.values.get(), end_of_tables_);
                     if (is_new) end_of_tables_ += std::ssize(*constant.values) * size;
                     moved += touch(table->second + position * size, false);
                   },
                   [&](const Compute& compute) { value_of(compute.result) = 0; },
                   [&](const Pointer& pointer) {
                     const std::int64_t address =
                         value_of(pointer.address.bytes) + value_of(pointer.address.pointer);
                     value_of(pointer.result) = address;
                   },
                   [&](const ItemPointer& pointer) {
                     constexpr std::int64_t item_bytes = (1 << 26) + 3 * cache_line;
                     const std::int64_t item = value_of(pointer.item) % 128;
                     const std::int64_t start = value_of(given::argument(pointer.argument));
                     value_of(pointer.result) = start + item * item_bytes;
                   },
                   [&](const For& loop) { moved += follow(loop, most_ops); },
                   [&](const If& choice) { moved += follow(choice.then_body, most_ops); },
                   [&](const Section& section) { moved += follow(section.body, most_ops); },
                   [](const auto&) {}},
        op.node);
  }
  return moved;
}

}  // namespace tensir::plan
