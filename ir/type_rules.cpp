#include "ir/type_rules.h"

#include <fmt/format.h>

#include <algorithm>

#include "ir/limits.h"
#include "ir/overloaded.h"
#include "ir/tensor.h"

namespace tensir::ir {
namespace {

std::int64_t most_scalars(ScalarType scalar) { return limits::tensor_bytes / size_of(scalar); }

Violation too_large(std::string_view what) {
  return {fmt::format("{} is past the limit of 2^40 bytes", what), "limit.4"};
}

std::optional<Violation> check_strides(const MemrefType& type) {
  if (type.strides.size() != type.extents.size()) {
    return Violation{fmt::format("a tensor of order {} needs as many strides, not {}", type.extents.size(),
                                 type.strides.size()),
                     "type.3"};
  }
  std::vector<std::pair<std::int64_t, std::int64_t>> modes;
  const std::int64_t most = most_scalars(type.scalar);
  for (std::size_t mode = 0; mode < type.extents.size(); ++mode) {
    const std::int64_t stride = type.strides[mode];
    if (stride < 1)
      return Violation{fmt::format("the stride of mode {} is {}, not positive", mode, stride), "type.3"};
    if (stride > most / std::max<std::int64_t>(type.extents[mode] - 1, 1)) {
      return too_large(fmt::format("the reach of mode {}", mode));
    }
    if (type.extents[mode] > 1) modes.emplace_back(stride, type.extents[mode]);
  }
  std::ranges::sort(modes);
  for (std::size_t next = 1; next < modes.size(); ++next) {
    const auto [stride, extent] = modes[next - 1];
    if (modes[next].first < stride * extent) {
      return Violation{
          fmt::format("after a mode of extent {} and stride {}, the next stride must be at least {}, not {}",
                      extent, stride, stride * extent, modes[next].first),
          "type.4"};
    }
  }
  if (span(type) > most) return too_large("the memory that this tensor covers");
  return std::nullopt;
}

std::optional<Violation> check_memref(const MemrefType& type) {
  if (auto violation = check_extents(type.scalar, type.extents)) return violation;
  if (type.pattern && type.extents != std::vector{type.pattern->rows, type.pattern->columns}) {
    return Violation{fmt::format("the pattern @{} is {}x{}, but this type is {}", type.pattern->name,
                                 type.pattern->rows, type.pattern->columns, shape_text(type.extents)),
                     "type.5"};
  }
  if (!type.is_open) return check_strides(type);
  if (type.pattern) return Violation{"a sparse matrix has no extent '?'", "type.13"};
  if (auto violation = check_strides(type)) return violation;
  if (type.strides.back() >= span(type)) return std::nullopt;
  return Violation{fmt::format("the stride of the mode with extent '?' must be at least {}, not {}",
                               span(type), type.strides.back()),
                   "type.4"};
}

std::optional<Violation> check_group(const GroupType& type) {
  if (auto violation = check_memref(type.item)) return violation;
  if (type.item.is_open) return Violation{"the items of a group have no extent '?'", "type.13"};
  const std::int64_t item_span = span(type.item);
  const std::int64_t most = most_scalars(type.item.scalar);
  if (type.layout == GroupLayout::distance) {
    if (type.parameter < item_span) {
      return Violation{
          fmt::format("items that span {} scalars cannot lie {} apart", item_span, type.parameter), "type.7"};
    }
    if (type.parameter > most) return too_large("the distance between items");
  }
  if (type.layout == GroupLayout::interleaved) {
    if (type.parameter < 1) {
      return Violation{fmt::format("an interleaved block needs at least 1 item, not {}", type.parameter),
                       "type.8"};
    }
    if (type.parameter > limits::interleave_width) {
      return Violation{fmt::format("a block of {} items is past the limit of {}", type.parameter,
                                   limits::interleave_width),
                       "limit.3"};
    }
    if (type.parameter * item_span > most) return too_large("an interleaved block");
  }
  return std::nullopt;
}

}  // namespace

std::optional<Violation> check_extents(ScalarType scalar, const std::vector<std::int64_t>& extents) {
  if (scalar == ScalarType::truth) return Violation{"a tensor cannot hold truth values", "type.11"};
  if (std::ssize(extents) > limits::order) {
    return Violation{fmt::format("{} modes are past the limit of {}", extents.size(), limits::order),
                     "limit.2"};
  }
  std::int64_t room = most_scalars(scalar);
  for (const std::int64_t extent : extents) {
    if (extent < 1) return Violation{fmt::format("an extent must be at least 1, not {}", extent), "type.2"};
    if (extent > limits::extent) {
      return Violation{fmt::format("the extent {} is past the limit of {}", extent, limits::extent),
                       "limit.3"};
    }
    room /= extent;
  }
  if (room == 0) return too_large(fmt::format("a tensor of {} in {}", shape_text(extents), name_of(scalar)));
  return std::nullopt;
}

std::optional<Violation> check_type(const Type& type) {
  return std::visit(Overloaded{[](ScalarType) { return std::optional<Violation>{}; },
                               [](const MemrefType& memref) { return check_memref(memref); },
                               [](const GroupType& group) { return check_group(group); }},
                    type);
}

}  // namespace tensir::ir
