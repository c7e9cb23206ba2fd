// The C interface of an emitted kernel.
#pragma once

#include <string>

#include "lower/vector/vector_form.h"

namespace tensir::backends {

// Names like `Q` and `Star0` stay. Any other could be a keyword or a macro, such as the `I` of <complex.h>.
std::string c_name(const std::string& name);
// "double", "const double*" or "const double* const*"
std::string c_type_of(const lower::Parameter& parameter);
// Where an item starts, as a char*. `start` is the group's argument, as a char* too.
std::string address_of_item(const ir::GroupType& group, const std::string& start, const std::string& item);
// With the range first, if there is a group. `names` has one for each parameter.
std::vector<std::string> c_parameters(const lower::Kernel& kernel, const std::vector<std::string>& names);
std::string c_header(const lower::Kernel& kernel);

}  // namespace tensir::backends
