#pragma once

#include "backends/emitted.h"
#include "lower/vector/vector_form.h"

namespace tensir::backends {

// Defines the namespace Tensir_N with the functions of entry_points.h, where N is kernel.name, and no symbol
// that another source could clash with. Any number of texts whose names differ can be joined into one file.
std::string host_source(const lower::Kernel& kernel);

// Adds tensir_N and the other functions of docs/kernels.md. `identity` is that of symbols.h; a source that is
// used without its header needs none.
Emitted emit_cpu(const lower::Kernel& kernel, const std::string& identity = "");

}  // namespace tensir::backends
