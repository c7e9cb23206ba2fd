// Estimates of run time, in cycles. They only have to rank schedules; the tuner measures.
#pragma once

#include "lower/analysis/zeros.h"
#include "lower/target.h"
#include "lower/vector/vector_form.h"
#include "plan/namespace.h"

namespace tensir::plan {

// With all data in L1: arithmetic against loads, latency, spills and the size of the code.
double core_cycles(const Block& block, const Target& target);
// The time to compile one nest grows faster than its length. This factor on its cycles is 1 up to a limit,
// and past it so large that such code is taken only if there is no shorter.
double penalty_for_length(const Block& block, const Target& target, bool has_large_matrix);
// The part of core_cycles() that is for fetching the code, once.
double cycles_to_fetch(const Block& block);
// What core_cycles() counts too much for a whole kernel of so many operations, if the core keeps it decoded.
double cycles_saved_by_decoding(std::int64_t ops, const Target& target);

// For temporaries that leave L1 between nests. Each doubling past its size costs as much again.
double workspace_cycles(std::int64_t bytes, const Target& target);
// For bringing the nest's operands into L1, as often as its loop order makes necessary.
double cache_cycles(const Program& program, const Nest& nest, const NestZeros& zeros, const Target& target);

}  // namespace tensir::plan
