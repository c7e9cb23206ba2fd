// The types of the language.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace tensir::ir {

// `truth` is the result of `cmp`; no program spells it.
enum class ScalarType : std::uint8_t { f32, f64, i8, i16, i32, i64, u8, u16, u32, u64, truth };

bool is_float(ScalarType type);
bool is_integer(ScalarType type);
bool is_signed_integer(ScalarType type);
int size_of(ScalarType type);
std::string_view name_of(ScalarType type);
std::optional<ScalarType> scalar_type_named(std::string_view name);
std::string_view c_name_of(ScalarType type);  // "float", "int32_t", ...

struct Pattern {
  struct Entry {
    std::int64_t row = 0;
    std::int64_t column = 0;
    bool operator==(const Entry&) const = default;
  };
  std::string name;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::vector<Entry> entries;  // in memory order: column by column, rows rising
};

struct MemrefType {
  ScalarType scalar = ScalarType::f64;
  std::vector<std::int64_t> extents;
  std::vector<std::int64_t> strides;       // one for each mode; those of a packed tensor when sparse
  std::shared_ptr<const Pattern> pattern;  // set for csc<@p>
  // The last extent is `?`, which only the caller knows. `extents` has 1 for it.
  bool is_open = false;
};

// Ignores the strides of modes of extent 1.
bool operator==(const MemrefType& a, const MemrefType& b);
MemrefType packed_memref(ScalarType scalar, std::vector<std::int64_t> extents);
std::int64_t entry_count(const MemrefType& type);  // the product of the extents
std::int64_t span(const MemrefType& type);         // scalars of memory that one tensor covers
// An open memref with its last extent; any other as it is.
MemrefType closed(MemrefType type, std::int64_t last_extent);

enum class GroupLayout : std::uint8_t { pointers, distance, interleaved };

struct GroupType {
  MemrefType item;
  GroupLayout layout = GroupLayout::pointers;
  std::int64_t parameter = 0;  // N of distance<N>, W of interleaved<W>
  bool operator==(const GroupType&) const = default;
};

using Type = std::variant<ScalarType, MemrefType, GroupType>;

// The scalar type of a scalar, a memref or a group's items.
ScalarType scalar_of(const Type& type);
std::string to_string(const Type& type);

}  // namespace tensir::ir
