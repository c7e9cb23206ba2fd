#pragma once

#include <cstdint>

#include "lower/library/libraries.h"
#include "lower/schedule.h"
#include "lower/target.h"
#include "plan/namespace.h"

namespace tensir::plan {

// Legal steps of every kind, with no regard for speed. For testing the lowering on small functions.
Schedule random_schedule(const ir::Module& module, const ir::Function& function, const Target& target,
                         std::uint64_t seed, const Libraries& libraries = {});

}  // namespace tensir::plan
