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
void store_unwieldy_constants_dense(DeviceSketch& sketch) {
  constexpr std::int64_t most_written_out = 8192;
  constexpr std::int64_t few = 4;
  const Program& program = sketch.program();
  std::set<BufferId> unshared;
  for_each_nest(program.body, [&](const Nest& nest) {
    if (sketch.loops().mapping == Mapping::thread || regular_entries(program, nest) >= few) return;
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
      sketch.add(step::Store{buffer.name, step::Store::dense});
  }
}

bool stage_where_legal(DeviceSketch& sketch, const std::set<std::string>& names) {
  const std::size_t before = sketch.steps().size();
  for (const std::string& name : names) sketch.add_if_legal(step::Stage{{name}});
  return sketch.steps().size() > before;
}

// Where a thread goes along the argument's fastest mode, its neighbours are a whole column away.
bool stage_strided_groups(DeviceSketch& sketch) {
  const Program& program = sketch.program();
  std::set<std::string> names;
  for_each_nest(program.body, [&](const Nest& nest) {
    for_each_access(nest, [&](const Access& access) {
      const Buffer& buffer = program.buffers[access.buffer];
      const ir::GroupType* group = group_of(program, buffer);
      if (group == nullptr || group->layout == ir::GroupLayout::interleaved) return;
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
  return stage_where_legal(sketch, names);
}

// Then each thread takes a few rows of a product, and all waves run one short loop.
bool store_matrices_dense(DeviceSketch& sketch) {
  constexpr std::int64_t few = 4;
  const Program& program = sketch.program();
  std::set<std::string> names;
  for_each_nest(program.body, [&](const Nest& nest) {
    for_each_input(nest, [&](const Access& input) {
      const Buffer& buffer = program.buffers[input.buffer];
      const auto has_rows = [&](AxisId axis) {
        return uses(program, input, axis) && program.extents[axis] > few;
      };
      if (buffer.data && !buffer.stored_dense && entry_count(buffer) <= most_tracked_entries &&
          axes_of(input).size() > 1 && std::ranges::any_of(nest.tile_order, has_rows))
        names.insert(buffer.name);
    });
  });
  for (const std::string& name : names) sketch.add(step::Store{name, step::Store::dense});
  return !names.empty();
}

// Where many threads go down the same columns of an argument, a copy lets them do so with wide loads.
bool stage_common_groups(DeviceSketch& sketch) {
  constexpr std::int64_t many = 8;
  const Program& program = sketch.program();
  std::set<std::string> names;
  for_each_nest(program.body, [&](const Nest& nest) {
    for_each_input(nest, [&](const Access& input) {
      const Buffer& buffer = program.buffers[input.buffer];
      if (group_of(program, buffer) == nullptr || input.coordinates.empty()) return;
      const auto is_summed = [&](const auto& term) { return is_reduction(program, nest, term.first); };
      const auto shares = [&](AxisId axis) {
        return !uses(program, input, axis) && !is_irregular(program, nest, axis) &&
               program.extents[axis] >= many;
      };
      if (std::ranges::any_of(input.coordinates[0].axes, is_summed) &&
          std::ranges::any_of(nest.tile_order, shares))
        names.insert(buffer.name);
    });
  });
  return stage_where_legal(sketch, names);
}

// Until there are tasks for a wave of each item, or for the whole device.
void share_long_sums(DeviceSketch& sketch) {
  constexpr std::int64_t most_parts = 1024;  // which one thread adds up
  const Program program = sketch.program();
  const bool is_team = has_items(program);
  const std::int64_t wanted_tasks =
      is_team ? sketch.loops().device->wave : sketch.loops().device->multiprocessors * 256;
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
    if (parts >= 4) sketch.add_if_legal(step::Share{nest.name, longest->name, parts});
  });
}

DeviceSketch first_sketch(const Program& plain, const Device& device, Mapping mapping) {
  DeviceSketch sketch({{plain}, &device, mapping});
  if (!has_items(plain)) sketch.add(step::Spread{entries_worth_spreading});
  store_unwieldy_constants_dense(sketch);
  if (mapping == Mapping::team) share_long_sums(sketch);
  return sketch;
}

bool stage_groups(DeviceSketch& sketch) {
  const bool strided = stage_strided_groups(sketch);
  return stage_common_groups(sketch) || strided;
}

void add_variations(const DeviceSketch& separate, std::vector<DeviceSketch>& sketches) {
  DeviceSketch accumulated = separate;
  accumulated.add_all(accumulations(separate.loops()));
  sketches.push_back(accumulated);
  if (separate.loops().mapping == Mapping::thread) return;
  DeviceSketch staged = accumulated;
  if (stage_groups(staged)) sketches.push_back(staged);
  staged.add(step::Overlap{});
  sketches.push_back(std::move(staged));
  // Without accumulating, fewer temporaries are alive at once, so a team has room for more items.
  if (accumulated.steps().size() > separate.steps().size()) stage_groups(sketches.emplace_back(separate));
}

}  // namespace

std::vector<DeviceSketch> device_sketches(const Program& plain, const Device& device,
                                          std::optional<Mapping> mapping) {
  std::vector<DeviceSketch> sketches;
  for (const Mapping each : {Mapping::team, Mapping::thread}) {
    if (mapping ? each != *mapping : each == Mapping::thread && !has_items(plain)) continue;
    const DeviceSketch unspecialized = first_sketch(plain, device, each);
    add_variations(unspecialized, sketches);
    if (DeviceSketch shared = unspecialized; each == Mapping::team && store_matrices_dense(shared))
      add_variations(shared, sketches);
    // A version for each constant has its exact zeros, but the items of a wave may need all versions.
    DeviceSketch specialized = unspecialized;
    specialized.add_all(specializations(unspecialized.loops()));
    if (specialized.steps().size() > unspecialized.steps().size()) add_variations(specialized, sketches);
  }
  return sketches;
}

step::Map map_step(const DeviceLoops& loops) {
  step::Map map{.mapping = loops.mapping, .threads = loops.threads};
  if (loops.mapping == Mapping::team && has_items(loops.program)) map.items = loops.items;
  return map;
}

}  // namespace tensir::plan
