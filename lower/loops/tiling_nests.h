#pragma once

#include "lower/loops/view.h"

namespace tensir::lower {

// `pack` or `unpack` as copies: one for the full tiles, and one for each kind of partial tile. With `pad`,
// the partial tiles are filled first.
std::vector<Nest> tiling_nests(Program& program, const ir::Tiling& tiling, const View& plain,
                               const View& tiled, bool packs, std::optional<ir::Number> pad);

}  // namespace tensir::lower
