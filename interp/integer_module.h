#pragma once

#include <cstdint>
#include <memory>

#include "ir/module.h"

namespace tensir::interp {

// A copy of the module in which the function's float constants, alphas and betas are short numbers, so that
// small integers give exact results. Zeros stay in place. Null if they are short already.
std::shared_ptr<const ir::Module> integer_module(const ir::Module& module, const ir::Function& function,
                                                 std::uint64_t seed);

}  // namespace tensir::interp
