#pragma once

#include <string>

#include "lower/vector/vector_form.h"

namespace tensir::lower {

std::string print_vector_form(const Kernel& kernel);

}  // namespace tensir::lower
