#include "ir/type.h"

#include <fmt/format.h>

#include <array>

#include "ir/overloaded.h"

namespace tensir::ir {
namespace {

struct ScalarFacts {
  std::string_view name;
  std::string_view c_name;
  int size;
};

const ScalarFacts& facts_of(ScalarType type) {
  static constexpr std::array<ScalarFacts, 11> table{{{"f32", "float", 4},
                                                      {"f64", "double", 8},
                                                      {"i8", "int8_t", 1},
                                                      {"i16", "int16_t", 2},
                                                      {"i32", "int32_t", 4},
                                                      {"i64", "int64_t", 8},
                                                      {"u8", "uint8_t", 1},
                                                      {"u16", "uint16_t", 2},
                                                      {"u32", "uint32_t", 4},
                                                      {"u64", "uint64_t", 8},
                                                      {"truth", "int8_t", 1}}};
  return table.at(static_cast<std::size_t>(type));
}

std::string spell(const MemrefType& type) {
  std::string text = fmt::format("memref<{}", name_of(type.scalar));
  for (const std::int64_t extent : type.extents) text += fmt::format("x{}", extent);
  if (type.is_open) text.back() = '?';
  if (type.pattern) return text + fmt::format(",csc<@{}>>", type.pattern->name);
  MemrefType packed = packed_memref(type.scalar, type.extents);
  packed.is_open = type.is_open;
  if (type == packed) return text + ">";
  return text + fmt::format(",strided<{}>>", fmt::join(type.strides, ","));
}

std::string spell(const GroupType& type) {
  if (type.layout == GroupLayout::pointers) return fmt::format("group<{},pointers>", spell(type.item));
  return fmt::format("group<{},{}<{}>>", spell(type.item),
                     type.layout == GroupLayout::distance ? "distance" : "interleaved", type.parameter);
}

}  // namespace

bool is_float(ScalarType type) { return type == ScalarType::f32 || type == ScalarType::f64; }
bool is_integer(ScalarType type) { return !is_float(type) && type != ScalarType::truth; }
bool is_signed_integer(ScalarType type) { return type >= ScalarType::i8 && type <= ScalarType::i64; }
int size_of(ScalarType type) { return facts_of(type).size; }
std::string_view name_of(ScalarType type) { return facts_of(type).name; }
std::string_view c_name_of(ScalarType type) { return facts_of(type).c_name; }

std::optional<ScalarType> scalar_type_named(std::string_view name) {
  for (int index = 0; index < static_cast<int>(ScalarType::truth); ++index) {
    if (name == name_of(static_cast<ScalarType>(index))) return static_cast<ScalarType>(index);
  }
  return std::nullopt;
}

bool operator==(const MemrefType& a, const MemrefType& b) {
  if (a.scalar != b.scalar || a.extents != b.extents || a.pattern != b.pattern) return false;
  if (a.is_open != b.is_open || (a.is_open && a.strides.back() != b.strides.back())) return false;
  for (std::size_t mode = 0; mode < a.extents.size(); ++mode) {
    if (a.extents[mode] != 1 && a.strides[mode] != b.strides[mode]) return false;
  }
  return true;
}

MemrefType packed_memref(ScalarType scalar, std::vector<std::int64_t> extents) {
  MemrefType type{scalar, std::move(extents), {}, nullptr};
  std::int64_t stride = 1;
  for (const std::int64_t extent : type.extents) {
    type.strides.push_back(stride);
    stride *= extent;
  }
  return type;
}

std::int64_t entry_count(const MemrefType& type) {
  std::int64_t count = 1;
  for (const std::int64_t extent : type.extents) count *= extent;
  return count;
}

std::int64_t span(const MemrefType& type) {
  if (type.pattern) return std::ssize(type.pattern->entries);
  std::int64_t last = 0;
  for (std::size_t mode = 0; mode < type.extents.size(); ++mode) {
    last += (type.extents[mode] - 1) * type.strides[mode];
  }
  return last + 1;
}

MemrefType closed(MemrefType type, std::int64_t last_extent) {
  if (type.is_open) type.extents.back() = last_extent;
  type.is_open = false;
  return type;
}

ScalarType scalar_of(const Type& type) {
  return std::visit(Overloaded{[](ScalarType scalar) { return scalar; },
                               [](const MemrefType& memref) { return memref.scalar; },
                               [](const GroupType& group) { return group.item.scalar; }},
                    type);
}

std::string to_string(const Type& type) {
  return std::visit(Overloaded{[](ScalarType scalar) { return std::string(name_of(scalar)); },
                               [](const auto& other) { return spell(other); }},
                    type);
}

}  // namespace tensir::ir
