// When constant matrices should share their terms, and in which tiles.
#pragma once

#include "lower/vector/vector_form.h"
#include "plan/tiling.h"

namespace tensir::plan {

// Factored code is written out, so it grows with the matrices' non-zeros.
constexpr std::int64_t most_factored_entries = 4096;

// Tiles of all rows, for one fibre or a few. None if the nest cannot be factored.
std::vector<Tiling> factored_tiles(const Program& program, const Nest& nest, const Target& target);

// For the `factor` step of a tile with so many fibres.
std::int64_t sums_in_registers(const Target& target, std::int64_t fibres);

// Multiplications and additions of vectors, with the two counted once where they are fused.
double arithmetic_in(const Block& block);

}  // namespace tensir::plan
