// The verbs of a schedule's device part.
#include <array>

#include "lower/device/device_loops.h"
#include "lower/steps/request.h"

namespace tensir::lower {
namespace {

void map_items(DeviceLoops& loops, Request& request) {
  loops.mapping = request.accept("thread") ? Mapping::thread : Mapping::team;
  const bool is_team = loops.mapping == Mapping::team;
  if (is_team) request.expect("team");
  while (!request.at_end()) {
    if (request.accept("threads")) {
      loops.threads = static_cast<int>(request.number());
    } else if (is_team && request.accept("items")) {
      loops.items = request.number();
      if (!has_items(loops.program)) refuse("@{} has no items", loops.program.name);
    } else if (is_team && request.accept("scratch")) {
      loops.scratch_bytes = request.number();
    } else {
      request.misspelt();
    }
  }
  if (loops.threads > gpu::most_threads || loops.items > gpu::most_threads)
    refuse("a team has at most {} threads and as many items", gpu::most_threads);
  if (loops.scratch_bytes > gpu::team_scratch_bytes)
    refuse("a team has at most {} bytes of scratch memory", gpu::team_scratch_bytes);
}

void spread_over_teams(DeviceLoops& loops, Request& request) {
  if (has_items(loops.program))
    refuse("@{} has items, and an item stays within one team", loops.program.name);
  loops.spread_from = request.number();
}

void prefetch_own_items(DeviceLoops& loops, Request& request) {
  do {
    loops.program.prefetches.push_back({request.group(), 0});
  } while (!request.at_end());
}

struct DeviceVerb {
  std::string_view usage;
  void (*apply)(DeviceLoops&, Request&);
  [[nodiscard]] std::string_view name() const { return usage.substr(0, usage.find(' ')); }
};

constexpr std::array<DeviceVerb, 5> device_verbs{{
    {"map thread [threads COUNT], or map team [items COUNT] [threads COUNT] [scratch BYTES]", map_items},
    {"overlap", [](DeviceLoops& /*loops*/, Request& request) { overlap(request); }},
    {"prefetch GROUP...", prefetch_own_items},
    {"spread ENTRIES", spread_over_teams},
    {"stage ARGUMENT...", [](DeviceLoops& /*loops*/, Request& request) { stage(request); }},
}};

// These mean what they mean on the host.
constexpr std::array<std::string_view, 11> host_verbs{"accumulate", "cluster", "interchange", "registers",
                                                      "reorder",    "roll",    "share",       "specialize",
                                                      "split",      "store",   "unroll"};

void require_sums_innermost(const Program& program) {
  for_each_nest(program.body, [&](const Nest& nest) {
    for (std::size_t i = 0; i < first_register_loop(program, nest); ++i) {
      if (is_reduction(program, nest, nest.loops[i].axis))
        refuse("one thread does the whole sum over {}, so it must stay innermost", nest.loops[i].name);
    }
  });
}

}  // namespace

void apply_device_step(DeviceLoops& loops, const Step& step) {
  const std::string& name = step.words.at(0);
  if (const auto* verb = std::ranges::find(device_verbs, name, &DeviceVerb::name);
      verb != device_verbs.end()) {
    Request request(loops.program, step, verb->usage, 0);
    verb->apply(loops, request);
    request.finish();
  } else if (contains(host_verbs, name)) {
    apply_step(loops.program, step, 0);
    if (name == "interchange") require_sums_innermost(loops.program);
  } else {
    std::set<std::string_view> names(host_verbs.begin(), host_verbs.end());
    for (const DeviceVerb& known : device_verbs) names.insert(known.name());
    refuse("there is no step '{}' for a device; there are {}", name, fmt::join(names, ", "));
  }
}

bool try_device_step(DeviceLoops& loops, const Step& step) {
  DeviceLoops copy = loops;
  try {
    apply_device_step(copy, step);
  } catch (const Refusal&) {
    return false;
  }
  loops = std::move(copy);
  return true;
}

}  // namespace tensir::lower
