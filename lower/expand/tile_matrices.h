// A register tile of a sum of constant matrices times vectors, as the matrices that act on its fibres.
#pragma once

#include "algebra/shared_terms.h"
#include "lower/expand/register_tile.h"

namespace tensir::lower {

// What the terms' matrices, side by side, do to the fibres that have the same zeros and the same demand.
struct TileMatrix {
  struct Column {
    std::size_t term = 0;
    const Access* operand = nullptr;
    std::vector<std::pair<AxisId, std::int64_t>> point;  // of the term's sum
    bool operator==(const Column&) const = default;
  };
  algebra::SumGraph graph;
  std::vector<Column> columns;
  std::vector<std::vector<TileVector>> fibres;  // each with a vector for each row
};

// `rows` is from matrix_rows.
std::vector<TileMatrix> tile_matrices(Expansion& expansion, const NestPlan& plan, AxisId rows,
                                      const std::vector<TileVector>& vectors);

}  // namespace tensir::lower
