#include "algebra/tiling_copies.h"

#include <fmt/format.h>

#include <numeric>

namespace tensir::algebra {
namespace {

// A box of the tiled tensor.
struct Box {
  std::vector<std::int64_t> begins;
  std::vector<std::int64_t> extents;
};

Operation operation_over(const Box& box, std::vector<Coordinate>& positions) {
  Operation operation;
  positions.assign(box.extents.size(), {});
  for (std::size_t mode = box.extents.size(); mode-- > 0;) {
    positions[mode] = along(static_cast<AxisId>(operation.indices.size()));
    positions[mode].offset = box.begins[mode];
    operation.indices.push_back({fmt::format("m{}", mode), box.extents[mode]});
  }
  return operation;
}

}  // namespace

std::vector<Operation> tiling_copies(const ir::Tiling& tiling, ir::ScalarType type, const View& plain,
                                     const View& tiled, bool packs, std::optional<ir::Number> pad) {
  const std::size_t tile_modes = tiling.dims.size();
  std::vector<std::size_t> outer_of(plain.modes.size());
  std::iota(outer_of.begin(), outer_of.end(), tile_modes);
  for (std::size_t j = 0; j < tiling.outer.size(); ++j) outer_of[tiling.outer[j]] = tile_modes + j;

  Box whole;
  for (const View::Mode& mode : tiled.modes) {
    whole.begins.push_back(0);
    whole.extents.push_back(mode.extent);
  }
  std::vector<Operation> parts;
  std::vector<Coordinate> positions;
  std::vector<Box> boxes{whole};
  for (std::size_t t = 0; t < tile_modes; ++t) {
    const std::int64_t full = plain.modes[tiling.dims[t]].extent / tiling.tiles[t];
    const std::int64_t rest = plain.modes[tiling.dims[t]].extent % tiling.tiles[t];
    if (rest == 0) continue;
    const std::size_t outer = outer_of[tiling.dims[t]];
    const auto last_tile = [&](Box box, std::int64_t begin, std::int64_t extent) {
      box.begins[outer] = full;
      box.extents[outer] = 1;
      box.begins[t] = begin;
      box.extents[t] = extent;
      return box;
    };
    if (pad) {
      Operation& fill =
          parts.emplace_back(operation_over(last_tile(whole, rest, tiling.tiles[t] - rest), positions));
      fill.result.access = access_at(tiled, positions);
      fill.body = Formula<InputId>{{{type, *pad}}};
    }
    std::vector<Box> cut;
    for (Box& box : boxes) {
      box.extents[outer] = full;
      if (full > 0) cut.push_back(box);
      cut.push_back(last_tile(box, 0, rest));
    }
    boxes = std::move(cut);
  }

  for (const Box& box : boxes) {
    Operation& copy = parts.emplace_back(operation_over(box, positions));
    std::vector<Coordinate> plain_positions;
    plain_positions.reserve(outer_of.size());
    for (const std::size_t outer : outer_of) plain_positions.push_back(positions[outer]);
    for (std::size_t t = 0; t < tile_modes; ++t) {
      Coordinate& position = plain_positions[tiling.dims[t]];
      position.offset *= tiling.tiles[t];
      position.axes[0].second = tiling.tiles[t];
      position.axes.push_back(positions[t].axes[0]);
    }
    Access from = access_at(plain, plain_positions);
    copy.result = {access_at(tiled, positions), number_of(type, 0)};
    if (!packs) std::swap(from, copy.result.access);
    copy.inputs = {from};
    copy.body = Product{type};
  }
  return parts;
}

}  // namespace tensir::algebra
