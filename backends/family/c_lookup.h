#pragma once

#include "backends/emitted.h"
#include "backends/family/lookup.h"

namespace tensir::backends {

// The header follows those of the entries' kernels, and the source follows all these headers.
Emitted emit_c_lookup(const Lookup& lookup);

}  // namespace tensir::backends
