#include "ir/tensor.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "ir/diagnostic.h"
#include "ir/limits.h"

namespace tensir::ir {
namespace {

// Calls `use` with a zero of the C++ type that stores the scalar type.
template <class Use>
auto with_storage(ScalarType type, Use use) {
  switch (type) {
    case ScalarType::f32:
      return use(float{});
    case ScalarType::f64:
      return use(double{});
    case ScalarType::i8:
    case ScalarType::truth:
      return use(std::int8_t{});
    case ScalarType::i16:
      return use(std::int16_t{});
    case ScalarType::i32:
      return use(std::int32_t{});
    case ScalarType::i64:
      return use(std::int64_t{});
    case ScalarType::u8:
      return use(std::uint8_t{});
    case ScalarType::u16:
      return use(std::uint16_t{});
    case ScalarType::u32:
      return use(std::uint32_t{});
    case ScalarType::u64:
      return use(std::uint64_t{});
  }
  throw std::logic_error("not a scalar type");
}

template <class Stored>
Number to_number(Stored stored) {
  if constexpr (std::is_floating_point_v<Stored>) {
    return static_cast<double>(stored);
  } else {
    return static_cast<std::int64_t>(stored);
  }
}

template <class From>
std::optional<Number> convert_value(From value, ScalarType to) {
  return with_storage(to, [value]<class To>(To) -> std::optional<Number> {
    if constexpr (std::is_floating_point_v<To>) {
      if (std::isinf(static_cast<To>(value)) && !std::isinf(static_cast<double>(value))) return std::nullopt;
    } else if constexpr (std::is_floating_point_v<From>) {
      const double past_largest = std::ldexp(1.0, std::numeric_limits<To>::digits);
      const double lowest = std::is_signed_v<To> ? -past_largest : 0.0;
      if (value != std::trunc(value) || value < lowest || value >= past_largest) return std::nullopt;
    } else if (!std::in_range<To>(value)) {
      return std::nullopt;
    }
    return to_number(static_cast<To>(value));
  });
}

}  // namespace

Number read_scalar(ScalarType type, const std::byte* address) {
  return with_storage(type, [address](auto stored) {
    std::memcpy(&stored, address, sizeof stored);
    return to_number(stored);
  });
}

void write_scalar(ScalarType type, std::byte* address, Number value) {
  with_storage(type, [address, value]<class Stored>(Stored stored) {
    if (const auto* integer = std::get_if<std::int64_t>(&value)) {
      stored = static_cast<Stored>(*integer);
    } else if constexpr (std::is_floating_point_v<Stored>) {
      stored = static_cast<Stored>(std::get<double>(value));
    } else {
      const double real = std::get<double>(value);
      const double wrapped = std::isfinite(real) ? std::fmod(std::fabs(real), 0x1p64) : 0.0;
      const auto magnitude = static_cast<std::uint64_t>(wrapped);
      stored = static_cast<Stored>(real < 0 ? 0 - magnitude : magnitude);
    }
    std::memcpy(address, &stored, sizeof stored);
  });
}

std::optional<Number> convert(Number value, ScalarType from, ScalarType to) {
  if (const auto* real = std::get_if<double>(&value)) return convert_value(*real, to);
  const std::int64_t integer = std::get<std::int64_t>(value);
  if (from == ScalarType::u64) return convert_value(static_cast<std::uint64_t>(integer), to);
  return convert_value(integer, to);
}

bool is_zero(Number value) {
  return std::visit([](auto number) { return number == 0; }, value);
}

std::string to_string(Number value, ScalarType type) {
  if (const auto* integer = std::get_if<std::int64_t>(&value)) {
    return type == ScalarType::u64 ? std::to_string(static_cast<std::uint64_t>(*integer))
                                   : std::to_string(*integer);
  }
  const double real = std::get<double>(value);
  if (std::isnan(real)) return "nan";
  const std::string text =
      type == ScalarType::f32 ? fmt::format("{}", static_cast<float>(real)) : fmt::format("{}", real);
  return text.find_first_not_of("-0123456789") == std::string::npos ? text + ".0" : text;
}

std::string shape_text(const std::vector<std::int64_t>& extents) {
  return extents.empty() ? "a scalar" : fmt::format("{}", fmt::join(extents, "x"));
}

bool serves_as(const std::vector<std::int64_t>& found, const std::vector<std::int64_t>& wanted) {
  if (found == wanted) return true;
  if (wanted.size() > 1 || found.size() != 2) return false;
  const std::int64_t count = wanted.empty() ? 1 : wanted[0];
  return (found[0] == count && found[1] == 1) || (found[0] == 1 && found[1] == count);
}

std::string index_text(const std::vector<std::int64_t>& extents, std::int64_t position) {
  std::vector<std::int64_t> index;
  for (const std::int64_t extent : extents) {
    index.push_back(position % extent);
    position /= extent;
  }
  return fmt::format("({})", fmt::join(index, ", "));
}

Tensor zero_tensor(ScalarType scalar, std::vector<std::int64_t> extents) {
  std::int64_t bytes = std::ranges::count(extents, 0) > 0 ? 0 : size_of(scalar);
  for (const std::int64_t extent : extents) {
    if (extent < 0 || __builtin_mul_overflow(bytes, extent, &bytes) || bytes > limits::allocation_bytes) {
      throw Error(fmt::format("a tensor of {} in {} is past the limit of {} bytes", shape_text(extents),
                              name_of(scalar), limits::allocation_bytes));
    }
  }
  return {scalar, std::move(extents), std::vector<std::byte>(static_cast<std::size_t>(bytes))};
}

std::int64_t entry_count(const Tensor& tensor) { return std::ssize(tensor.bytes) / size_of(tensor.scalar); }

Number entry(const Tensor& tensor, std::int64_t position) {
  return read_scalar(tensor.scalar, tensor.bytes.data() + position * size_of(tensor.scalar));
}

void set_entry(Tensor& tensor, std::int64_t position, Number value) {
  write_scalar(tensor.scalar, tensor.bytes.data() + position * size_of(tensor.scalar), value);
}

Tensor convert(const Tensor& tensor, ScalarType to, const std::string& what) {
  if (tensor.scalar == to) return tensor;
  Tensor result = zero_tensor(to, tensor.extents);
  const std::int64_t count = entry_count(tensor);
  for (std::int64_t position = 0; position < count; ++position) {
    const Number given = entry(tensor, position);
    const std::optional<Number> value = convert(given, tensor.scalar, to);
    if (!value) {
      throw Error(fmt::format("{}: {}{} does not fit {}", what, to_string(given, tensor.scalar),
                              tensor.extents.empty() ? "" : " at " + index_text(tensor.extents, position),
                              name_of(to)));
    }
    set_entry(result, position, *value);
  }
  return result;
}

}  // namespace tensir::ir
