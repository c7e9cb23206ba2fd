#include "plan/device/sketches.h"

#include "lower/loops/queries.h"
#include "plan/sketch_rules.h"

namespace tensir::plan {
namespace {

constexpr std::int64_t entries_worth_spreading = 1024;

// The entries of the result that can share one piece of code.
std::int64_t regular_entries(const Program& program, const Nest& nest) {
  std::int64_t entries = 1;
  for (const AxisId axis : nest.tile_order)
    entries *= is_irregular(program, nest, axis) ? 1 : program.extents[axis];
  return entries;
}

// A constant with few zeros is read from memory if it would be too much code, or leave threads nothing to
// share.
void store_unwieldy_constants_dense(DeviceSketch& draft) {
  constexpr std::int64_t most_written_out = 8192;
  constexpr std::int64_t few = 4;
  const Program& program = draft.loops.program;
  std::set<BufferId> unshared;
  for_each_nest(program.body, [&](const Nest& nest) {
    if (draft.loops.mapping == Mapping::thread || regular_entries(program, nest) >= few) return;
    for_each_input(nest, [&](const Access& input) {
      const auto moves = [&](AxisId axis) {
        return uses(program, input, axis) && program.extents[axis] > few;
      };
      if (std::ranges::any_of(nest.tile_order, moves)) unshared.insert(input.buffer);
    });
  });
  for (BufferId id = 0; id < std::ssize(program.buffers); ++id) {
    const Buffer& buffer = program.buffers[id];
    if (!buffer.data || buffer.stored_dense) continue;
    const std::int64_t values = buffer.data->non_zero_count();
    if (values * 2 > entry_count(buffer) && (values > most_written_out || unshared.contains(id)))
      draft.add("store " + buffer.name + " dense");
  }
}

// Where a thread goes along the argument's fastest mode, its neighbours are a whole column away.
bool stage_strided_groups(DeviceSketch& draft) {
  const Program& program = draft.loops.program;
  std::set<std::string> names;
  for_each_nest(program.body, [&](const Nest& nest) {
    for_each_access(nest, [&](const Access& access) {
      const Buffer& buffer = program.buffers[access.buffer];
      const ir::GroupType* group = group_of(program, buffer);
      if (group == nullptr || (group->layout == ir::GroupLayout::interleaved && group->parameter > 1)) return;
      for (std::size_t mode = 0; mode < access.coordinates.size(); ++mode) {
        for (const auto& term : access.coordinates[mode].axes) {
          if (term.second * buffer.strides[mode] == 1 && is_irregular(program, nest, term.first) &&
              std::ranges::any_of(nest.tile_order, [&](AxisId axis) {
                return uses(program, access, axis) && !is_irregular(program, nest, axis);
              }))
            names.insert(buffer.name);
        }
      }
    });
  });
  const std::size_t before = draft.steps.size();
  for (const std::string& name : names) draft.add("stage " + name);
  return draft.steps.size() > before;
}

// Until there are tasks for a warp of each item, or for the whole device.
void share_long_sums(DeviceSketch& draft) {
  constexpr std::int64_t most_parts = 1024;  // which one thread adds up
  const Program program = draft.loops.program;
  const bool is_team = has_items(program);
  const std::int64_t wanted_tasks = is_team ? gpu::warp : gpu::multiprocessors * 256;
  const double long_sum = is_team ? 128 : 1024;
  for_each_nest(program.body, [&](const Nest& nest) {
    const Loop* longest = nullptr;
    double products = 1;
    for (std::size_t i = first_register_loop(program, nest); i < nest.loops.size(); ++i) {
      const Loop& loop = nest.loops[i];
      products *= static_cast<double>(program.extents[loop.axis]);
      if (!is_irregular(program, nest, loop.axis) &&
          (longest == nullptr || program.extents[loop.axis] > program.extents[longest->axis]))
        longest = &loop;
    }
    if (longest == nullptr || products < long_sum) return;
    const std::int64_t parts =
        std::min({wanted_tasks / result_entries(program, nest), program.extents[longest->axis], most_parts});
    if (parts >= 4) draft.add(fmt::format("share {} {} {}", nest.name, longest->name, parts));
  });
}

DeviceSketch first_draft(const Program& plain, Mapping mapping) {
  DeviceSketch draft{{plain, mapping}};
  if (!has_items(plain)) draft.add(fmt::format("spread {}", entries_worth_spreading));
  store_unwieldy_constants_dense(draft);
  if (mapping == Mapping::team) share_long_sums(draft);
  return draft;
}

// Takes over a decision that is the same on the host.
DeviceSketch after(void (*decide)(ScheduleBuilder&), DeviceSketch draft) {
  ScheduleBuilder host(draft.loops.program, 0);
  decide(host);
  draft.loops.program = host.program();
  draft.steps.insert(draft.steps.end(), host.steps().begin(), host.steps().end());
  return draft;
}

void add_variations(const DeviceSketch& separate, std::vector<DeviceSketch>& drafts) {
  const DeviceSketch accumulated = after(accumulate_sums, separate);
  drafts.push_back(accumulated);
  if (separate.loops.mapping == Mapping::thread) return;
  DeviceSketch staged = accumulated;
  if (stage_strided_groups(staged)) drafts.push_back(staged);
  staged.add("overlap");
  drafts.push_back(std::move(staged));
  // Without accumulating, fewer temporaries are alive at once, so a team has room for more items.
  if (accumulated.steps.size() > separate.steps.size()) stage_strided_groups(drafts.emplace_back(separate));
}

}  // namespace

bool DeviceSketch::add(const std::string& line) {
  Step step = ScheduleBuilder::step_from(line);
  if (!try_device_step(loops, step)) return false;
  steps.push_back(std::move(step));
  return true;
}

std::vector<DeviceSketch> device_sketches(const Program& plain, std::optional<Mapping> mapping) {
  std::vector<DeviceSketch> drafts;
  for (const Mapping each : {Mapping::team, Mapping::thread}) {
    if (mapping ? each != *mapping : each == Mapping::thread && !has_items(plain)) continue;
    const DeviceSketch picking = first_draft(plain, each);
    add_variations(picking, drafts);
    // A version for each constant has its exact zeros, but the items of a warp may need all versions.
    const DeviceSketch specialized = after([](ScheduleBuilder& host) { specialize_lookups(host); }, picking);
    if (specialized.steps.size() > picking.steps.size()) add_variations(specialized, drafts);
  }
  return drafts;
}

Step map_step(const DeviceLoops& loops) {
  const bool is_team = loops.mapping == Mapping::team;
  return ScheduleBuilder::step_from(fmt::format(
      "map {} {} threads {}", is_team ? "team" : "thread",
      is_team && has_items(loops.program) ? fmt::format("items {}", loops.items) : "", loops.threads));
}

}  // namespace tensir::plan
