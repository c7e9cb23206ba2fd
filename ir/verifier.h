#pragma once

#include "ir/module.h"

namespace tensir::ir {

// Throws an Error that cites the first rule of ir/rules.h that the module breaks.
// A module that was built in code may lack a source, spans and stated operand types.
void verify(const Module& module);

}  // namespace tensir::ir
