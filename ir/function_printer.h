// A function of an instance as text, with every type stated. Fingerprints are taken of this text, so it
// never changes for a program that is valid today.
#pragma once

#include "ir/line_writer.h"
#include "ir/module.h"

namespace tensir::ir {

void write_function(LineWriter& out, const Module& module, const Function& function);

}  // namespace tensir::ir
