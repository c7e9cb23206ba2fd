// What is known of the zeros of a function, and of the entries that it needs.
#pragma once

#include <map>

#include "algebra/mask.h"
#include "lower/loops/loops.h"

namespace tensir::lower {

using algebra::Mask;

struct NestZeros {
  Mask demand;                            // of the result
  Mask old;                               // where beta times the old result may be non-zero
  Mask result;                            // where the new result may be non-zero
  std::vector<std::vector<Mask>> inputs;  // for each term, where each factor may be non-zero
};

// The products of a term that have to be computed.
Mask live_products(const NestZeros& zeros, std::size_t term);
// As whole vectors see it.
NestZeros widened(NestZeros zeros, const Nest& nest);

// Offsets in one item of an argument, rising. Nothing stands for all.
using Offsets = std::optional<std::vector<std::int64_t>>;

struct Footprint {
  Offsets read = std::vector<std::int64_t>{};  // those whose values from the caller matter
  Offsets written = std::vector<std::int64_t>{};
};

struct Zeros {
  std::map<StatementId, NestZeros> nests;
  std::map<StatementId, Mask> moved;  // by each transfer
  std::vector<Footprint> arguments;
};

// The offsets of all the entries of a tensor, rising.
std::vector<std::int64_t> all_offsets(const ir::MemrefType& type);
// Where the pattern keeps an entry, or `none`.
std::int64_t pattern_offset(const ir::Pattern& pattern, std::int64_t row, std::int64_t column);

}  // namespace tensir::lower
