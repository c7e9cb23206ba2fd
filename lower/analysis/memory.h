// Where every buffer lies: the layout of temporaries and constants, and which temporaries share memory.
#pragma once

#include <map>

#include "lower/analysis/touches.h"

namespace tensir::lower {

constexpr std::int64_t cache_line = 64;

// Index x of a mode adds (x / divisor % count) * stride scalars, for each of the mode's levels. A count below
// the extent makes a temporary as small as the tile that is alive.
struct Level {
  std::int64_t divisor = 1;
  std::int64_t count = INT64_MAX;
  std::int64_t stride = 0;
};

struct Placement {
  std::vector<std::vector<Level>> modes;  // for a sparse buffer, one level for the number of the entry
  Level items;                            // of a block
  std::int64_t start = 0;                 // in bytes, in the workspace or in the pool of constants
  std::int64_t scalars = 0;
  bool is_own = false;  // lives within one iteration of a parallel loop, so each thread has its own
};

using Pools = std::map<ir::ScalarType, std::vector<ir::Number>>;

struct Memory {
  std::vector<Placement> buffers;
  std::int64_t workspace_bytes = 0;
  std::int64_t spare = 0;  // where the lanes of a block that have no item write to
  Pools pools;
  std::int64_t own_bytes = 0;  // at the start of the workspace
};

// A temporary whose layout is free has no room beyond its touched extents.
Memory plan_memory(const Program& program, const TouchedExtents& touched = {});

// In scalars from the placement's start; `none` outside a pattern.
std::int64_t offset_of(const Buffer& buffer, const Placement& placement,
                       const std::vector<std::int64_t>& indices);

// Whether a temporary covers that byte of the workspace.
bool holds(const Program& program, const Memory& memory, BufferId temporary, std::int64_t byte);

// Whether its lanes that have no item write to Memory::spare, which saves a test for each store.
bool writes_to_spare(const Program& program, const Transfer& transfer);

// Whether expansion takes the factor's values at compile time and keeps just those that it uses.
bool is_inlined(const Program& program, const Term& term, const Access& input);

}  // namespace tensir::lower
