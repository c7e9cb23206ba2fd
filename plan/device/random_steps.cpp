#include <fmt/format.h>

#include <random>

#include "lower/loops/build_loops.h"
#include "lower/loops/queries.h"
#include "plan/device/planner.h"
#include "plan/device/sketches.h"

namespace tensir::plan {
namespace {

// Proposes steps blindly; the steps' own checks decide which are legal, and that is what is under test.
class DeviceProposer {
 public:
  DeviceProposer(DeviceSketch& draft, std::uint64_t seed) : draft_(draft), random_(seed) {}

  void run(std::optional<Mapping> mapping) {
    const int threads = any<int>({1, 2, 3, 8, 32, 64, 128});
    if (mapping ? *mapping == Mapping::thread : below(3) == 0) {
      draft_.add(fmt::format("map thread threads {}", threads));
    } else {
      const std::string items = has_items(draft_.loops.program) ? fmt::format("items {}", 1 + below(5)) : "";
      const std::string scratch = below(4) == 0 ? fmt::format("scratch {}", 8 << below(8)) : "";
      draft_.add(fmt::format("map team {} threads {} {}", items, threads, scratch));
    }
    if (below(2) == 0) draft_.add(fmt::format("spread {}", 2 << below(5)));
    const std::size_t rounds = std::min<std::size_t>(nests().size(), 12);
    for (std::size_t i = 0; i < 2 * rounds; ++i) change_structure();
    for (std::size_t i = 0; i < 3 * rounds; ++i) change_loops();
    if (below(2) == 0) draft_.add("overlap");
  }

 private:
  // The standard's distributions differ between libraries, and a seed must mean the same everywhere.
  std::size_t below(std::size_t count) { return random_() % count; }
  template <class T>
  T any(const std::vector<T>& values) {
    return values[below(values.size())];
  }
  [[nodiscard]] std::vector<Nest> nests() const {
    std::vector<Nest> all;
    for_each_nest(draft_.loops.program.body, [&](const Nest& nest) { all.push_back(nest); });
    return all;
  }

  void change_structure() {
    const Nest nest = any(nests());
    const std::string other = any(nests()).name;
    const std::string buffer = any(draft_.loops.program.buffers).name;
    switch (below(8)) {
      case 0:
        draft_.add(fmt::format("reorder {} {} {}", nest.name, below(2) == 0 ? "before" : "after", other));
        break;
      case 1:
        draft_.add("store " + buffer + " dense");
        break;
      case 2:
        draft_.add("stage " + buffer);
        break;
      case 3:
        draft_.add("specialize " + nest.name);
        break;
      case 4:
        draft_.add("prefetch " + buffer);
        break;
      case 5:
        if (!nest.loops.empty())
          draft_.add(fmt::format("share {} {} {}", nest.name, nest.loops.back().name, 2 + below(3)));
        break;
      default:
        for (const Nest& later : nests()) {
          if (later.result.buffer == nest.result.buffer)
            draft_.add("accumulate " + nest.name + " " + later.name);
        }
    }
  }

  void change_loops() {
    const Nest nest = any(nests());
    if (nest.loops.empty()) return;
    const std::string loop = nest.name + " " + any(nest.loops).name;
    const std::string other = any(nest.loops).name;
    const std::size_t count = 2 + below(3);
    switch (below(8)) {
      case 0:
        draft_.add("interchange " + loop + " " + other);
        break;
      case 1:
        draft_.add("split " + loop);
        break;
      case 2:
        draft_.add("cluster " + loop);
        break;
      case 3:
        draft_.add(fmt::format("unroll {} {}", loop, count));
        break;
      case 4:
        draft_.add(fmt::format("roll {} {}", nest.name, count));
        break;
      default:
        draft_.add(fmt::format("registers {}={}", loop, count));
    }
  }

  DeviceSketch& draft_;
  std::mt19937_64 random_;
};

}  // namespace

std::vector<Step> random_device_steps(const ir::Module& module, const ir::Function& function,
                                      std::uint64_t seed, std::optional<Mapping> mapping) {
  DeviceSketch draft{{build_loops(module, function)}};
  DeviceProposer(draft, seed).run(mapping);
  return draft.steps;
}

}  // namespace tensir::plan
