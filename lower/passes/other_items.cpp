#include "lower/passes/other_items.h"

#include "lower/analysis/memory.h"
#include "lower/analysis/window.h"
#include "lower/loops/queries.h"
#include "lower/vector/vector_walk.h"

namespace tensir::lower {
namespace {

// The bytes from one offset of an item to the next.
std::int64_t spacing_of(const ir::GroupType& group) {
  return ir::size_of(group.item.scalar) *
         (group.layout == ir::GroupLayout::interleaved ? group.parameter : 1);
}

// Computes a later item's integers again, from memory that is valid whichever way that item branches.
class Forecast {
 public:
  Forecast(const Program& program, const Index& item, const IndexValues& counters, Var& unused)
      : program_(program), item_(item), counters_(counters), unused_(unused) {}

  // As an i64; `none` if it cannot be had.
  Var index(BufferId scalar) {
    const Var value = entry({scalar, {}});
    return value == none ? none : add(Compute{none, {}, ir::ScalarOp::cast, {value, none, none}});
  }

  template <class Node>
  Var add(Node node) {
    node.result = unused_++;
    block.push_back({std::move(node)});
    return unused_ - 1;
  }

  Block block;

 private:
  Var entry(const Access& access) {
    const Buffer& buffer = program_.buffers[access.buffer];
    const ValueType type{buffer.scalar, 1};
    if (const auto counter = std::ranges::find(counters_, access.buffer, &IndexValues::value_type::first);
        counter != counters_.end()) {
      return add(constant_of(none, type, {counter->second}));
    }
    const MapBody* definition = nullptr;
    BufferId home = access.buffer;
    for_each_statement(program_.body, [&](const Statement& statement) {
      const auto* nest = std::get_if<Nest>(&statement.node);
      if (nest != nullptr && !nest->fold && nest->result == access && access.coordinates.empty() &&
          buffer.argument == none)
        definition = std::get_if<MapBody>(&nest->body);
      const auto* transfer = std::get_if<Transfer>(&statement.node);
      if (transfer != nullptr && transfer->copy.buffer == access.buffer) home = transfer->home.buffer;
    });
    // A temporary without modes may be computed from itself.
    if (definition != nullptr && visiting_.insert(access.buffer).second) {
      const Var value = evaluate(*definition);
      visiting_.erase(access.buffer);
      return value;
    }
    const Buffer& source = program_.buffers[home];
    const ir::GroupType* group = group_of(program_, source);
    const Access known = with_index_values(access, counters_);
    if (group == nullptr || buffer.argument == none || group->layout == ir::GroupLayout::pointers ||
        source.item != none || source.shifted || source.pattern || !is_static(known) ||
        !is_within(program_, known)) {
      return none;
    }
    std::int64_t offset = 0;
    for (std::size_t mode = 0; mode < known.coordinates.size(); ++mode)
      offset += known.coordinates[mode].offset * buffer.strides[mode];
    const Var start = add(ItemPointer{none, source.argument, item_, ItemPointer::Outside::nearest});
    return add(Load{none, type, {start, {offset * spacing_of(*group), {}}}, {}});
  }

  Var evaluate(const MapBody& map) {
    constexpr std::size_t most_operations = 64;
    if (!map.loops.empty()) return none;
    std::vector<Var> values;
    for (const MapBody::Value& value : map.values) {
      if (!ir::is_integer(value.type) || block.size() > most_operations) return none;
      values.push_back(std::visit(Overloaded{[&](const ir::Number& number) {
                                               return add(constant_of(none, {value.type, 1}, {number}));
                                             },
                                             [&](const Access& access) { return entry(access); },
                                             [&](const MapBody::Operation& operation) {
                                               Compute compute{none, {value.type, 1}, operation.op};
                                               for (std::size_t i = 0; i < operation.operands.size(); ++i)
                                                 compute.operands.at(i) = values[operation.operands[i]];
                                               return add(compute);
                                             }},
                                  value.source));
      if (values.back() == none) return none;
    }
    return values.back();
  }

  const Program& program_;
  const Index& item_;
  const IndexValues& counters_;
  Var& unused_;
  std::set<BufferId> visiting_;
};

// The offsets that accesses with the same run-time indices reach in another item.
struct Reach {
  BufferId buffer = none;
  std::vector<std::pair<BufferId, std::int64_t>> indices;  // with their strides
  IndexValues counters;
  std::int64_t first = 0;
  std::int64_t last = 0;
};

void add_reach(const Program& program, const Access& access, const IndexValues& counters,
               std::vector<Reach>& reaches) {
  const Buffer& buffer = program.buffers[access.buffer];
  Reach reach{access.buffer, {}, counters};
  if (buffer.pattern) reach.last = std::ssize(buffer.pattern->entries) - 1;
  for (std::size_t mode = 0; mode < access.coordinates.size() && !buffer.pattern; ++mode) {
    const Coordinate& coordinate = access.coordinates[mode];
    const std::int64_t stride = buffer.strides[mode];
    reach.first += coordinate.offset * stride;
    reach.last += coordinate.offset * stride;
    for (const auto& term : coordinate.axes)
      reach.last += (program.extents[term.first] - 1) * term.second * stride;
    for (const auto& term : coordinate.scalars) reach.indices.emplace_back(term.first, term.second * stride);
  }
  const auto same = std::ranges::find_if(reaches, [&](const Reach& other) {
    return other.buffer == reach.buffer && other.indices == reach.indices && other.counters == counters;
  });
  if (same == reaches.end()) {
    reaches.push_back(std::move(reach));
  } else {
    same->first = std::min(same->first, reach.first);
    same->last = std::max(same->last, reach.last);
  }
}

void find_reaches(const Program& program, const Statements& statements, int argument,
                  const IndexValues& counters, std::vector<Reach>& reaches) {
  constexpr std::int64_t most_trips = 8;
  constexpr std::size_t most_reaches = 32;
  const auto add = [&](const Access& access) {
    const Buffer& buffer = program.buffers[access.buffer];
    if (buffer.item != none && buffer.argument == argument && reaches.size() < most_reaches)
      add_reach(program, access, counters, reaches);
  };
  for (const Statement& statement : statements) {
    if (const auto* nest = std::get_if<Nest>(&statement.node)) for_each_access(*nest, add);
    if (const auto* transfer = std::get_if<Transfer>(&statement.node)) add(transfer->home);
    const auto* repeat = std::get_if<Repeat>(&statement.node);
    const bool defines_item =
        repeat != nullptr && std::ranges::any_of(program.buffers, [&](const Buffer& buffer) {
          return buffer.argument == argument && effects_of(program, statement).writes.contains(buffer.item);
        });
    if (!defines_item) {
      for_each_body(statement, [&](const Statements& body) {
        find_reaches(program, body, argument, counters, reaches);
      });
      continue;
    }
    IndexValues inner = counters;
    inner.emplace_back(repeat->counter, repeat->begin);
    for (std::int64_t trip = 0;
         trip < most_trips && inner.back().second < repeat->end && reaches.size() < most_reaches;
         ++trip, ++inner.back().second) {
      find_reaches(program, repeat->body, argument, inner, reaches);
    }
  }
}

}  // namespace

std::vector<OtherItem> point_to_other_items(const Program& program, int argument, const Index& item,
                                            Block& block, Var& unused) {
  constexpr std::int64_t most_lines = 1024;
  const auto& group = std::get<ir::GroupType>(program.parameters[argument].type);
  // A prefetch never faults, but reading a pointer for an item that does not exist might.
  if (group.layout == ir::GroupLayout::pointers) return {};
  std::vector<Reach> reaches;
  find_reaches(program, program.body, argument, {}, reaches);
  const std::int64_t spacing = spacing_of(group);
  std::vector<OtherItem> others;
  for (const Reach& reach : reaches) {
    Forecast forecast(program, item, reach.counters, unused);
    const Var number = forecast.index(program.buffers[reach.buffer].item);
    Address first{none, {reach.first * spacing, {}}};
    for (const auto& index : reach.indices)
      first.bytes.terms.emplace_back(forecast.index(index.first), index.second * spacing);
    const std::int64_t lines = ceil_div((reach.last - reach.first) * spacing, cache_line) + 1;
    const bool is_known = number != none && std::ranges::count(first.bytes.terms, none,
                                                               &std::pair<Var, std::int64_t>::first) == 0;
    if (!is_known || lines > most_lines) continue;
    first.pointer = forecast.add(ItemPointer{none, argument, {0, {{number, 1}}}});
    others.push_back({forecast.add(Pointer{none, std::move(first)}), lines * cache_line});
    append(block, std::move(forecast.block));
  }
  return others;
}

}  // namespace tensir::lower
