#include <tuple>

#include "lower/device/phases.h"
#include "lower/loops/queries.h"

namespace tensir::lower {
namespace {

using Space = DeviceArray::Space;

TouchedExtents extents_in_phases(const Program& program, const TeamPlan& plan) {
  TouchedExtents all;
  for (const Phase& phase : plan.phases) {
    for (const Touch& touch : phase.touches) cover(program, touch, all);
  }
  return all;
}

// Those in which neighbouring threads reach different columns. An odd first extent spreads these over the
// banks.
std::set<BufferId> used_across_columns(const Program& program, const TeamPlan& plan) {
  std::set<BufferId> found;
  for (const Phase& phase : plan.phases) {
    if (phase.kind != Phase::Kind::tiles) continue;
    const auto& nest = std::get<Nest>(phase.statements[0]->node);
    AxisId fastest = none;
    for (std::size_t i = 0; i < first_register_loop(program, nest); ++i) {
      const Loop& loop = nest.loops[i];
      if (!is_irregular(program, nest, loop.axis) && loop.step < program.extents[loop.axis])
        fastest = loop.axis;
    }
    for_each_access(nest, [&](const Access& access) {
      if (uses(program, access, fastest) && access.coordinates[0].axes != along(fastest).axes)
        found.insert(access.buffer);
    });
  }
  return found;
}

// Those down whose columns a looped sum runs. With aligned columns, one load serves several of its steps.
std::set<BufferId> summed_down_columns(const Program& program, const TeamPlan& plan) {
  std::set<BufferId> found;
  for (const Phase& phase : plan.phases) {
    if (phase.kind != Phase::Kind::tiles) continue;
    const auto& nest = std::get<Nest>(phase.statements[0]->node);
    for (std::size_t i = first_register_loop(program, nest); i < nest.loops.size(); ++i) {
      if (nest.loops[i].unroll < 2) continue;
      for_each_input(nest, [&](const Access& input) {
        if (!input.coordinates.empty() && input.coordinates[0].axes == along(nest.loops[i].axis).axes)
          found.insert(input.buffer);
      });
    }
  }
  return found;
}

Storage::Place lay_out(const Buffer& buffer, const std::vector<std::int64_t>& extents, std::int64_t slots,
                       bool slots_first) {
  const std::int64_t size = ir::size_of(buffer.scalar);
  Storage::Place place{{buffer.name, none, buffer.scalar}, {}};
  std::int64_t scalars = slots_first ? slots : 1;
  for (const std::int64_t extent : extents) {
    place.strides.push_back(scalars);
    scalars *= extent;
  }
  place.array.bytes = scalars * size * (slots_first ? 1 : slots);
  place.array.slot_stride = slots == 1 ? 0 : size * (slots_first ? 1 : scalars);
  return place;
}

// For each phase, how many barriers are before it.
std::vector<int> stretches_of(const std::vector<Phase>& phases) {
  std::vector<int> stretches;
  int stretch = 0;
  for (const Phase& phase : phases) stretches.push_back(stretch += phase.after_barrier ? 1 : 0);
  return stretches;
}

// When a temporary that some phase touches needs its memory, in stretches between barriers.
std::pair<int, int> alive_in(const Lifetime& lifetime, const std::vector<Phase>& phases,
                             const std::vector<int>& stretches) {
  const auto first = std::ranges::lower_bound(phases, lifetime.first, {}, &Phase::last);
  const auto end = std::ranges::upper_bound(phases, lifetime.last, {}, &Phase::first);
  return {stretches.at(first - phases.begin()), stretches.at(end - phases.begin() - 1)};
}

struct LiveArray {
  DeviceArray* array = nullptr;
  std::pair<int, int> alive;
};

// The arrays in one memory space. Those at one place are kept together, so that a long chain of temporaries
// that take turns there is as quick to pass as one.
class FirstFit {
 public:
  // `alike` keeps scalars of different sizes apart, so that each byte stays with one item.
  [[nodiscard]] std::int64_t start_for(const LiveArray& live, std::int64_t alignment, bool alike) const {
    std::int64_t start = 0;
    for (const auto& [place, lives] : places_) {
      const auto [begin, bytes, scalar_bytes] = place;
      const auto next = lives.lower_bound(live.alive.first);
      const bool apart = next == lives.end() || live.alive.second < next->second;
      if (apart && (!alike || scalar_bytes == ir::size_of(live.array->scalar))) continue;
      if (start + live.array->bytes <= begin) break;
      start = std::max(start, round_up(begin + bytes, alignment));
    }
    return start;
  }

  void add(const LiveArray& live) {
    const DeviceArray& array = *live.array;
    places_[{array.start, array.bytes, ir::size_of(array.scalar)}][live.alive.second] = live.alive.first;
  }

 private:
  // By start, bytes and the size of a scalar: from the end of each life to its beginning.
  std::map<std::tuple<std::int64_t, std::int64_t, int>, std::map<int, int>> places_;
};

}  // namespace

void plan_storage(const DeviceLoops& loops, TeamPlan& plan) {
  constexpr std::int64_t widest = gpu::widest_access;
  constexpr std::int64_t line_bytes = 128;
  const Program& program = loops.program;
  Storage& storage = plan.storage;
  const std::int64_t slots = slot_count(loops);
  const bool slots_first = slots_are_fastest(loops);
  storage.is_private =
      plan.phases.size() == 1 && plan.phases[0].kind == Phase::Kind::serial && (slots_first || slots == 1);
  // Scratch memory does not outlast a launch.
  const bool has_scratch =
      loops.mapping == Mapping::team && std::ranges::none_of(plan.phases, &Phase::spread);

  const std::set<BufferId> padded = used_across_columns(program, plan);
  const std::set<BufferId> aligned = summed_down_columns(program, plan);
  const std::vector<int> stretches = stretches_of(plan.phases);
  std::vector<LiveArray> arrays;
  for (auto& [id, extents] : extents_in_phases(program, plan)) {
    if (has_scratch && extents.size() > 1 && padded.contains(id)) {
      extents[0] |= 1;
    } else if (has_scratch && aligned.contains(id) && (!slots_first || slots == 1)) {
      extents[0] = round_up(extents[0], widest / ir::size_of(program.buffers[id].scalar));
    }
    const bool is_local = plan.locals.contains(id);
    storage.places[id] = lay_out(program.buffers[id], extents, is_local ? 1 : slots, slots_first);
    const Lifetime& lifetime = plan.lifetimes[id];
    if (is_local) continue;
    arrays.push_back({&storage.places[id].array, storage.is_private
                                                     ? std::pair(lifetime.first, lifetime.last)
                                                     : alive_in(lifetime, plan.phases, stretches)});
  }

  // The largest first, which leaves the fewest holes.
  std::ranges::stable_sort(arrays, std::greater<>(), [](const LiveArray& live) { return live.array->bytes; });
  FirstFit in_scratch;
  FirstFit in_workspace;
  for (const LiveArray& live : arrays) {
    DeviceArray& array = *live.array;
    const bool alike = storage.is_private && slots > 1;
    const std::int64_t row = slots * ir::size_of(array.scalar);
    array.start = in_scratch.start_for(live, alike ? row : widest, alike);
    const bool fits = has_scratch && round_up(array.start + array.bytes, widest) <= usable_scratch(loops);
    if (!fits) array.start = in_workspace.start_for(live, alike ? row : line_bytes, alike);
    array.space = fits ? Space::scratch : Space::workspace;
    (fits ? in_scratch : in_workspace).add(live);
    std::int64_t& total = fits ? storage.scratch_bytes : storage.workspace_bytes;
    total = std::max(total, round_up(array.start + array.bytes, fits ? widest : line_bytes));
  }
}

}  // namespace tensir::lower
