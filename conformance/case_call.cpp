#include "conformance/case_call.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "conformance/case_values.h"

namespace tensir::conformance {
namespace {

struct Argument {
  std::size_t index = 0;
  const ir::Value* value = nullptr;
};

Argument find_argument(const Case& one, const ir::Function& function, const Word& name) {
  for (std::size_t i = 0; i < function.body.parameters.size(); ++i) {
    const ir::Value& value = ir::argument_of(function, i);
    if (value.name == name.text) return {i, &value};
  }
  throw ir::Error(*one.file, name.span, fmt::format("@{} has no argument %{}", function.name, name.text));
}

const ir::MemrefType* memref_of(const ir::Type& type) {
  const auto* group = std::get_if<ir::GroupType>(&type);
  return group != nullptr ? &group->item : std::get_if<ir::MemrefType>(&type);
}

std::vector<ListedValue> exactly(std::int64_t count, const Case& one, const Values& values,
                                 ir::ScalarType scalar) {
  std::vector<ListedValue> list = list_values(*one.file, values, scalar, count);
  if (std::ssize(list) != count) {
    throw ir::Error(*one.file, values.argument.span,
                    fmt::format("{} values are needed, and {} are listed", count, list.size()));
  }
  return list;
}

// One for each logical entry.
std::vector<ListedValue> entries_of(const Case& one, const Values& values, const ir::Type& type,
                                    std::int64_t count) {
  std::vector<ListedValue> list = exactly(count, one, values, ir::scalar_of(type));
  const ir::MemrefType* memref = memref_of(type);
  if (!lists_all(values) || memref == nullptr || !memref->pattern) return list;
  std::vector<ListedValue> sparse(list.size(), {std::int64_t{0}});
  if (ir::is_float(memref->scalar)) std::ranges::fill(sparse, ListedValue{0.0});
  for (std::int64_t item = 0; item < count; item += ir::entry_count(*memref)) {
    for (const ir::Pattern::Entry& entry : memref->pattern->entries) {
      sparse[item + entry.row + entry.column * memref->pattern->rows] = list[0];
    }
  }
  return sparse;
}

void fill(ir::Tensor& tensor, const std::vector<ListedValue>& list, const Case& one, const Values& values) {
  for (std::int64_t i = 0; i < std::ssize(list); ++i) {
    if (list[i].claim != ListedValue::Claim::exact) {
      throw ir::Error(*one.file, values.argument.span, "only `expect` takes ? and ~");
    }
    ir::set_entry(tensor, i, list[i].number);
  }
}

// Then the memref gets the extent that its indices need.
bool has_no_extent(const Case& one, const Values& values, const ir::Value& argument) {
  const ir::MemrefType* memref = memref_of(argument.type);
  return memref != nullptr && memref->is_open && lists_all(values) && !one.items_of.contains(argument.name);
}

ir::Tensor whole_buffer(const ir::Value& argument, const ir::ArgumentMemory& memory) {
  const ir::ScalarType scalar = ir::scalar_of(argument.type);
  return {scalar, {std::ssize(memory.bytes) / ir::size_of(scalar)}, memory.bytes};
}

void set_memory(const Case& one, const Values& values, const ir::Value& argument,
                ir::ArgumentMemory& memory) {
  if (!memory.item_starts.empty()) {
    throw ir::Error(*one.file, values.argument.span, "the items of a pointers group share no buffer");
  }
  ir::Tensor buffer = whole_buffer(argument, memory);
  fill(buffer, exactly(ir::entry_count(buffer), one, values, buffer.scalar), one, values);
  memory.bytes = buffer.bytes;
}

void set_aliases(const Case& one, const Values& values, ir::ArgumentMemory& memory) {
  const std::vector<std::int64_t> starts = memory.item_starts;
  if (starts.empty()) {
    throw ir::Error(*one.file, values.argument.span, "`alias` takes a pointers group");
  }
  const std::vector<ListedValue> list = exactly(memory.items, one, values, ir::ScalarType::u32);
  for (std::size_t n = 0; n < list.size(); ++n) {
    const auto item = std::get<std::int64_t>(list[n].number);
    if (item >= memory.items)
      throw ir::Error(*one.file, values.argument.span, fmt::format("no item {}", item));
    memory.item_starts[n] = starts[item];
  }
}

// The interpreter's bound in the place of each entry of a float argument.
ir::ArgumentMemory bounds_of(const Argument& argument, const interp::Expectation& expectation) {
  ir::ArgumentMemory memory = expectation.after.arguments[argument.index];
  std::ranges::fill(memory.bytes, std::byte{0});
  const ir::ScalarType scalar = ir::scalar_of(argument.value->type);
  for (const interp::WrittenEntry& entry : expectation.written[argument.index]) {
    ir::write_scalar(scalar, &memory.bytes[entry.position * ir::size_of(scalar)], entry.bound);
  }
  return memory;
}

bool is_nan(const ir::Number& number) {
  return std::holds_alternative<double>(number) && std::isnan(std::get<double>(number));
}

std::string text_of(const ir::Number& number) {
  return std::visit([](auto value) { return fmt::format("{}", value); }, number);
}

std::string difference_in(const Case& one, const Values& values, const Argument& argument,
                          const interp::Expectation& expectation, const ir::Call& after) {
  const auto tensor_of = [&](const ir::ArgumentMemory& memory) {
    return values.is_memory ? whole_buffer(*argument.value, memory)
                            : ir::from_memory(*argument.value, memory);
  };
  const ir::Tensor found = tensor_of(after.arguments[argument.index]);
  const ir::Tensor reference = tensor_of(expectation.after.arguments[argument.index]);
  const ir::Tensor bounds = ir::is_float(found.scalar) ? tensor_of(bounds_of(argument, expectation)) : found;
  const std::int64_t count = ir::entry_count(found);
  const std::vector<ListedValue> list = values.is_memory
                                            ? exactly(count, one, values, found.scalar)
                                            : entries_of(one, values, argument.value->type, count);
  for (std::int64_t i = 0; i < count; ++i) {
    const ir::Number wanted = list[i].number;
    if (list[i].claim == ListedValue::Claim::exact) {
      const ir::Number value = ir::entry(found, i);
      if (value == wanted || (is_nan(value) && is_nan(wanted))) continue;
      return fmt::format("entry {} of %{} is {}, and should be {}", i, argument.value->name, text_of(value),
                         text_of(wanted));
    }
    if (list[i].claim == ListedValue::Claim::near) {
      const double value = std::get<double>(ir::entry(reference, i));
      const double bound = std::get<double>(ir::entry(bounds, i));
      if (std::isfinite(bound) && std::abs(value - std::get<double>(wanted)) <= bound) continue;
      return fmt::format("the interpreter has {} within {} for entry {} of %{}, which should be about {}",
                         value, bound, i, argument.value->name, text_of(wanted));
    }
  }
  return {};
}

}  // namespace

interp::Given given_of(const Case& one, const ir::Function& function) {
  interp::Given given;
  for (const Values& values : one.given) {
    const ir::Value& argument = *find_argument(one, function, values.argument).value;
    if (values.is_memory || has_no_extent(one, values, argument)) continue;
    std::vector<std::int64_t> extents;
    if (const ir::MemrefType* memref = memref_of(argument.type)) extents = memref->extents;
    if (const ir::MemrefType* memref = memref_of(argument.type); memref != nullptr && memref->is_open) {
      const std::int64_t column = ir::entry_count(*memref);
      const std::int64_t listed = std::ssize(list_values(*one.file, values, memref->scalar, column));
      extents.back() = one.items_of.contains(argument.name) ? one.items_of.at(argument.name)
                                                            : (listed + column - 1) / column;
    }
    if (std::holds_alternative<ir::GroupType>(argument.type)) {
      extents.push_back(one.items_of.contains(argument.name) ? one.items_of.at(argument.name) : one.items);
    }
    ir::Tensor tensor = ir::zero_tensor(ir::scalar_of(argument.type), extents);
    fill(tensor, entries_of(one, values, argument.type, ir::entry_count(tensor)), one, values);
    given[argument.name] = std::move(tensor);
  }
  return given;
}

ir::Call call_of(const Case& one, const ir::Function& function) {
  const interp::Given given = given_of(one, function);
  ir::Call call = interp::plain_call(function, given, one.items);
  for (const auto& [name, items] : one.items_of) {
    if (given.contains(name)) continue;
    throw ir::Error(*one.file, one.span, fmt::format("`items {0} {1}` needs `given {0}`", name, items));
  }
  for (const Values& values : one.given) {
    const Argument argument = find_argument(one, function, values.argument);
    if (values.is_memory || has_no_extent(one, values, *argument.value))
      set_memory(one, values, *argument.value, call.arguments[argument.index]);
  }
  for (const Values& values : one.aliases) {
    const std::size_t index = find_argument(one, function, values.argument).index;
    set_aliases(one, values, call.arguments[index]);
  }
  if (ir::has_group(function)) {
    call.first = one.first;
    call.count = one.count.value_or(one.items);
    if (call.first + call.count > one.items)
      throw ir::Error(*one.file, one.span, "the range ends past the items");
  }
  return call;
}

std::string first_difference(const Case& one, const ir::Function& function,
                             const interp::Expectation& expectation, const ir::Call& after) {
  for (const Values& values : one.expected) {
    std::string difference =
        difference_in(one, values, find_argument(one, function, values.argument), expectation, after);
    if (!difference.empty()) return difference;
  }
  return {};
}

}  // namespace tensir::conformance
