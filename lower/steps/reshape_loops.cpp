// The steps that change the loops of one nest.
#include "lower/steps/kinds.h"

namespace tensir::lower {
namespace {

// For steps that give the nest new axes, which no other nest or layout may depend on.
const Loop& only_loop(const Program& program, const ConstSite& site, const std::string& name) {
  site.require_unshared();
  const Loop& loop = site.loop(name);
  if (loop.axis == program.item_axis) refuse("the loop over items has a fixed extent");
  if (has_packed_operand(program, site.nest()))
    refuse("{} uses a packed copy; put this step before 'pack'", site.nest().name);
  return loop;
}

std::int64_t extent_of_full_tiles(const Program& program, const Loop& loop) {
  return program.extents[loop.axis] / loop.step * loop.step;
}

std::string name_of_rest(const step::Split& step) { return step.nest + "/" + step.loop; }

}  // namespace

void edit(const ScheduledLoops& /*loops*/, const Site& site, const step::Tile& step) {
  const std::size_t position = site.own_loop(step.loop);
  const Loop inner = site.nest().loops[position];
  if (step.size <= inner.step) refuse("{} already goes by {}; a tile must be larger", inner.name, inner.step);
  const Loop outer{site.unused_loop_name(fmt::format("{}{}", inner.name, step.size)), inner.axis, step.size};
  site.nest().loops.insert(site.nest().loops.begin() + static_cast<std::ptrdiff_t>(position), outer);
}

void edit(const ScheduledLoops& /*loops*/, const Site& site, const step::Interchange& step) {
  const std::vector<Loop> before = site.nest().loops;
  std::vector<std::size_t> wanted;
  for (const std::string& name : step.loops) {
    const std::size_t position = site.own_loop(name);
    if (contains(wanted, position)) refuse("{} is named twice", before[position].name);
    wanted.push_back(position);
  }
  std::vector<std::size_t> places = wanted;
  std::ranges::sort(places);
  std::vector<Loop>& loops = site.nest().loops;
  for (std::size_t i = 0; i < wanted.size(); ++i) loops[places[i]] = before[wanted[i]];
  const auto position_before = [&](const Loop& loop) {
    return std::ranges::find(before, loop.name, &Loop::name);
  };
  for (auto inner = loops.begin(); inner != loops.end(); ++inner) {
    for (auto outer = loops.begin(); outer != inner; ++outer) {
      if (outer->axis == inner->axis && position_before(*outer) > position_before(*inner)) {
        refuse("{} runs within a tile of {}, so it must stay inside it", outer->name, inner->name);
      }
    }
  }
}

void edit(const ScheduledLoops& /*loops*/, const Site& site, const step::Registers& step) {
  Nest& nest = site.nest();
  for (const auto& [name, size] : step.sizes) {
    Loop& loop = nest.loops[site.own_loop(name)];
    if (!contains(nest.tile_order, loop.axis))
      refuse("{} is summed over, so it is no part of the result", name);
    if (&*std::find_if(nest.loops.rbegin(), nest.loops.rend(),
                       [&](const Loop& l) { return l.axis == loop.axis; }) != &loop) {
      refuse("{} runs over tiles; name the loop inside it", name);
    }
    loop.step = size;
    std::erase(nest.tile_order, loop.axis);
    nest.tile_order.push_back(loop.axis);
  }
}

void check(const ScheduledLoops& loops, const step::Split& step) {
  const Program& program = loops.program;
  const ConstSite site = find_loop_nest(loops, step.nest);
  const Loop& loop = only_loop(program, site, step.loop);
  if (is_reduction(program, site.nest(), loop.axis))
    refuse("{} is summed over; only the result can be split", loop.name);
  const std::int64_t extent = program.extents[loop.axis];
  const std::int64_t full = extent_of_full_tiles(program, loop);
  if (full == 0 || full == extent)
    refuse("tiles of {} in {} leave no {} tile", loop.step, extent, full == 0 ? "full" : "partial");
  if (has_nest(program, name_of_rest(step)))
    refuse("{} has been split along {} already", step.nest, loop.name);
}

void apply(ScheduledLoops& loops, const step::Split& step) {
  Program& program = loops.program;
  const Site site = find_nest(loops, step.nest);
  const Loop loop = site.loop(step.loop);
  const std::int64_t extent = program.extents[loop.axis];
  const std::int64_t full = extent_of_full_tiles(program, loop);
  Nest rest = site.nest();
  rest.name = name_of_rest(step);
  for_each_access(rest, [&](Access& access) {
    for (Coordinate& coordinate : access.coordinates) {
      for (const auto& term : coordinate.axes)
        coordinate.offset += term.first == loop.axis ? term.second * full : 0;
    }
  });
  replace_axis(rest, loop.axis, add_axis(program, extent - full));
  replace_axis(site.nest(), loop.axis, add_axis(program, full));
  site.path.back().list->insert(site.path.back().iterator() + 1, make_statement(program, std::move(rest)));
}

void check(const ScheduledLoops& loops, const step::Collapse& step) {
  const Program& program = loops.program;
  const ConstSite site = find_loop_nest(loops, step.nest);
  const Nest& nest = site.nest();
  const Loop& slow = only_loop(program, site, step.slow);
  const Loop& fast = only_loop(program, site, step.fast);
  if (slow.axis == fast.axis) refuse("{} and {} run over the same index", slow.name, fast.name);
  for (const Loop& loop : nest.loops) {
    // A vector loop can go by 1 only while it has one index.
    const bool gains_lanes =
        &loop == &fast && loop.axis == nest.vector_axis && program.extents[slow.axis] > 1;
    if ((loop.axis == slow.axis || loop.axis == fast.axis) &&
        (loop.step != 1 || loop.axis == nest.clustered || gains_lanes)) {
      refuse("{} is tiled, clustered or vectorized; put this step first", loop.name);
    }
  }
  for_each_access(nest, [&](const Access& access) {
    const Buffer& buffer = program.buffers[access.buffer];
    if (!uses(program, access, slow.axis) && !uses(program, access, fast.axis)) return;
    if (buffer.pattern || stride_along(program, access, slow.axis) !=
                              stride_along(program, access, fast.axis) * program.extents[fast.axis]) {
      refuse("in {}, one step of {} is not a whole run of {}", buffer.name, slow.name, fast.name);
    }
  });
}

void apply(ScheduledLoops& loops, const step::Collapse& step) {
  Program& program = loops.program;
  const Site site = find_nest(loops, step.nest);
  Nest& nest = site.nest();
  const Loop slow = site.loop(step.slow);
  const Loop fast = site.loop(step.fast);
  for_each_access(nest, [&](const Access& access) {
    if (uses(program, access, slow.axis) || uses(program, access, fast.axis)) flatten(program, access.buffer);
  });
  for_each_access(nest, [&](Access& access) {
    for (Coordinate& coordinate : access.coordinates) {
      std::erase_if(coordinate.axes, [&](const auto& term) { return term.first == slow.axis; });
    }
  });
  site.loop(fast.name).name = site.unused_loop_name(slow.name + fast.name);
  std::erase_if(nest.loops, [&](const Loop& loop) { return loop.axis == slow.axis; });
  std::erase(nest.tile_order, slow.axis);
  replace_axis(nest, fast.axis, add_axis(program, program.extents[slow.axis] * program.extents[fast.axis]));
}

}  // namespace tensir::lower
