// The constraints of pack and unpack.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "ir/function_verifier.h"

namespace tensir::ir {

void FunctionVerifier::check_tiling(const Tiling& tiling, const View& plain, const View& tiled) const {
  std::vector<std::int64_t> counts = plain.type.extents;
  const std::int64_t order = std::ssize(counts);
  if (tiling.dims.size() != tiling.tiles.size()) {
    fail(tiling.span,
         fmt::format("dims and tiles must be equally long, not {} and {}", tiling.dims.size(),
                     tiling.tiles.size()),
         "pack.1");
  }
  std::vector<bool> is_tiled(counts.size());
  for (std::size_t at = 0; at < tiling.dims.size(); ++at) {
    const std::int64_t dim = tiling.dims[at];
    const std::int64_t tile = tiling.tiles[at];
    if (dim < 0 || dim >= order)
      fail(tiling.span, fmt::format("{} has no mode {}", name(plain.operand), dim), "pack.1");
    const auto mode = static_cast<std::size_t>(dim);
    if (is_tiled[mode]) fail(tiling.span, fmt::format("mode {} is tiled twice", dim), "pack.1");
    if (tile < 1) fail(tiling.span, fmt::format("a tile must be at least 1, not {}", tile), "pack.1");
    is_tiled[mode] = true;
    counts[mode] = (counts[mode] - 1) / tile + 1;
  }
  std::vector<std::int64_t> modes(counts.size());
  std::iota(modes.begin(), modes.end(), 0);
  if (!tiling.outer.empty() && !std::ranges::is_permutation(modes, tiling.outer)) {
    fail(tiling.span,
         fmt::format("outer must name each of the {} modes of {} once", order, name(plain.operand)),
         "pack.2");
  }
  if (plain.type.scalar != tiled.type.scalar) {
    fail(tiled.operand.span,
         fmt::format("{} holds {} and {} holds {}, but tiling does not convert", name(plain.operand),
                     name_of(plain.type.scalar), name(tiled.operand), name_of(tiled.type.scalar)),
         "pack.3");
  }
  std::vector<std::int64_t> extents = tiling.tiles;
  for (const std::int64_t mode : tiling.outer.empty() ? modes : tiling.outer) {
    extents.push_back(counts[static_cast<std::size_t>(mode)]);
  }
  if (extents != tiled.type.extents) {
    fail(tiled.operand.span,
         fmt::format("these tiles of {} make {}, but {} is {}", name(plain.operand), shape_text(extents),
                     name(tiled.operand), shape_text(tiled.type.extents)),
         "pack.4");
  }
}

void FunctionVerifier::check(const Pack& op) {
  const View plain = read(op.plain, Also::nothing);
  const View tiled = write(op.tiled, Also::nothing);
  check_tiling(op.tiling, plain, tiled);
  if (op.pad) {
    check_scalar(*op.pad, plain.type.scalar, "pack.5");
  } else if (entry_count(plain.type) != entry_count(tiled.type)) {
    fail(op.tiling.span,
         fmt::format("the tiles do not divide {}, so pad<...> must say what fills the partial ones",
                     shape_text(plain.type.extents)),
         "pack.5");
  }
  check_apart(plain, tiled);
}

void FunctionVerifier::check(const Unpack& op) {
  const View tiled = read(op.tiled, Also::nothing);
  const View plain = write(op.plain, Also::nothing);
  check_tiling(op.tiling, plain, tiled);
  check_apart(tiled, plain);
}

}  // namespace tensir::ir
