#include "plan/large_nests.h"

#include "lower/loops/queries.h"
#include "plan/blocking.h"
#include "plan/streaming.h"

namespace tensir::plan {
namespace {

// The first way is the default.
void add_way(SimilarNests& similar, const Nest& nest, std::vector<Step> steps) {
  Tiling way;
  way.steps = std::move(steps);
  if (similar.members.empty()) {
    similar.members.push_back({nest, std::move(way)});
  } else if (way != similar.members[0].best && !contains(similar.alternatives, way)) {
    similar.alternatives.push_back(std::move(way));
  }
}

SimilarNests product_tilings(const Program& program, const Nest& nest, const Target& target) {
  const LargeProduct product(program, nest);
  const std::vector<LargeProduct::Tile> tiles = product.tiles(target, 4);
  const bool packs = product.is_worth_packing();
  SimilarNests similar;
  similar.cycles = tiles[0].cycles;
  const auto add = [&](std::size_t tile, const Blocking& blocking) {
    if (tile < tiles.size()) add_way(similar, nest, blocking_steps(product, tiles[tile], blocking, target));
  };
  add(0, {1, 1, packs});
  add(1, {1, 1, packs});
  add(0, {1, 0.6, packs});
  add(0, {1.5, 1, packs});
  add(0, {1, 1, !packs});
  add(2, {1, 1, packs});
  add(0, {0.5, 1, packs});
  add(0, {2, 1, packs});
  add(0, {1, 1.5, packs});
  add(0, {1, 1, packs, false});
  add(3, {1, 1, packs});
  return similar;
}

SimilarNests stream_tilings(const Program& program, const Nest& nest) {
  SimilarNests similar;
  similar.cycles = streaming_cycles(program, nest);
  for (const Streaming& streaming : {Streaming{8, 2048},
                                     {8, 1024},
                                     {8, 2048, true},
                                     {16, 2048},
                                     {8, 0},
                                     {8, 4096},
                                     {64, 4096},
                                     {4, 2048}}) {
    add_way(similar, nest, streaming_steps(program, nest, streaming));
  }
  return similar;
}

}  // namespace

void split_partial_vector(ScheduleBuilder& builder, const std::string& nest, const std::string& loop,
                          std::int64_t lanes) {
  builder.add(step::Registers{nest, {{loop, lanes}}});
  builder.add(step::Split{nest, loop});
  builder.add(step::Registers{nest, {{loop, 1}}});
  builder.add(step::Registers{nest + "/" + loop, {{loop, 1}}});
}

void split_partial_vectors(ScheduleBuilder& builder) {
  for (const Nest& nest : builder.nests()) {
    if (!is_large_product(builder.program(), nest)) continue;
    const AxisId axis = product_vector_axis(builder.program(), nest, builder.vector_bytes());
    const int lanes = lanes_along(builder.program(), nest, axis, builder.vector_bytes());
    if (wastes_lanes(builder.program(), nest, axis, lanes))
      split_partial_vector(builder, nest.name, loop_name(nest, axis), lanes);
  }
}

AxisId ruled_vector_axis(const Program& program, const Nest& nest, int vector_bytes) {
  if (is_large_product(program, nest)) return product_vector_axis(program, nest, vector_bytes);
  if (is_large_stream(program, nest) || is_transposing_copy(program, nest))
    return stream_vector_axis(program, nest, vector_bytes);
  return none;
}

std::optional<SimilarNests> tilings_of_large_nest(const Program& program, const Nest& nest,
                                                  const Target& target) {
  if (nest.vector_axis == none) return std::nullopt;
  if (is_large_product(program, nest)) return product_tilings(program, nest, target);
  if (is_large_stream(program, nest)) return stream_tilings(program, nest);
  return std::nullopt;
}

}  // namespace tensir::plan
