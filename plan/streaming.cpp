#include "plan/streaming.h"

#include <array>
#include <tuple>

#include "lower/analysis/memory.h"
#include "lower/loops/queries.h"
#include "lower/vector/lane_pieces.h"
#include "plan/blocked_loops.h"

namespace tensir::plan {
namespace {

bool is_stream(const Program& program, const Nest& nest) {
  if (nest.fold || access_by_lane(program, nest) != nullptr) return false;
  return is_plain(program, nest) && std::ranges::none_of(nest.loops, [&](const Loop& loop) {
           return program.extents[loop.axis] > 1 && is_reduction(program, nest, loop.axis);
         });
}

// The result first.
std::vector<Strides> operands_of(const Program& program, const Nest& nest) {
  std::vector<Strides> operands;
  for_each_access(nest, [&](const Access& access) {
    if (operands.empty() || !access.coordinates.empty()) operands.emplace_back(program, access);
  });
  return operands;
}

// The loops follow one operand through memory, a box at a time. The box holds runs of the other operands.
struct StreamBox {
  const Strides* followed = nullptr;
  const Strides* other = nullptr;  // the followed one, if all lie alike
  Sizes sizes;
  std::int64_t run_bytes = 0;
};

// Grows the box until it holds runs of that many bytes of the operand, as far as the operand has them.
void take_runs(const Program& program, const Strides& operand, std::int64_t bytes, Sizes& sizes) {
  std::int64_t run = 0;
  for (const AxisId axis : operand.axes) {
    const std::int64_t stride = operand.scalars.at(axis) * operand.scalar_bytes;
    if (stride > run + cache_line) return;
    sizes[axis] = std::max(size_along(sizes, axis), std::min(ceil_div(bytes, stride), program.extents[axis]));
    run = stride * program.extents[axis];
    if (run >= bytes) return;
  }
}

// At how many places the box reads or writes the followed operand.
std::int64_t streams_of(const Program& program, const StreamBox& box) {
  std::int64_t streams = 1;
  std::int64_t run = 0;
  for (const AxisId axis : box.followed->axes) {
    const std::int64_t stride = box.followed->scalars.at(axis) * box.followed->scalar_bytes;
    const std::int64_t size = size_along(box.sizes, axis);
    if (stride > run + cache_line) {
      streams *= size;
    } else {
      run = size == program.extents[axis] ? stride * size : -cache_line;
    }
  }
  return streams;
}

// With the longest runs that leave no more than that many streams.
StreamBox box_along(const Program& program, const std::vector<Strides>& operands, const Strides& followed,
                    std::int64_t most_streams) {
  constexpr std::int64_t longest_run = 1024;
  for (std::int64_t run = longest_run;; run /= 2) {
    StreamBox box{&followed, &followed, {}, run};
    for (const Strides& operand : operands) {
      // One that is broadcast comes from a cache.
      if (operand.axes == followed.axes || operand.axes.size() < followed.axes.size()) continue;
      box.other = &operand;
      take_runs(program, operand, run, box.sizes);
    }
    take_runs(program, followed, box.other == &followed ? run : cache_line, box.sizes);
    if (run == cache_line || streams_of(program, box) <= most_streams) return box;
  }
}

// The better one first: longer runs, then the smaller box, then streams that lie closer, then the one that
// follows an input.
std::array<StreamBox, 2> boxes_of(const Program& program, const std::vector<Strides>& operands,
                                  std::int64_t most_streams) {
  const auto whole = [&](const Strides& operand) { return operand.axes.size() == operands[0].axes.size(); };
  std::array boxes{
      box_along(program, operands, *std::find_if(operands.rbegin(), operands.rend(), whole), most_streams),
      box_along(program, operands, operands[0], most_streams)};
  std::ranges::stable_sort(boxes, {}, [](const StreamBox& box) {
    std::int64_t entries = 1;
    std::int64_t span = 0;
    for (const auto& size : box.sizes) {
      entries *= size.second;
      span += (size.second - 1) * box.followed->scalars.at(size.first);
    }
    return std::tuple(-box.run_bytes, entries, span);
  });
  return boxes;
}

struct StreamTile {
  std::vector<AxisId> order;
  Sizes sizes;
  bool transposes = false;
};

// Wide enough to turn what lies across the vectors, and then as much of the box as registers hold.
StreamTile tile_of(const Program& program, const Nest& nest, const std::vector<Strides>& operands,
                   const StreamBox& box) {
  const std::int64_t most_vectors = std::holds_alternative<SumBody>(nest.body) ? 8 : 2;
  StreamTile tile{{}, {{nest.vector_axis, nest.lanes}}};
  std::int64_t vectors = 1;
  for (const Strides& operand : operands) {
    const AxisId across = operand.adjacent;
    if (!operand.has(nest.vector_axis) || across == none || tile.sizes.contains(across) || vectors > 4)
      continue;
    const auto size =
        std::min<std::int64_t>({nest.lanes, piece_bytes / operand.scalar_bytes, program.extents[across]});
    tile.sizes[across] = size;
    tile.order.push_back(across);
    tile.transposes = true;
    vectors *= size;
  }
  tile.order.insert(tile.order.begin(), nest.vector_axis);
  for (const Strides* operand : {box.other, box.followed}) {
    for (const AxisId axis : operand->axes) {
      std::int64_t& size = tile.sizes.try_emplace(axis, 1).first->second;
      for (; size < size_along(box.sizes, axis) && 2 * vectors <= most_vectors; vectors *= 2) size *= 2;
      if (!contains(tile.order, axis)) tile.order.insert(tile.order.begin(), axis);
    }
  }
  return tile;
}

// A run seldom ends with a cache line. So the loop that continues it moves inward, to where it finds that
// line in a cache.
void continue_runs_soon(BlockedLoops::List& loops, const Strides& operand, double box_bytes) {
  constexpr double bytes_between = 32 << 10;
  if (loops.empty()) return;
  const auto continuing =
      std::ranges::min_element(loops, {}, [&](const auto& loop) { return operand.scalars.at(loop.axis); });
  auto place = loops.end();
  for (double bytes = box_bytes; place != continuing + 1 && bytes < bytes_between;)
    bytes *= static_cast<double>((--place)->trips);
  std::rotate(continuing, continuing + 1, place);
}

}  // namespace

bool is_large_stream(const Program& program, const Nest& nest) {
  constexpr double least_bytes = 48 << 10;
  double bytes = widest_scalar(program, nest);
  for (const AxisId axis : nest.tile_order) bytes *= static_cast<double>(program.extents[axis]);
  return bytes > least_bytes && is_stream(program, nest);
}

bool is_transposing_copy(const Program& program, const Nest& nest) {
  const auto* sum = std::get_if<SumBody>(&nest.body);
  if (sum == nullptr || sum->terms.size() != 1 || sum->terms[0].inputs.size() != 1 ||
      !is_stream(program, nest))
    return false;
  const Access& source = sum->terms[0].inputs[0];
  if (program.buffers[source.buffer].strides.empty() || program.buffers[nest.result.buffer].strides.empty())
    return false;
  const AxisId from = Strides(program, source).adjacent;
  const AxisId to = Strides(program, nest.result).adjacent;
  return from != none && to != none && from != to;
}

AxisId stream_vector_axis(const Program& program, const Nest& nest, int vector_bytes) {
  const std::vector<Strides> operands = operands_of(program, nest);
  const auto* map = std::get_if<MapBody>(&nest.body);
  const double arithmetic = map == nullptr ? 0 : static_cast<double>(map->values.size());
  return std::ranges::min(operands[0].axes, {}, [&](AxisId axis) {
    const int lanes = lanes_along(program, nest, axis, vector_bytes);
    // A core stores half as often as it loads.
    double moves = arithmetic + moves_per_vector(program, operands[0], axis, lanes);
    for (const Strides& operand : operands) moves += moves_per_vector(program, operand, axis, lanes);
    return moves * static_cast<double>(ceil_div(program.extents[axis], lanes)) /
           static_cast<double>(program.extents[axis]);
  });
}

std::optional<Tiling> transposing_tile(const Program& program, const Nest& nest) {
  if (nest.vector_axis == none || !is_stream(program, nest)) return std::nullopt;
  const std::vector<Strides> operands = operands_of(program, nest);
  const StreamTile tile = tile_of(program, nest, operands, boxes_of(program, operands, 1)[0]);
  if (!tile.transposes) return std::nullopt;
  Tiling tiling;
  for (const Loop& loop : nest.loops) {
    if (contains(nest.tile_order, loop.axis)) tiling.order.push_back(loop.name);
  }
  for (const AxisId axis : tile.order) {
    if (tile.sizes.at(axis) > 1) tiling.sizes.emplace_back(loop_name(nest, axis), tile.sizes.at(axis));
  }
  return tiling;
}

std::vector<Step> streaming_steps(const Program& program, const Nest& nest, const Streaming& streaming) {
  constexpr double least_shared_bytes = 1 << 20;
  constexpr double least_prefetched_bytes = 256 << 10;
  const std::vector<Strides> operands = operands_of(program, nest);
  const StreamBox box =
      boxes_of(program, operands, streaming.most_streams).at(streaming.follows_other ? 1 : 0);
  const StreamTile tile = tile_of(program, nest, operands, box);
  const Strides& followed = *box.followed;
  const Strides* other = box.other;

  BlockedLoops loops(program, nest, tile.order, tile.sizes);
  if (other != &followed) {
    for (const auto& size : box.sizes)
      loops.blocks[size.first] = round_up(size.second, size_along(tile.sizes, size.first));
  }
  auto [outer, inner] = loops.cut(followed.axes);
  std::ranges::stable_sort(inner, std::greater<>(),
                           [&](const auto& loop) { return other->scalars.at(loop.axis); });

  auto box_bytes = static_cast<double>(followed.scalar_bytes);
  for (const auto& size : tile.sizes)
    box_bytes *= static_cast<double>(std::min(size.second, program.extents[size.first]));
  for (const auto& loop : inner) box_bytes *= static_cast<double>(loop.trips);
  if (other != &followed) continue_runs_soon(outer, *other, box_bytes);
  const auto shared = std::ranges::find_if(outer, [](const auto& loop) { return loop.trips > 7; });
  if (shared != outer.end() && followed.bytes >= least_shared_bytes)
    loops.add(step::Parallel{nest.name, shared->name});
  if (streaming.bytes_ahead > 0 && other != &followed && followed.bytes >= least_prefetched_bytes)
    loops.look_ahead(outer, box_bytes, streaming.bytes_ahead);
  outer.insert(outer.end(), inner.begin(), inner.end());
  loops.interchange(outer);
  return std::move(loops.steps);
}

double streaming_cycles(const Program& program, const Nest& nest) {
  constexpr double bytes_per_cycle = 16;
  double bytes = 0;
  for (const Strides& operand : operands_of(program, nest)) bytes += operand.bytes;
  return bytes / bytes_per_cycle;
}

}  // namespace tensir::plan
