#include "lower/expand/roll.h"

#include <algorithm>
#include <bit>
#include <unordered_map>

#include "lower/vector/vector_walk.h"

namespace tensir::lower {
namespace {

// Everything about a block but its offsets and the values of its constants.
std::string shape_of(const Block& block) {
  std::string shape;
  const auto put = [&](auto... values) {
    const std::array<std::int64_t, sizeof...(values)> numbers{static_cast<std::int64_t>(values)...};
    shape.append(reinterpret_cast<const char*>(numbers.data()), sizeof numbers);
  };
  const auto put_index = [&](const Index& index) {
    for (const auto& term : index.terms) put(term.second);
  };
  const auto put_memory = [&](const auto& access) {
    put(access.type.scalar, access.type.lanes, access.lanes.kind, access.lanes.count);
    put_index(access.address.bytes);
    for (const std::int64_t offset : access.lanes.offsets) put(offset);
  };
  for_each_op(block, [&](const Op& op) {
    put(op.node.index(), defined_by(op) != nullptr ? *defined_by(op) : none);
    for_each_use(op, put);
    std::visit(
        Overloaded{
            [&](const Load& load) { put_memory(load), put(load.stable); },
            [&](const Store& store) { put_memory(store); },
            [&](const Constant& c) {
              put(c.type.scalar, c.type.lanes, c.values->size(), c.per_lane, c.position.offset);
              put_index(c.position);
            },
            [&](const Compute& compute) { put(compute.type.scalar, compute.type.lanes, compute.op); },
            [&](const Accumulate& accumulate) { put(accumulate.subtracts, accumulate.replaces); },
            [&](const Fold& fold) { put(fold.type.scalar, fold.fold), put_index(fold.address.bytes); },
            [&](const Shuffle& shuffle) { std::ranges::for_each(shuffle.picks, put); },
            [&](const Pointer& pointer) { put_index(pointer.address.bytes); },
            [&](const Prefetch& prefetch) { put_index(prefetch.address.bytes); },
            [&](const ItemPointer& p) { put(p.argument, p.item.offset, p.outside), put_index(p.item); },
            [&](const Gemm& gemm) { put(std::bit_cast<std::intptr_t>(gemm.shape.get())); },
            [&](const For& loop) { put(loop.begin, loop.end, loop.body.size(), loop.unroll); },
            [&](const If& choice) { put(choice.then_body.size(), choice.else_body.size()); },
            [&](const Section& section) { put(section.body.size()); }},
        op.node);
  });
  return shape;
}

// What may differ between alike iterations.
struct Slots {
  std::vector<Index*> addresses;
  std::vector<Constant*> constants;

  explicit Slots(Block& block) {
    for_each_op(block, [&](Op& op) {
      std::visit(
          [&](auto& node) {
            if constexpr (requires { node.address; }) addresses.push_back(&node.address.bytes);
          },
          op.node);
      if (auto* constant = std::get_if<Constant>(&op.node)) constants.push_back(constant);
    });
  }
};

bool same_bits(const ir::Number& a, const ir::Number& b) {
  const auto bits = [](auto value) { return std::bit_cast<std::uint64_t>(value); };
  return std::visit(bits, a) == std::visit(bits, b);
}

void merge_constants(const std::vector<Slots>& slots, Var counter) {
  for (std::size_t i = 0; i < slots[0].constants.size(); ++i) {
    Constant& merged = *slots[0].constants[i];
    const auto differs = [&](const Slots& other) {
      return !std::ranges::equal(*other.constants[i]->values, *merged.values, same_bits);
    };
    if (std::ranges::none_of(slots, differs)) continue;
    std::vector<ir::Number> values;
    for (const Slots& other : slots) {
      values.insert(values.end(), other.constants[i]->values->begin(), other.constants[i]->values->end());
    }
    merged.position.terms.emplace_back(counter, std::ssize(*merged.values));
    merged.values = std::make_shared<const std::vector<ir::Number>>(std::move(values));
  }
}

// Gives the loads of the offset tables. Addresses that move together share one.
Block merge_addresses(const std::vector<Slots>& slots, Var counter, Var unused) {
  Block lookups;
  std::map<std::vector<std::int64_t>, Var> tables;
  for (std::size_t i = 0; i < slots[0].addresses.size(); ++i) {
    Index& merged = *slots[0].addresses[i];
    std::vector<std::int64_t> moves;
    bool even = true;
    for (const Slots& other : slots) {
      moves.push_back(other.addresses[i]->offset - merged.offset);
      even = even && (moves.size() < 3 || moves.back() == moves[1] * (std::ssize(moves) - 1));
    }
    if (even) {
      if (moves[1] != 0) merged.terms.emplace_back(counter, moves[1]);
      continue;
    }
    const auto [table, is_new] = tables.try_emplace(moves, unused + static_cast<Var>(tables.size()));
    merged.terms.emplace_back(table->second, 1);
    if (!is_new) continue;
    const bool small =
        std::ranges::all_of(moves, [](std::int64_t move) { return std::abs(move) <= INT32_MAX; });
    Constant lookup = constant_of(table->second, {small ? ir::ScalarType::i32 : ir::ScalarType::i64, 1},
                                  {moves.begin(), moves.end()});
    lookup.position.terms.emplace_back(counter, 1);
    lookups.push_back({std::move(lookup)});
  }
  return lookups;
}

For merge(std::vector<Block>& alike, For loop) {
  std::vector<Slots> slots(alike.begin(), alike.end());
  Var unused = loop.counter + 1;
  for_each_op(alike[0], [&](const Op& op) {
    if (const Var* result = defined_by(op)) unused = std::max(unused, *result + 1);
  });
  merge_constants(slots, loop.counter);
  loop.body = merge_addresses(slots, loop.counter, unused);
  append(loop.body, std::move(alike[0]));
  loop.end = std::ssize(alike);
  return loop;
}

}  // namespace

std::vector<Block> roll_apart(std::vector<Block> iterations, const For& loop, std::int64_t from) {
  if (std::ssize(iterations) < from) return iterations;
  std::vector<std::vector<Block>> groups;
  std::unordered_map<std::string, std::size_t> by_shape;
  for (Block& iteration : iterations) {
    const auto found = by_shape.try_emplace(shape_of(iteration), groups.size());
    if (found.second) groups.emplace_back();
    groups[found.first->second].push_back(std::move(iteration));
  }
  std::vector<Block> rolled;
  for (std::vector<Block>& alike : groups) {
    if (std::ssize(alike) >= from) {
      rolled.emplace_back().push_back({merge(alike, loop)});
    } else {
      std::ranges::move(alike, std::back_inserter(rolled));
    }
  }
  return rolled;
}

Block roll(std::vector<Block> iterations, const For& loop, std::int64_t from) {
  Block rolled;
  for (Block& part : roll_apart(std::move(iterations), loop, from)) append(rolled, std::move(part));
  return rolled;
}

}  // namespace tensir::lower
