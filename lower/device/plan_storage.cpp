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
      if (!is_irregular(program, nest, nest.loops[i].axis)) fastest = nest.loops[i].axis;
    }
    for_each_access(nest, [&](const Access& access) {
      if (uses(program, access, fastest) && access.coordinates[0].axes != along(fastest).axes)
        found.insert(access.buffer);
    });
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

// When a temporary needs its memory, in stretches between barriers.
std::pair<int, int> stretches_of(const Lifetime& lifetime, const std::vector<Phase>& phases) {
  std::pair<int, int> alive(INT32_MAX, 0);
  int stretch = 0;
  for (const Phase& phase : phases) {
    stretch += phase.after_barrier ? 1 : 0;
    if (phase.last >= lifetime.first && phase.first <= lifetime.last)
      alive = {std::min(alive.first, stretch), stretch};
  }
  return alive;
}

struct Tenant {
  DeviceArray* array = nullptr;
  std::pair<int, int> alive;
};

// `alike` keeps scalars of different sizes apart, so that each byte stays with one item.
std::int64_t first_fit(const Tenant& tenant, const std::multimap<std::int64_t, Tenant>& placed,
                       std::int64_t alignment, bool alike) {
  std::int64_t start = 0;
  for (const auto& [begin, other] : placed) {
    const bool apart = other.alive.second < tenant.alive.first || tenant.alive.second < other.alive.first;
    if (apart && (!alike || ir::size_of(other.array->scalar) == ir::size_of(tenant.array->scalar))) continue;
    if (start + tenant.array->bytes <= begin) break;
    start = std::max(start, round_up(begin + other.array->bytes, alignment));
  }
  return start;
}

}  // namespace

void plan_storage(const DeviceLoops& loops, TeamPlan& plan) {
  constexpr std::int64_t widest = 8;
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
  std::vector<Tenant> tenants;
  for (auto& [id, extents] : extents_in_phases(program, plan)) {
    if (has_scratch && extents.size() > 1 && padded.contains(id)) extents[0] |= 1;
    const bool is_local = plan.locals.contains(id);
    storage.places[id] = lay_out(program.buffers[id], extents, is_local ? 1 : slots, slots_first);
    const Lifetime& lifetime = plan.lifetimes[id];
    if (is_local) continue;
    tenants.push_back({&storage.places[id].array, storage.is_private
                                                      ? std::pair(lifetime.first, lifetime.last)
                                                      : stretches_of(lifetime, plan.phases)});
  }

  // The largest first, which leaves the fewest holes.
  std::ranges::stable_sort(tenants, std::greater<>(),
                           [](const Tenant& tenant) { return tenant.array->bytes; });
  std::multimap<std::int64_t, Tenant> in_scratch;
  std::multimap<std::int64_t, Tenant> in_workspace;
  for (const Tenant& tenant : tenants) {
    DeviceArray& array = *tenant.array;
    const bool alike = storage.is_private && slots > 1;
    const std::int64_t row = slots * ir::size_of(array.scalar);
    array.start = first_fit(tenant, in_scratch, alike ? row : widest, alike);
    const bool fits = has_scratch && round_up(array.start + array.bytes, widest) <= usable_scratch(loops);
    if (!fits) array.start = first_fit(tenant, in_workspace, alike ? row : gpu::line_bytes, alike);
    array.space = fits ? Space::scratch : Space::workspace;
    (fits ? in_scratch : in_workspace).emplace(array.start, tenant);
    std::int64_t& total = fits ? storage.scratch_bytes : storage.workspace_bytes;
    total = std::max(total, round_up(array.start + array.bytes, fits ? widest : gpu::line_bytes));
  }
}

}  // namespace tensir::lower
