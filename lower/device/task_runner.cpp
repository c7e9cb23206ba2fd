#include "lower/device/task_runner.h"

#include <algorithm>
#include <stdexcept>

#include "lower/vector/vector_walk.h"

namespace tensir::lower {
namespace {

using MaybeInteger = std::optional<std::int64_t>;

// The made-up addresses leave so much room for each item, and for each argument or space.
constexpr std::int64_t item_room = std::int64_t{1} << 38;
constexpr std::int64_t space_room = item_room << 12;

std::int64_t wrapping_multiply_add(std::int64_t a, std::int64_t b, std::int64_t c) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(a) * static_cast<std::uint64_t>(b) +
                                   static_cast<std::uint64_t>(c));
}

// For the operations by which programs compute indices and test them.
MaybeInteger integer_result(ir::ScalarOp op, MaybeInteger a, MaybeInteger b, MaybeInteger c) {
  using enum ir::ScalarOp;
  if (op == select) return !a ? std::nullopt : (*a != 0 ? b : c);
  if (op == logical_and && (a == 0 || b == 0)) return 0;
  if (op == logical_or && (a == -1 || b == -1)) return -1;
  if (!a || (ir::arity_of(op) > 1 && !b)) return std::nullopt;
  const auto truth = [](bool holds) { return holds ? -1 : 0; };
  // clang-format off
  switch (op) {
    case cast: return a;
    case add: return wrapping_multiply_add(*a, 1, *b);
    case sub: return wrapping_multiply_add(*b, -1, *a);
    case mul: return wrapping_multiply_add(*a, *b, 0);
    case div: return *a >= 0 && *b > 0 ? MaybeInteger(*a / *b) : std::nullopt;
    case rem: return *a >= 0 && *b > 0 ? MaybeInteger(*a % *b) : std::nullopt;
    case min: return std::min(*a, *b);
    case max: return std::max(*a, *b);
    case cmp_eq: return truth(*a == *b);
    case cmp_ne: return truth(*a != *b);
    case cmp_lt: return truth(*a < *b);
    case cmp_le: return truth(*a <= *b);
    case cmp_gt: return truth(*a > *b);
    case cmp_ge: return truth(*a >= *b);
    case logical_and: return *a & *b;
    case logical_or: return *a | *b;
    case logical_not: return ~*a;
    default: return std::nullopt;
  }
  // clang-format on
}

}  // namespace

TaskRunner::TaskRunner(const DeviceKernel& kernel, std::function<void(const SharedAccess&)> observe)
    : kernel_(kernel), observe_(std::move(observe)) {
  std::int64_t next = 3 * space_room;
  for (int position = 0; position < std::ssize(kernel.parameters); ++position) {
    const Parameter& parameter = kernel.parameters[position];
    if (parameter.written)
      at(given::argument(position)) = {next += space_room, names_.emplace_back("%" + parameter.name)};
  }
  for (const DeviceArray& array : kernel.arrays) {
    const std::int64_t space = static_cast<std::int64_t>(array.space) * space_room;
    at(array.pointer) = array.space == DeviceArray::Space::local
                            ? Value{space + (std::int64_t{array.pointer} << 20)}
                            : Value{space + array.start, array.name};
  }
}

TaskRunner::Value& TaskRunner::at(Var variable) {
  if (variable >= std::ssize(values_)) values_.resize(variable + 1);
  return values_[variable];
}

std::int64_t TaskRunner::evaluate(const Index& index) {
  std::int64_t sum = index.offset;
  for (const auto& term : index.terms)
    sum = wrapping_multiply_add(at(term.first).number.value_or(0), term.second, sum);
  return sum;
}

std::int64_t TaskRunner::access(const Address& address, ir::ScalarType type, bool writes, bool is_atomic) {
  const Value pointer = at(address.pointer);
  const std::int64_t place = wrapping_multiply_add(pointer.number.value_or(0), 1, evaluate(address.bytes));
  const auto is_unknown = [&](const auto& term) { return !at(term.first).number; };
  if (!pointer.name.empty())
    observe_({place, ir::size_of(type), writes, pointer.name,
              std::ranges::any_of(address.bytes.terms, is_unknown), is_atomic});
  return place;
}

void TaskRunner::run(const Load& load) {
  const ir::ScalarType type = load.type.scalar;
  MaybeInteger value;
  if (load.address.pointer == given::pool(type) && !ir::is_float(type)) {
    const std::vector<ir::Number>& pool = kernel_.pools.at(type);
    const std::int64_t position = evaluate(load.address.bytes) / ir::size_of(type);
    if (position >= 0 && position < std::ssize(pool)) value = std::get<std::int64_t>(pool[position]);
  } else if (at(load.address.pointer).number) {
    const std::int64_t address = access(load.address, type, false);
    const auto known = ir::is_float(type) ? integers_.end() : integers_.find(address);
    if (known != integers_.end()) value = known->second;
  }
  at(load.result) = {value};
}

void TaskRunner::run(const Store& store) {
  const std::int64_t address = access(store.address, store.type.scalar, true);
  if (ir::is_float(store.type.scalar)) return;
  if (const MaybeInteger value = at(store.value).number; value && unknown_conditions_ == 0) {
    integers_[address] = *value;
  } else {
    integers_.erase(address);
  }
}

void TaskRunner::run(const Fold& fold) {
  integers_.erase(access(fold.address, fold.type.scalar, true, fold.is_concurrent));
}

void TaskRunner::run(const Compute& compute) {
  const auto operand = [&](std::size_t i) {
    return compute.operands[i] == none ? std::nullopt : at(compute.operands[i]).number;
  };
  MaybeInteger value;
  if (!ir::is_float(compute.type.scalar))
    value = integer_result(compute.op, operand(0), operand(1), operand(2));
  // One that wraps is unknown.
  if (value && !ir::convert(*value, ir::ScalarType::i64, compute.type.scalar)) value.reset();
  at(compute.result) = {value};
}

void TaskRunner::run(const If& choice) {
  const MaybeInteger condition = at(choice.condition).number;
  unknown_conditions_ += condition ? 0 : 1;
  if (condition != 0) run(choice.then_body);
  if (condition.value_or(0) == 0) run(choice.else_body);
  unknown_conditions_ -= condition ? 0 : 1;
}

// Its trips touch the same memory, and what they carry is unknown from the second on.
void TaskRunner::run_until_done(const For& loop) {
  set(loop.counter, loop.begin);
  run(loop.body);
}

void TaskRunner::run(const Block& block) {
  constexpr std::int64_t most_trips = 256;
  steps += std::ssize(block);
  for (const Op& op : block) {
    std::visit(
        Overloaded{[&](const Load& load) { run(load); }, [&](const Store& store) { run(store); },
                   [&](const Compute& compute) { run(compute); }, [&](const If& choice) { run(choice); },
                   [&](const Section& section) { run(section.body); }, [](const Prefetch&) {},
                   [&](const Fold& fold) { run(fold); }, [&](const Accumulate& add) { at(add.sum) = {}; },
                   [&](const Constant& constant) {
                     const auto* integer = std::get_if<std::int64_t>(&constant.values->front());
                     at(constant.result) = integer != nullptr ? Value{*integer} : Value{};
                   },
                   [&](const ItemPointer& item) {
                     Value pointer = at(given::argument(item.argument));
                     if (pointer.number) *pointer.number += evaluate(item.item) * item_room;
                     at(item.result) = pointer;
                   },
                   [&](const For& loop) {
                     if (loop.condition != none) return run_until_done(loop);
                     for_both_ends(loop.begin, loop.end, steps < hurry_from ? most_trips : 2,
                                   [&](std::int64_t value) {
                                     set(loop.counter, value);
                                     run(loop.body);
                                   });
                   },
                   [](const auto&) { throw std::logic_error("a task holds an op that is for vectors"); }},
        op.node);
  }
}

}  // namespace tensir::lower
