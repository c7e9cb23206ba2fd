// The C interface of an emitted kernel.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "lower/vector/vector_form.h"

namespace tensir::backends {

// Defines struct TensirThreads, for C and C++. It may stand in one file many times.
extern const std::string_view threads_type;

// "double", "const double*" or "const double* const*"
std::string c_type_of(const lower::Parameter& parameter);
// Where an item starts, as a char*. `start` is the group's argument, as a char* too.
std::string address_of_item(const ir::GroupType& group, const std::string& start, const std::string& item);
// Emitted code names arguments by position, since a user's name could be a keyword or a macro.
std::string c_argument(std::size_t position);
// The offset that follows a `pointers` group, on a stream.
std::string c_offset(std::size_t position);
bool holds_pointers(const lower::Parameter& parameter);
// From the array `void* const* arguments`, where a scalar stands by its address.
std::string unpacked_argument(const lower::Parameter& parameter, std::size_t position);
// With the range first, if there is a group.
std::vector<std::string> c_parameters(const lower::Kernel& kernel);
std::vector<std::string> c_arguments(const lower::Kernel& kernel);
// Each with a comma before it.
std::string after_commas(std::span<const std::string> items);

// For a comment, after the argument's type: ", written", or nothing for an input.
std::string_view use_of(const lower::Kernel& kernel, int position);

// `identity` is that of symbols.h.
std::string c_header(const lower::Kernel& kernel, const std::string& identity);
// Defines the header's functions, by those of entry_points.h.
std::string c_definitions(const lower::Kernel& kernel, const std::string& identity);

}  // namespace tensir::backends
