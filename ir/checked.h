// A function that tests its indices, for a user's debug build.
#pragma once

#include "ir/module.h"

namespace tensir::ir {

// It takes an i64 more for each open memref, its last extent, and for each group that is read with `at`, its
// number of items. Last comes a memref<i32>. An index out of range is skipped or taken as 0, and lowers that
// status to minus the line of its instruction. The result is for lowering, and may break constraints of the
// language.
Function checked(const Module& module, const Function& function);

}  // namespace tensir::ir
