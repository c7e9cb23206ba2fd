#include "plan/sketch_rules.h"

#include <map>

#include "lower/analysis/invariants.h"
#include "lower/loops/queries.h"
#include "lower/steps/accumulate.h"
#include "plan/large_nests.h"
#include "plan/large_product.h"
#include "plan/long_sums.h"
#include "plan/sparse_factors.h"
#include "plan/vector_axes.h"

namespace tensir::plan {
namespace {

// The mode that is adjacent in memory, or that will be once a temporary is laid out; `none` while that is
// open.
using FastModes = std::map<BufferId, int>;

bool is_adjacent(const Program& program, const FastModes& fast, const Access& access, AxisId axis) {
  const Buffer& buffer = program.buffers[access.buffer];
  if (buffer.data && !buffer.stored_dense) return true;
  if (buffer.pattern) return false;
  if (buffer.strides.empty()) {
    const int mode = mode_along(access, axis);
    return mode != none && (!fast.contains(access.buffer) || fast.at(access.buffer) == mode);
  }
  const ir::GroupType* group = group_of(program, buffer);
  if (group != nullptr && group->layout == ir::GroupLayout::interleaved) return false;
  std::int64_t stride = 0;
  for (std::size_t mode = 0; mode < access.coordinates.size(); ++mode) {
    for (const auto& term : access.coordinates[mode].axes)
      stride += term.first == axis ? term.second * buffer.strides[mode] : 0;
  }
  return stride == 1;
}

// For each product, in units of one vector operation.
double cost_along(const Program& program, const FastModes& fast, const Nest& nest, AxisId axis,
                  std::int64_t lanes) {
  constexpr double reuse_in_tile = 3;
  double summed = 1;
  for (const Loop& loop : nest.loops) {
    if (is_reduction(program, nest, loop.axis)) summed *= static_cast<double>(program.extents[loop.axis]);
  }
  double cost = 1;
  for_each_access(nest, [&](const Access& access) {
    if (!uses(program, access, axis) || is_adjacent(program, fast, access, axis)) return;
    cost += static_cast<double>(lanes) /
            (&access == &nest.result ? summed / 2 : std::min(summed, reuse_in_tile)) / 2;
  });
  return cost * static_cast<double>(ceil_div(program.extents[axis], lanes)) /
         static_cast<double>(program.extents[axis]);
}

bool suits_vectors(const Program& program, const FastModes& fast, const Nest& nest, AxisId axis) {
  if (!has_zeros_along(program, nest, axis)) return true;
  bool suits = !has_large_sparse_factor(program, nest);
  for_each_access(nest, [&](const Access& access) {
    suits = suits && (!uses(program, access, axis) || is_adjacent(program, fast, access, axis));
  });
  return suits;
}

// The small dense factors whose entries each serve so many products that a copy costs little beside those.
std::vector<Access> reused_factors(const Program& program, const Nest& nest) {
  constexpr double least_uses = 24;
  constexpr double most_entries = 4096;
  const auto* sum = std::get_if<SumBody>(&nest.body);
  if (sum == nullptr || nest.call || is_large_product(program, nest)) return {};
  std::vector<Access> factors;
  std::set<std::string> seen;  // `copy` takes the first factor of a name
  for (const Term& term : sum->terms) {
    for (const Access& input : term.inputs) {
      double entries = 1;
      double products = 1;
      for (const Loop& loop : nest.loops) {
        const auto extent = static_cast<double>(program.extents[loop.axis]);
        entries *= uses(program, input, loop.axis) ? extent : 1;
        products *= uses(program, term, loop.axis) ? extent : 1;
      }
      const Buffer& buffer = program.buffers[input.buffer];
      if (seen.insert(buffer.name).second && !buffer.pattern && !buffer.data && entries <= most_entries &&
          products >= least_uses * entries)
        factors.push_back(input);
    }
  }
  return factors;
}

// Gives the nest a copy of each such factor that lies across its vectors.
void turn_reused_factors(ScheduleBuilder& builder, const FastModes& fast, const Nest& nest, AxisId axis,
                         std::int64_t lanes) {
  for (const Access& factor : reused_factors(builder.program(), nest)) {
    const Program& program = builder.program();
    if (!uses(program, factor, axis) || is_adjacent(program, fast, factor, axis)) continue;
    builder.add(step::Copy{nest.name, program.buffers[factor.buffer].name});
    builder.add(step::Vectorize{program.buffers.back().name, loop_name(nest, axis), lanes});
  }
}

constexpr std::int64_t items_for_a_copy = 16;
// Each keeps its memory for the whole call, so many of them would push each other out of the caches.
constexpr int most_aligned_copies = 64;

std::string first_nest(const Program& program) {
  std::string name;
  for (auto statement = program.body.begin(); name.empty(); ++statement) {
    walk(*statement, [&](const Statement& inner) {
      const auto* nest = std::get_if<Nest>(&inner.node);
      if (nest != nullptr && name.empty()) name = nest->name;
    });
  }
  return name;
}

// A small factor that all items share is copied once in a call, so that no vector of it straddles two cache
// lines. Gives the number of copies.
int align_shared_factors(ScheduleBuilder& builder, const std::string& name, AxisId axis, std::int64_t lanes) {
  constexpr std::int64_t most_entries = 4096;
  const Program& program = builder.program();
  const Nest nest = builder.nest(name);
  // Within a loop or a branch, the copy would be made for every item.
  if (!has_items(program) || is_large_product(program, nest) ||
      find_nest(builder.loops(), name).path.size() > 1)
    return 0;
  int copies = 0;
  for_each_input(nest, [&](const Access& factor) {
    const Buffer buffer = program.buffers[factor.buffer];
    if (buffer.home != Home::argument || !is_shared_input(program, buffer) || buffer.pattern ||
        !is_static(factor) || !uses(program, factor, axis) || entry_count(buffer) > most_entries)
      return;
    const Access* taken = first_factor(program, find_nest(builder.loops(), name).nest(), buffer.name);
    if (taken == nullptr || !is_static(*taken)) return;
    const bool has_vectors = uses(program, *taken, axis);
    builder.add(step::Copy{name, buffer.name});
    const std::string copy = program.buffers.back().name;
    // At the front, it stands between no nests that could be fused.
    if (const std::string first = first_nest(program); first != copy)
      builder.add(step::Reorder{copy, step::Reorder::before, first});
    if (has_vectors) builder.add(step::Vectorize{copy, loop_name(nest, axis), lanes});
    ++copies;
  });
  return copies;
}

std::int64_t summed_points(const Program& program, const Nest& nest) {
  std::int64_t points = 1;
  for (std::size_t i = first_register_loop(program, nest); i < nest.loops.size(); ++i)
    points *= program.extents[nest.loops[i].axis];
  return points;
}

// `depths` are the summed points of a run's contractions. It is best cut where those change.
bool is_long_enough(const std::vector<std::int64_t>& depths, std::int64_t next_depth) {
  return next_depth > 1 && (depths.size() >= 4 || (depths.size() == 3 && depths.back() != next_depth));
}

// Applies the step if it is legal, to loops that serve only to try further ones.
bool merges(ScheduledLoops& trial, const step::Accumulate& step) {
  if (why_illegal(trial, step)) return false;
  accumulate_leaving_gaps(trial, step);
  return true;
}

// The one along which the nest's operands lie best, as they are laid out so far.
AxisId best_vector_axis(const ScheduleBuilder& builder, const FastModes& fast, const Nest& nest,
                        SparseVectors sparse) {
  const Program& program = builder.program();
  AxisId best = ruled_vector_axis(program, nest, builder.vector_bytes());
  double best_cost = best == none ? 1 : 0;
  // From the result's first mode on, which wins a tie.
  for (auto axis = nest.tile_order.rbegin(); axis != nest.tile_order.rend(); ++axis) {
    if (sparse != SparseVectors::anywhere && !suits_vectors(program, fast, nest, *axis)) continue;
    const int lanes = lanes_along(program, nest, *axis, builder.vector_bytes());
    // A temporary that runs along another mode than its first will have to be turned later.
    const double cost =
        cost_along(program, fast, nest, *axis, lanes) * (axis == nest.tile_order.rbegin() ? 1 : 1.7);
    if (lanes == 1 || cost >= best_cost) continue;
    best = *axis;
    best_cost = cost;
  }
  return best;
}

// Along the chosen axes, and the other nests one by one.
void vectorize_nests(ScheduleBuilder& builder, std::int64_t items, SparseVectors sparse,
                     const VectorAxes& chosen) {
  FastModes fast;
  int aligned_copies = 0;
  for (const Nest& nest : builder.nests()) {
    if (nest.vector_axis != none) continue;
    const AxisId axis =
        chosen.contains(nest.name) ? chosen.at(nest.name) : best_vector_axis(builder, fast, nest, sparse);
    if (axis == none) continue;
    for_each_access(nest, [&](const Access& access) {
      if (const int mode = mode_along(access, axis); mode != none) fast.try_emplace(access.buffer, mode);
    });
    if (nest.call) continue;
    const std::int64_t widest = builder.vector_bytes() / widest_scalar(builder.program(), nest);
    const std::int64_t lanes = lanes_along(builder.program(), nest, axis, builder.vector_bytes());
    builder.add(step::Vectorize{nest.name, loop_name(nest, axis),
                                lanes == widest ? std::nullopt : std::optional(lanes)});
    turn_reused_factors(builder, fast, nest, axis, lanes);
    if (items >= items_for_a_copy && aligned_copies < most_aligned_copies)
      aligned_copies += align_shared_factors(builder, nest.name, axis, lanes);
  }
}

}  // namespace

std::vector<step::Accumulate> accumulations(const ScheduledLoops& loops, LongRuns long_runs) {
  const Program& program = loops.program;
  std::map<BufferId, std::vector<std::int64_t>> depths;
  std::map<BufferId, std::vector<std::string>> runs;
  std::vector<step::Accumulate> pairs;
  std::map<std::string, std::vector<std::string>> whole_runs;  // by their first nest
  ScheduledLoops by_pairs = loops;
  for_each_nest(program.body, [&](const Nest& nest) {
    std::vector<std::string>& run = runs[nest.result.buffer];
    // Only a single term can be blocked for the caches.
    const bool stays_alone = is_large_product(program, nest);
    const std::int64_t depth = summed_points(program, nest);
    const bool is_cut =
        stays_alone || (long_runs == LongRuns::cut && is_long_enough(depths[nest.result.buffer], depth));
    if (!run.empty() && !is_cut && merges(by_pairs, {{run.front(), nest.name}})) {
      pairs.push_back({{run.front(), nest.name}});
    } else {
      run.clear();
      depths[nest.result.buffer].clear();
    }
    if (depth > 1) depths[nest.result.buffer].push_back(depth);
    if (!stays_alone) {
      run.push_back(nest.name);
      whole_runs[run.front()].push_back(nest.name);
    }
  });
  // One step for each run reads better than one for each pair, where it does the same.
  std::vector<step::Accumulate> joined;
  ScheduledLoops by_runs = loops;
  for (const step::Accumulate& pair : pairs) {
    const std::vector<std::string>& run = whole_runs.at(pair.nests.front());
    if (run.back() == pair.nests.back() && !merges(by_runs, joined.emplace_back(step::Accumulate{run})))
      return pairs;
  }
  return joined;
}

const Access* first_factor(const Program& program, const Nest& nest, const std::string& name) {
  const auto* sum = std::get_if<SumBody>(&nest.body);
  if (sum == nullptr) return nullptr;
  for (const Term& term : sum->terms) {
    for (const Access& input : term.inputs) {
      if (program.buffers[input.buffer].name == name) return &input;
    }
  }
  return nullptr;
}

void store_full_constants_dense(ScheduleBuilder& builder) {
  constexpr std::int64_t small = 1024;
  for (const Buffer& buffer : std::vector(builder.program().buffers)) {
    if (!buffer.data || buffer.stored_dense || entry_count(buffer) <= small) continue;
    const std::int64_t zeros = entry_count(buffer) - buffer.data->non_zero_count();
    if (zeros * 20 < entry_count(buffer)) builder.add(step::Store{buffer.name, step::Store::dense});
  }
}

void store_large_constants_dense(ScheduleBuilder& builder) {
  constexpr std::int64_t most_points_for_each = 8;
  for (const Buffer& buffer : std::vector(builder.program().buffers)) {
    if (!buffer.data || buffer.stored_dense) continue;
    const std::int64_t values = buffer.data->non_zero_count();
    if (static_cast<double>(values) > points_of_small_matrix &&
        values * most_points_for_each > entry_count(buffer))
      builder.add(step::Store{buffer.name, step::Store::dense});
  }
}

void convert_reused_factors(ScheduleBuilder& builder) {
  for (const Nest& nest : builder.nests()) {
    for (const Access& factor : reused_factors(builder.program(), nest)) {
      const Buffer& buffer = builder.program().buffers[factor.buffer];
      if (buffer.scalar != std::get<SumBody>(nest.body).type) builder.add(step::Copy{nest.name, buffer.name});
    }
  }
}

void vectorize_along_modes(ScheduleBuilder& builder, std::int64_t items, SparseVectors sparse) {
  share_sums_among_lanes(builder);
  split_partial_vectors(builder);
  vectorize_nests(builder, items, sparse, {});
}

std::vector<ScheduleBuilder> vectorized_together(const ScheduleBuilder& plain,
                                                 std::optional<LongRuns> accumulating, std::int64_t items) {
  std::vector<ScheduleBuilder> ways{plain, plain};
  for (ScheduleBuilder& way : ways) share_sums_among_lanes(way);
  if (!share_sums_along_memory(ways[1])) ways.pop_back();
  for (ScheduleBuilder& way : ways) {
    if (accumulating) way.add_all(accumulations(way.loops(), *accumulating));
    split_partial_vectors(way);
    vectorize_nests(way, items, SparseVectors::anywhere, choose_vector_axes(way));
  }
  return ways;
}

void fuse_producers(ScheduleBuilder& builder) {
  const std::vector<Nest> nests = builder.nests();
  std::set<std::string> fused;
  for (auto consumer = nests.rbegin(); consumer != nests.rend(); ++consumer) {
    const auto outermost = std::ranges::find_if(
        consumer->loops, [&](const Loop& loop) { return loop.step < builder.program().extents[loop.axis]; });
    if (outermost == consumer->loops.end() || !contains(consumer->tile_order, outermost->axis) ||
        fused.contains(consumer->name))
      continue;
    std::set<BufferId> needed;
    const auto need_inputs = [&](const Nest& nest) {
      for_each_input(nest, [&](const Access& input) { needed.insert(input.buffer); });
    };
    need_inputs(*consumer);
    for (auto producer = consumer + 1; producer != nests.rend(); ++producer) {
      if (!needed.contains(producer->result.buffer) || fused.contains(producer->name)) continue;
      if (!builder.add_if_legal(step::Fuse{producer->name, consumer->name, outermost->name})) continue;
      fused.insert(producer->name);
      need_inputs(*producer);
    }
  }
}

}  // namespace tensir::plan
