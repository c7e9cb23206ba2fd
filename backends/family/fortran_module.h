#pragma once

#include <span>
#include <string>

#include "backends/family/lookup.h"

namespace tensir::backends {

// The module <stem>_mod, with an interface for each kernel and for each lookup of c_lookup.h.
// Throws an ir::Error for a name that Fortran cannot take.
std::string fortran_module(const std::string& stem, std::span<const Lookup> lookups);

}  // namespace tensir::backends
