#pragma once

#include "backends/emitted.h"
#include "lower/vector/vector_form.h"

namespace tensir::backends {

// Defines tensir_N and the other functions of docs/kernels.md, where N is kernel.name. Any number
// of sources whose names differ can be joined into one file.
Emitted emit_cpu(const lower::Kernel& kernel);

}  // namespace tensir::backends
