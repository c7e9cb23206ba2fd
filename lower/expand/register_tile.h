// The vectors of a nest's result that one iteration computes, and the code for them.
#pragma once

#include "lower/expand/tiles.h"

namespace tensir::lower {

// What holds for all tiles of a nest.
struct NestPlan {
  NestPlan(const Expansion& expansion, const Nest& planned, StatementId id);

  const Nest& nest;
  NestZeros zeros;                    // as its vectors see them
  Mask touched{false};                // the result's entries that have a product
  std::vector<std::int64_t> order;    // of the clustered axis
  std::map<AxisId, Changes> changes;  // for the axes of its own loops
};

struct TileVector {
  std::vector<std::int64_t> indices;  // for the axes of tile_order
  VectorShape shape;
};

// Those of the current tile that are demanded.
std::vector<TileVector> tile_vectors(Expansion& expansion, const NestPlan& plan);
void move_to(Expansion& expansion, const Nest& nest, const TileVector& vector);

// A constant's entry at the current point, in the type, and times alpha if that is given.
ir::Number constant_at(Expansion& expansion, const Access& access, ir::ScalarType type,
                       const ir::Number* alpha);

Block expand_tile(Expansion& expansion, const NestPlan& plan, const SumBody& sum);
Block expand_tile(Expansion& expansion, const NestPlan& plan, const MapBody& map);

}  // namespace tensir::lower
