// A sum whose operands are too large for L1, seen as a matrix product whatever its indices.
#pragma once

#include <array>

#include "plan/strides.h"
#include "plan/tiling.h"

namespace tensir::plan {

// One term of dense operands, with a sum and a result of more than one entry.
bool is_large_product(const Program& program, const Nest& nest);
// The axis of the result along which vectors waste the least.
AxisId product_vector_axis(const Program& program, const Nest& nest, int vector_bytes);
// Whether the partial vectors along the axis are better split off, and vectorized along another one.
bool wastes_lanes(const Program& program, const Nest& nest, AxisId axis, int lanes);

struct LargeProduct {
  // Axes of the resident factor alone, of the passing one alone, of the sum, and of all three.
  enum Role : std::uint8_t { rows, columns, summed, batch };

  struct Factor {
    const Access* access = nullptr;  // null for the second factor of a `sum`
    Strides strides;
  };

  struct Tile {
    std::vector<AxisId> order;
    Sizes sizes;
    double cycles = 0;  // for the whole product
  };

  LargeProduct(const Program& loops, const Nest& product);

  // Whether the resident factor is used often enough to pay for a copy.
  [[nodiscard]] bool is_worth_packing() const;
  // The best register tiles, the fastest first.
  [[nodiscard]] std::vector<Tile> tiles(const Target& target, std::size_t count) const;

  const Program& program;
  const Nest& nest;
  Strides result;
  Factor resident;                          // along the vectors; a block of it stays in L2
  Factor passing;                           // micro-panels of it pass through L1
  std::array<std::vector<AxisId>, 4> axes;  // of each role; the nearer its entries lie, the earlier
  std::array<double, 4> points{1, 1, 1, 1};
  std::int64_t scalar_bytes = 0;  // of the type computed in
};

}  // namespace tensir::plan
