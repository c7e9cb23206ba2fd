#pragma once

#include "backends/emitted.h"
#include "backends/family/lookup.h"

namespace tensir::backends {

// The header follows those of the entries' kernels, and the source follows all these headers.
Emitted emit_c_lookup(const Lookup& lookup);
// For kernels that are launched on a stream.
Emitted emit_stream_lookup(const Lookup& lookup, bool has_mask);

}  // namespace tensir::backends
