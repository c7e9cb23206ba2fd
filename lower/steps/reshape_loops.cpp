// The steps that change the loops of one nest.
#include "lower/steps/request.h"

namespace tensir::lower {
namespace {

// For steps that give the nest new axes, which no other nest or layout may depend on.
Loop& only_loop(const Program& program, const Site& site, const std::string& name) {
  site.require_unshared();
  Nest& nest = site.nest();
  Loop& loop = site.loop(name);
  if (loop.axis == program.item_axis) refuse("the loop over items has a fixed extent");
  for_each_access(nest, [&](const Access& access) {
    if (program.buffers[access.buffer].packed)
      refuse("{} uses a packed copy; put this step before 'pack'", nest.name);
  });
  return loop;
}

}  // namespace

void tile(Request& request) {
  const Site site = request.nest();
  const std::size_t position = site.own_loop(request.word());
  const Loop inner = site.nest().loops[position];
  const std::int64_t size = request.number();
  if (size <= inner.step) refuse("{} already goes by {}; a tile must be larger", inner.name, inner.step);
  const Loop outer{unused_loop_name(site, fmt::format("{}{}", inner.name, size)), inner.axis, size};
  site.nest().loops.insert(site.nest().loops.begin() + static_cast<std::ptrdiff_t>(position), outer);
}

void interchange(Request& request) {
  const Site site = request.nest();
  const std::vector<Loop> before = site.nest().loops;
  std::vector<std::size_t> wanted;
  while (!request.at_end() || wanted.size() < 2) {
    const std::size_t position = site.own_loop(request.word());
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

void registers(Request& request) {
  const Site site = request.nest();
  Nest& nest = site.nest();
  do {
    const std::string& word = request.word();
    const std::size_t equals = word.find('=');
    if (equals == std::string::npos) request.misspelt();
    const std::string name = word.substr(0, equals);
    Loop& loop = nest.loops[site.own_loop(name)];
    if (!contains(nest.tile_order, loop.axis))
      refuse("{} is summed over, so it is no part of the result", name);
    if (&*std::find_if(nest.loops.rbegin(), nest.loops.rend(),
                       [&](const Loop& l) { return l.axis == loop.axis; }) != &loop) {
      refuse("{} runs over tiles; name the loop inside it", name);
    }
    loop.step = request.number_from(std::string_view(word).substr(equals + 1));
    std::erase(nest.tile_order, loop.axis);
    nest.tile_order.push_back(loop.axis);
  } while (!request.at_end());
}

void split(Request& request) {
  Program& program = request.program;
  const Site site = request.nest();
  const Loop loop = only_loop(program, site, request.word());
  if (is_reduction(program, site.nest(), loop.axis))
    refuse("{} is summed over; only the result can be split", loop.name);
  const std::int64_t extent = program.extents[loop.axis];
  const std::int64_t full = extent / loop.step * loop.step;
  if (full == 0 || full == extent) {
    refuse("tiles of {} in {} leave no {} tile", loop.step, extent, full == 0 ? "full" : "partial");
  }
  Nest rest = site.nest();
  rest.name += "/" + loop.name;
  for_each_nest(program.body, [&](const Nest& other) {
    if (other.name == rest.name) refuse("{} has been split along {} already", site.nest().name, loop.name);
  });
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

void collapse(Request& request) {
  Program& program = request.program;
  const Site site = request.nest();
  Nest& nest = site.nest();
  const Loop slow = only_loop(program, site, request.word());
  const Loop fast = only_loop(program, site, request.word());
  if (slow.axis == fast.axis) refuse("{} and {} run over the same index", slow.name, fast.name);
  for (const Loop& loop : nest.loops) {
    if ((loop.axis == slow.axis || loop.axis == fast.axis) &&
        (loop.step != 1 || loop.axis == nest.clustered)) {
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
    flatten(program, access.buffer);
  });
  for_each_access(nest, [&](Access& access) {
    for (Coordinate& coordinate : access.coordinates) {
      std::erase_if(coordinate.axes, [&](const auto& term) { return term.first == slow.axis; });
    }
  });
  site.loop(fast.name).name = unused_loop_name(site, slow.name + fast.name);
  std::erase_if(nest.loops, [&](const Loop& loop) { return loop.axis == slow.axis; });
  std::erase(nest.tile_order, slow.axis);
  replace_axis(nest, fast.axis, add_axis(program, program.extents[slow.axis] * program.extents[fast.axis]));
}

}  // namespace tensir::lower
