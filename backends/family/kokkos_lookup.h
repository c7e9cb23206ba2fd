#pragma once

#include "backends/emitted.h"
#include "backends/family/lookup.h"

namespace tensir::backends {

// The header follows those of the entries' kernels, and holds the table.
Emitted emit_kokkos_lookup(const Lookup& lookup);

}  // namespace tensir::backends
