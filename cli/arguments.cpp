#include "cli/arguments.h"

#include <fmt/format.h>

#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <optional>

#include "ir/call.h"
#include "ir/data_file.h"

namespace tensir::cli {
namespace {

ir::Tensor one_number(ir::ScalarType type, ir::Number value) {
  ir::Tensor tensor = ir::zero_tensor(type, {});
  ir::set_entry(tensor, 0, value);
  return tensor;
}

template <class Integer>
std::optional<Integer> parse_integer(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  Integer value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

ir::Tensor read_tensor(const Assignment& argument, const ir::Function* function) {
  const ir::Source file{argument.value, ir::read_data_file(argument.value)};
  for (std::size_t n = 0; function != nullptr && n < function->body.parameters.size(); ++n) {
    const ir::Value& value = ir::argument_of(*function, n);
    const auto* type = std::get_if<ir::MemrefType>(&value.type);
    if (value.name == argument.name && type != nullptr && type->pattern)
      return ir::stored_values(value, ir::constant_from_file(file, *type));
  }
  return ir::tensor_from_file(file);
}

ir::Tensor read_value(const Assignment& argument, const ir::Function* function) {
  const std::string& text = argument.value;
  if (const auto integer = parse_integer<std::int64_t>(text))
    return one_number(ir::ScalarType::i64, *integer);
  if (const auto large = parse_integer<std::uint64_t>(text)) {
    return one_number(ir::ScalarType::u64, static_cast<std::int64_t>(*large));
  }
  char* end = nullptr;
  errno = 0;
  const double real = std::strtod(text.c_str(), &end);
  if (*end == '\0' && errno == ERANGE && std::isinf(real)) {
    throw ir::Error(fmt::format("--arg {}: {} is too large for f64", argument.name, text));
  }
  if (*end == '\0') return one_number(ir::ScalarType::f64, real);
  if (!std::filesystem::exists(text)) {
    throw ir::Error(fmt::format("--arg {}: '{}' is neither a number nor a file", argument.name, text));
  }
  return read_tensor(argument, function);
}

}  // namespace

Assignment split_assignment(const std::string& text, std::string_view flag) {
  const std::size_t start = text.starts_with('%') ? 1 : 0;
  const std::size_t equals = text.find('=');
  if (equals == std::string::npos || equals == start || equals + 1 == text.size()) {
    throw ir::Error(fmt::format("{} takes NAME=VALUE, such as Q=q.npy, not '{}'", flag, text));
  }
  return {text.substr(start, equals - start), text.substr(equals + 1)};
}

interp::Given read_arguments(const std::vector<std::string>& assignments, const ir::Function* function) {
  interp::Given given;
  for (const std::string& text : assignments) {
    const Assignment argument = split_assignment(text, "--arg");
    if (given.contains(argument.name)) throw ir::Error(fmt::format("--arg {} is given twice", argument.name));
    given.emplace(argument.name, read_value(argument, function));
  }
  return given;
}

}  // namespace tensir::cli
