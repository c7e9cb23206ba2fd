// Reading the command line. Each function throws a UsageError.
#pragma once

#include <getopt.h>

#include <charconv>
#include <functional>
#include <sstream>
#include <string>
#include <string_view>
#include <type_traits>

#include "program.h"

namespace common {

// Calls `take` with the letter and the value of each flag, and leaves those that start with --kokkos- to
// Kokkos.
void for_each_flag(int argc, char** argv, const option* flags,
                   const std::function<void(int letter, const char* value)>& take);

template <class Number>
Number number(const char* flag, std::string_view text, Number lowest, Number highest) {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc() && end == text.data() + text.size() && value >= lowest && value <= highest)
    return value;
  std::ostringstream message;
  message << flag << " takes a " << (std::is_integral_v<Number> ? "whole " : "") << "number from " << lowest
          << " to " << highest << ", not '" << text << "'";
  throw UsageError(message.str());
}

// The value of --vtk.
std::string vtk_path(const std::string& text);

}  // namespace common
