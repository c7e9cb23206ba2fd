// Walking the vector form.
#pragma once

#include <utility>

#include "ir/overloaded.h"
#include "lower/vector/vector_form.h"

namespace tensir::lower {

template <class AnyOp, class Visit>
void for_each_block(AnyOp& op, Visit&& visit) {
  if (auto* loop = std::get_if<For>(&op.node)) visit(loop->body);
  if (auto* section = std::get_if<Section>(&op.node)) visit(section->body);
  if (auto* choice = std::get_if<If>(&op.node)) {
    visit(choice->then_body);
    visit(choice->else_body);
  }
}

// Every op, in program order.
template <class AnyBlock, class Visit>
void for_each_op(AnyBlock& block, Visit&& visit) {
  for (auto& op : block) {
    visit(op);
    for_each_block(op, [&](auto& inner) { for_each_op(inner, visit); });
  }
}

// The variable that the op defines, or null.
template <class AnyOp>
auto* defined_by(AnyOp& op) {
  return std::visit(
      [](auto& node) -> std::conditional_t<std::is_const_v<AnyOp>, const Var*, Var*> {
        if constexpr (requires { node.result; }) return &node.result;
        if constexpr (requires { node.counter; }) return &node.counter;
        return nullptr;
      },
      op.node);
}

// The variables that the op itself reads or changes, without those of its blocks.
template <class AnyOp, class Visit>
void for_each_use(AnyOp& op, Visit&& visit) {
  const auto use = [&](auto&... variables) { ((variables != none ? visit(variables) : void()), ...); };
  const auto use_index = [&](auto& index) {
    for (auto& term : index.terms) use(term.first);
  };
  std::visit(
      [&](auto& node) {
        if constexpr (requires { node.address; }) {
          use(node.address.pointer);
          use_index(node.address.bytes);
        }
        if constexpr (requires { node.value; }) use(node.value);
        if constexpr (requires { node.position; }) use_index(node.position);
        if constexpr (requires { node.operands; }) use(node.operands[0], node.operands[1], node.operands[2]);
        if constexpr (requires { node.alpha; }) use(node.alpha, node.beta);
        if constexpr (requires { node.sum; }) use(node.sum);
        if constexpr (requires { node.a; }) use(node.a, node.b);
        if constexpr (requires { node.item; }) use_index(node.item);
        if constexpr (requires { node.condition; }) use(node.condition);
      },
      op.node);
}

// Of a loop that may end early, a guess.
inline std::int64_t trips(const For& loop) {
  constexpr std::int64_t usual_trips = 6;
  std::int64_t count = 0;
  if (__builtin_sub_overflow(loop.end, loop.begin, &count)) return INT64_MAX;
  return loop.condition == none ? count : std::min(count, usual_trips);
}

inline std::int64_t op_count(const Block& block) {
  std::int64_t count = 0;
  for_each_op(block, [&](const Op&) { ++count; });
  return count;
}

// The ops that one block of items runs, but for prefetches.
inline double work_of(const Block& block);

inline double work_of(const Op& op) {
  if (const auto* section = std::get_if<Section>(&op.node); section != nullptr && section->once) return 0;
  double work = 0;
  // Only one of two branches runs.
  for_each_block(op, [&](const Block& inner) { work = std::max(work, work_of(inner)); });
  if (const auto* loop = std::get_if<For>(&op.node)) return work * static_cast<double>(trips(*loop));
  return std::holds_alternative<Prefetch>(op.node) ? 0 : work + 1;
}

inline double work_of(const Block& block) {
  double work = 0;
  for (const Op& op : block) work += work_of(op);
  return work;
}

// The first one after those that the block defines.
inline Var first_free_variable(const Block& block) {
  Var next = 0;
  for_each_op(block, [&](const Op& op) {
    if (const Var* result = defined_by(op)) next = std::max(next, *result + 1);
  });
  return next;
}

inline Var first_free_variable(const Kernel& kernel) {
  return std::max(given::argument(static_cast<int>(kernel.parameters.size())),
                  first_free_variable(kernel.body));
}

inline void append(Block& to, Block from) {
  to.insert(to.end(), std::make_move_iterator(from.begin()), std::make_move_iterator(from.end()));
}

// Puts other ops in the place of those at some positions.
inline void replace_ops(Block& block, std::map<std::size_t, Block> replacements) {
  if (replacements.empty()) return;
  Block rewritten;
  for (std::size_t position = 0; position < block.size(); ++position) {
    if (const auto found = replacements.find(position); found != replacements.end()) {
      append(rewritten, std::move(found->second));
    } else {
      rewritten.push_back(std::move(block[position]));
    }
  }
  block = std::move(rewritten);
}

inline Constant constant_of(Var result, ValueType type, std::vector<ir::Number> values,
                            bool per_lane = false) {
  return {result, type, std::make_shared<const std::vector<ir::Number>>(std::move(values)), {}, per_lane};
}

}  // namespace tensir::lower
