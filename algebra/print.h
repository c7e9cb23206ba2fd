#pragma once

#include "algebra/operation.h"

namespace tensir::algebra {

std::string print(const Program& program);

}  // namespace tensir::algebra
