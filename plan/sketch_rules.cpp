#include "plan/sketch_rules.h"

#include <bit>
#include <map>

#include "lower/analysis/invariants.h"
#include "lower/loops/queries.h"
#include "plan/large_nests.h"
#include "plan/large_product.h"
#include "plan/long_sums.h"

namespace tensir::plan {
namespace {

// The mode that is adjacent in memory, or that will be once a temporary is laid out; `none` while that is
// open.
using FastModes = std::map<BufferId, int>;

int mode_along(const Access& access, AxisId axis) {
  for (std::size_t mode = 0; mode < access.coordinates.size(); ++mode) {
    if (access.coordinates[mode].axes == along(axis).axes) return static_cast<int>(mode);
  }
  return none;
}

bool is_adjacent(const Program& program, const FastModes& fast, const Access& access, AxisId axis) {
  const Buffer& buffer = program.buffers[access.buffer];
  if (buffer.data && !buffer.stored_dense) return true;
  if (buffer.pattern) return false;
  if (buffer.strides.empty()) {
    const int mode = mode_along(access, axis);
    return mode != none && (!fast.contains(access.buffer) || fast.at(access.buffer) == mode);
  }
  const ir::GroupType* group = group_of(program, buffer);
  if (group != nullptr && group->layout == ir::GroupLayout::interleaved && group->parameter > 1) return false;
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

// The small dense factors whose entries each serve so many products that a copy costs little beside those.
std::vector<Access> reused_factors(const Program& program, const Nest& nest) {
  constexpr double least_uses = 24;
  constexpr double most_entries = 4096;
  const auto* sum = std::get_if<SumBody>(&nest.body);
  if (sum == nullptr || is_large_product(program, nest)) return {};
  std::vector<Access> factors;
  std::set<BufferId> seen;  // `copy` takes the first factor of a name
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
      if (seen.insert(input.buffer).second && !buffer.pattern && !buffer.data && entries <= most_entries &&
          products >= least_uses * entries)
        factors.push_back(input);
    }
  }
  return factors;
}

// Gives the nest a copy of each such factor that lies across its vectors.
void turn_reused_factors(ScheduleBuilder& draft, const FastModes& fast, const Nest& nest, AxisId axis,
                         std::int64_t lanes) {
  for (const Access& factor : reused_factors(draft.program(), nest)) {
    const Program& program = draft.program();
    if (!uses(program, factor, axis) || is_adjacent(program, fast, factor, axis)) continue;
    if (draft.add("copy {} {}", nest.name, program.buffers[factor.buffer].name))
      draft.add("vectorize {} {} {}", draft.program().buffers.back().name, loop_name(nest, axis), lanes);
  }
}

constexpr std::int64_t items_for_a_copy = 16;

// A small factor that all items share is copied once in a call, so that no vector of it straddles two cache
// lines.
void align_shared_factors(ScheduleBuilder& draft, const std::string& name, AxisId axis, std::int64_t lanes) {
  constexpr std::int64_t most_entries = 4096;
  const Nest nest = draft.nest(name);
  if (!has_items(draft.program()) || is_large_product(draft.program(), nest)) return;
  for_each_input(nest, [&](const Access& factor) {
    const Program& program = draft.program();
    const Buffer& buffer = program.buffers[factor.buffer];
    if (buffer.home != Home::argument || !is_shared_input(program, buffer) || !is_static(factor) ||
        !uses(program, factor, axis) || entry_count(buffer) > most_entries)
      return;
    ScheduleBuilder trial = draft;
    if (!trial.add("copy {} {}", name, buffer.name)) return;
    const std::string copy = trial.program().buffers.back().name;
    // At the front, it stands between no nests that could be fused.
    const std::string first = trial.nests().front().name;
    if (first != copy && !trial.add("reorder {} before {}", copy, first)) return;
    trial.add("vectorize {} {} {}", copy, loop_name(nest, axis), lanes);
    if (contains(find_invariants(trial.program()), static_cast<BufferId>(program.buffers.size())))
      draft = std::move(trial);
  });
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

void accumulate_runs(ScheduleBuilder& draft, bool cuts_long_runs) {
  std::map<BufferId, std::vector<std::int64_t>> depths;
  std::map<BufferId, std::vector<std::string>> runs;
  std::vector<std::vector<std::string>> finished;
  ScheduleBuilder trial = draft;
  for (const Nest& nest : draft.nests()) {
    std::vector<std::string>& run = runs[nest.result.buffer];
    // Only a single term can be blocked for the caches.
    const bool stays_alone = is_large_product(draft.program(), nest);
    const std::int64_t depth = summed_points(draft.program(), nest);
    const bool is_cut = stays_alone || (cuts_long_runs && is_long_enough(depths[nest.result.buffer], depth));
    if (!run.empty() && (is_cut || !trial.add("accumulate {} {}", run.front(), nest.name)))
      finished.push_back(std::exchange(run, {}));
    if (run.empty()) depths[nest.result.buffer].clear();
    if (depth > 1) depths[nest.result.buffer].push_back(depth);
    if (!stays_alone) run.push_back(nest.name);
  }
  // One step for each run reads better than one for each pair, where it does the same.
  for (auto& run : runs) finished.push_back(std::move(run.second));
  ScheduleBuilder joined = draft;
  bool same = true;
  for (const Step& step : trial.steps()) {
    const auto ends_here = [&](const auto& run) { return run.size() > 1 && run.back() == step.words.back(); };
    const auto run = std::ranges::find_if(finished, ends_here);
    if (run != finished.end()) same = same && joined.add("accumulate {}", fmt::join(*run, " "));
  }
  draft = std::move(same ? joined : trial);
}

}  // namespace

void accumulate_sums(ScheduleBuilder& draft) { accumulate_runs(draft, false); }

void accumulate_short_sums(ScheduleBuilder& draft) { accumulate_runs(draft, true); }

void store_full_constants_dense(ScheduleBuilder& draft) {
  constexpr std::int64_t small = 1024;
  for (const Buffer& buffer : std::vector(draft.program().buffers)) {
    if (!buffer.data || buffer.stored_dense || entry_count(buffer) <= small) continue;
    const std::int64_t zeros = entry_count(buffer) - buffer.data->non_zero_count();
    if (zeros * 20 < entry_count(buffer)) draft.add("store {} dense", buffer.name);
  }
}

void convert_reused_factors(ScheduleBuilder& draft) {
  for (const Nest& nest : draft.nests()) {
    for (const Access& factor : reused_factors(draft.program(), nest)) {
      const Buffer& buffer = draft.program().buffers[factor.buffer];
      if (buffer.scalar != std::get<SumBody>(nest.body).type) draft.add("copy {} {}", nest.name, buffer.name);
    }
  }
}

void vectorize_along_modes(ScheduleBuilder& draft, std::int64_t items) {
  share_sums_among_lanes(draft);
  split_partial_vectors(draft);
  FastModes fast;
  for (const Nest& nest : draft.nests()) {
    const Program& program = draft.program();
    const std::int64_t widest = draft.vector_bytes() / widest_scalar(program, nest);
    AxisId best = ruled_vector_axis(program, nest, draft.vector_bytes());
    std::int64_t best_lanes = best == none ? 1 : lanes_along(program, nest, best, draft.vector_bytes());
    double best_cost = best == none ? 1 : 0;
    // From the result's first mode on, which wins a tie.
    for (auto axis = nest.tile_order.rbegin(); axis != nest.tile_order.rend(); ++axis) {
      const auto lanes = std::min<std::int64_t>(
          widest, static_cast<std::int64_t>(std::bit_ceil<std::uint64_t>(program.extents[*axis])));
      // A temporary that runs along another mode than its first will have to be turned later.
      const double cost =
          cost_along(program, fast, nest, *axis, lanes) * (axis == nest.tile_order.rbegin() ? 1 : 1.7);
      if (lanes == 1 || cost >= best_cost) continue;
      best = *axis;
      best_lanes = lanes;
      best_cost = cost;
    }
    if (best == none) continue;
    for_each_access(nest, [&](const Access& access) {
      if (const int mode = mode_along(access, best); mode != none) fast.try_emplace(access.buffer, mode);
    });
    draft.add("vectorize {} {} {}", nest.name, loop_name(nest, best),
              best_lanes == widest ? "" : std::to_string(best_lanes));
    turn_reused_factors(draft, fast, nest, best, best_lanes);
    if (items >= items_for_a_copy) align_shared_factors(draft, nest.name, best, best_lanes);
  }
}

void fuse_producers(ScheduleBuilder& draft) {
  const std::vector<Nest> nests = draft.nests();
  std::set<std::string> fused;
  for (auto consumer = nests.rbegin(); consumer != nests.rend(); ++consumer) {
    const auto outermost = std::ranges::find_if(
        consumer->loops, [&](const Loop& loop) { return loop.step < draft.program().extents[loop.axis]; });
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
      if (!draft.add("fuse {} into {} at {}", producer->name, consumer->name, outermost->name)) continue;
      fused.insert(producer->name);
      need_inputs(*producer);
    }
  }
}

}  // namespace tensir::plan
