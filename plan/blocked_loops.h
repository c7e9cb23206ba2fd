// The steps that put the loops of a nest into blocks.
#pragma once

#include "lower/steps/step.h"

#include "plan/strides.h"

namespace tensir::plan {

class BlockedLoops {
 public:
  struct Named {
    std::string name;
    AxisId axis = none;
    std::int64_t trips = 1;
  };
  using List = std::vector<Named>;  // outermost first

  // Starts with the register tile, whose axes are in `tile_order`.
  BlockedLoops(const Program& program, const Nest& nest, const std::vector<AxisId>& tile_order,
               Sizes tile_sizes);

  void add(Step step) { steps.push_back(std::move(step)); }

  // The loops over the blocks along these axes, and those within one. The first axis is the innermost.
  std::pair<List, List> cut(const std::vector<AxisId>& axes);
  void interchange(const List& loops);
  // On the innermost loop whose trips move enough to be worth it; each trip of the last moves `tile_bytes`.
  void look_ahead(const List& loops, double tile_bytes, double bytes_ahead);
  // Shrinks the block along one of the axes, so that threads get equal shares of it. Gives that axis, or
  // `none` if they would be busy for less than `least_share` of the time.
  AxisId balance(const std::vector<AxisId>& axes, const Sizes& granules, double least_share);

  Sizes tile;
  Sizes blocks;  // the tile's size where none is given
  std::vector<Step> steps;

 private:
  [[nodiscard]] std::int64_t block_along(AxisId axis) const;

  const Program& program_;
  const Nest& nest_;
};

// Moves the loop over the axis to the front.
void put_first(BlockedLoops::List& loops, AxisId axis);

}  // namespace tensir::plan
