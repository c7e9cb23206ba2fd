// The passes over the vector form, each in the file of its name. lower.cpp says why they run in their order.
#pragma once

#include "lower/analysis/memory.h"
#include "lower/analysis/zeros.h"
#include "lower/vector/vector_form.h"

namespace tensir::lower {

// Spreads the prefetches for later blocks evenly over the work on this one.
void insert_prefetches(Kernel& kernel, const Program& program, const Zeros& zeros);
// Turns `sum = 0; sum += a * b` into `sum = a * b`, and so keeps copies exact.
void start_with_products(Block& block);
// Moves loads that do not change out of the loops that are marked so.
void hoist_loads(Block& block);
// Turns gathers and scatters that together fill a few whole vectors into moves of those, and permutations.
void permute_lanes(Block& block);
// Turns other gathers and scatters of neighbouring entries into wider moves and transposes in registers.
void transpose_lanes(Block& block);
// Puts constants into the pools, and loads them from there. Only zeros and single integers stay.
void pool_constants(Kernel& kernel);
// Computes the varying part of addresses once, in the outermost loop where it is known.
void share_addresses(Kernel& kernel);
// Gives long straight-line code pointers from which its addresses are a short way off.
void shorten_displacements(Kernel& kernel);
// Marks the loads that a compiler would otherwise repeat for each use.
void keep_reused_loads(Block& block);
// Loads before the middle blocks what none of them changes, and keeps their partial folds in registers.
Kernel::Middle keep_across_blocks(Block body, const Program& program, const Memory& memory, int registers);
// Marks the sections that are worth a function of their own.
void outline_sections(Block& block);

}  // namespace tensir::lower
