#include "ir/call.h"

#include <fmt/format.h>

#include <cstring>

#include "ir/limits.h"
#include "ir/offsets.h"
#include "ir/overloaded.h"
#include "ir/sparse_tensor.h"

namespace tensir::ir {
namespace {

// A scalar is laid out like a memref of order 0, a memref like a group of one, and an open one like a
// group of its columns.
GroupType as_group(const Type& type) {
  const auto single = [](const MemrefType& item) {
    return GroupType{item, GroupLayout::distance, item.is_open ? item.strides.back() : span(item)};
  };
  return std::visit(Overloaded{[&](ScalarType scalar) { return single(packed_memref(scalar, {})); },
                               [&](const MemrefType& memref) { return single(memref); },
                               [](const GroupType& group) { return group; }},
                    type);
}

// Calls copy(byte in the tensor, byte in the memory) for every entry that is stored.
template <class Copy>
void for_each_stored(const GroupType& group, const ArgumentMemory& memory, std::int64_t items, Copy copy) {
  const MemrefType& type = group.item;
  const std::int64_t size = size_of(type.scalar);
  const std::int64_t entries = entry_count(type);
  const std::int64_t lanes = group.layout == GroupLayout::interleaved ? group.parameter : 1;
  for (std::int64_t item = 0; item < items; ++item) {
    std::int64_t start = item / lanes * lanes * span(type) + item % lanes;
    if (group.layout == GroupLayout::distance) start = item * group.parameter;
    if (group.layout == GroupLayout::pointers) start = memory.item_starts[static_cast<std::size_t>(item)];
    const auto visit = [&](std::int64_t position, std::int64_t offset) {
      copy((item * entries + position) * size, (start + offset * lanes) * size);
    };
    if (type.pattern) {
      std::int64_t offset = 0;
      for (const Pattern::Entry& at : type.pattern->entries)
        visit(at.row + at.column * type.extents[0], offset++);
    } else {
      for_each_offset(type.extents, type.strides, visit);
    }
  }
}

// How many items the tensor holds.
std::int64_t check_shape(const Value& argument, const MemrefType& item, const Tensor& tensor) {
  std::vector<std::int64_t> extents = tensor.extents;
  const bool grouped = std::holds_alternative<GroupType>(argument.type);
  if (grouped && extents.size() == item.extents.size() + 1) {
    extents.pop_back();
    if (extents == item.extents) return tensor.extents.back();
  }
  if (item.is_open) {
    if (!extents.empty() && extents == closed(item, extents.back()).extents) return extents.back();
    std::string wanted = shape_text(item.extents);
    throw Error(fmt::format("argument %{} is {} and needs the shape {}N for some N, but the data is {}",
                            argument.name, to_string(argument.type), wanted.erase(wanted.size() - 1),
                            shape_text(extents)));
  }
  if (!grouped && serves_as(extents, item.extents)) return 1;
  if (std::holds_alternative<ScalarType>(argument.type) && entry_count(tensor) == 1) return 1;
  std::string wanted = shape_text(item.extents);
  if (grouped) wanted = (item.extents.empty() ? "" : wanted + "x") + "N for N items";
  throw Error(fmt::format("argument %{} is {} and needs the shape {}, but the data is {}", argument.name,
                          to_string(argument.type), wanted, shape_text(tensor.extents)));
}

std::size_t buffer_bytes(const Value& argument, const GroupType& group, std::int64_t items) {
  const std::int64_t lanes = group.layout == GroupLayout::interleaved ? group.parameter : 1;
  const std::int64_t step =
      group.layout == GroupLayout::distance ? group.parameter : span(group.item) * lanes;
  std::int64_t bytes = 0;
  if (__builtin_mul_overflow((items + lanes - 1) / lanes, step * size_of(group.item.scalar), &bytes) ||
      bytes > limits::allocation_bytes) {
    throw Error(fmt::format("the memory of argument %{} is past the limit of {} bytes", argument.name,
                            limits::allocation_bytes));
  }
  return static_cast<std::size_t>(bytes);
}

void require_within_pattern(const Value& argument, const SparseTensor& data) {
  const GroupType group = as_group(argument.type);
  if (const std::optional<std::string> place = non_zero_outside(data, *group.item.pattern)) {
    throw Error(fmt::format("argument %{} has a non-zero at {}, outside the pattern @{}", argument.name,
                            *place, group.item.pattern->name));
  }
}

}  // namespace

Tensor stored_values(const Value& argument, const SparseTensor& matrix) {
  require_within_pattern(argument, matrix);
  const Pattern& pattern = *std::get<MemrefType>(argument.type).pattern;
  Tensor values = zero_tensor(matrix.scalar(), {std::ssize(pattern.entries)});
  std::int64_t n = 0;
  for (const Pattern::Entry& at : pattern.entries)
    set_entry(values, n++, matrix.at(at.row + at.column * pattern.rows));
  return values;
}

ArgumentMemory zero_memory(const Value& argument, std::int64_t items) {
  const GroupType group = as_group(argument.type);
  const bool grouped = std::holds_alternative<GroupType>(argument.type);
  ArgumentMemory memory{
      std::vector<std::byte>(buffer_bytes(argument, group, grouped || group.item.is_open ? items : 1)),
      grouped ? items : 0};
  if (group.layout == GroupLayout::pointers) {
    for (std::int64_t item = 0; item < items; ++item) memory.item_starts.push_back(item * span(group.item));
  }
  return memory;
}

ArgumentMemory to_memory(const Value& argument, const Tensor& tensor) {
  const GroupType group = as_group(argument.type);
  const bool is_stored = group.item.pattern && std::holds_alternative<MemrefType>(argument.type) &&
                         tensor.extents == std::vector{span(group.item)};
  const std::int64_t items = is_stored ? 1 : check_shape(argument, group.item, tensor);
  ArgumentMemory memory = zero_memory(argument, items);
  if (group.item.pattern && !is_stored) require_within_pattern(argument, SparseTensor(tensor));
  std::optional<Tensor> converted;
  if (tensor.scalar != group.item.scalar)
    converted = convert(tensor, group.item.scalar, "argument %" + argument.name);
  const Tensor& data = converted ? *converted : tensor;

  if (is_stored) return {data.bytes};
  const auto size = static_cast<std::size_t>(size_of(data.scalar));
  for_each_stored(group, memory, items, [&](std::int64_t in_tensor, std::int64_t in_memory) {
    std::memcpy(memory.bytes.data() + in_memory, data.bytes.data() + in_tensor, size);
  });
  return memory;
}

MemrefType type_in_memory(const MemrefType& type, const ArgumentMemory& memory) {
  if (!type.is_open) return type;
  const std::int64_t scalars = std::ssize(memory.bytes) / size_of(type.scalar);
  return closed(type, (scalars - span(type) + type.strides.back()) / type.strides.back());
}

Tensor from_memory(const Value& argument, const ArgumentMemory& memory) {
  const GroupType group = as_group(argument.type);
  const bool grouped = std::holds_alternative<GroupType>(argument.type);
  std::vector<std::int64_t> extents = group.item.extents;
  std::int64_t items = 1;
  if (grouped) items = extents.emplace_back(memory.items);
  if (group.item.is_open) items = extents.back() = type_in_memory(group.item, memory).extents.back();
  Tensor tensor = zero_tensor(group.item.scalar, std::move(extents));
  const auto size = static_cast<std::size_t>(size_of(tensor.scalar));
  for_each_stored(group, memory, items, [&](std::int64_t in_tensor, std::int64_t in_memory) {
    std::memcpy(tensor.bytes.data() + in_tensor, memory.bytes.data() + in_memory, size);
  });
  return tensor;
}

SparseTensor sparse_from_memory(const Value& argument, const ArgumentMemory& memory) {
  const GroupType group = as_group(argument.type);
  if (!group.item.pattern) return SparseTensor(from_memory(argument, memory));
  const bool grouped = std::holds_alternative<GroupType>(argument.type);
  const std::int64_t items = grouped ? memory.items : 1;
  std::vector<std::int64_t> extents = group.item.extents;
  if (grouped) extents.push_back(items);
  std::vector<std::int64_t> positions;
  Tensor values = zero_tensor(group.item.scalar, {span(group.item) * items});
  for_each_stored(group, memory, items, [&](std::int64_t in_tensor, std::int64_t in_memory) {
    set_entry(values, std::ssize(positions), read_scalar(values.scalar, &memory.bytes[in_memory]));
    positions.push_back(in_tensor / size_of(values.scalar));
  });
  return {std::move(extents), positions, values};
}

}  // namespace tensir::ir
