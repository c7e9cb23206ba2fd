// The tiles of gathers, scatters and reductions.
#pragma once

#include "lower/expand/register_tile.h"

namespace tensir::lower {

// For a nest with access_by_lane(). Lanes go one after the other, so those that meet at an entry lose
// nothing.
Block expand_lane_by_lane(Expansion& expansion, const NestPlan& plan);
// For any other nest that folds.
Block expand_fold(Expansion& expansion, const NestPlan& plan);

}  // namespace tensir::lower
