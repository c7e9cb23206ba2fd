#include "algebra/translate.h"
#include "lower/loops/build_loops.h"
#include "lower/loops/queries.h"
#include "plan/device/planner.h"
#include "plan/device/sketches.h"
#include "plan/random_draws.h"
#include "plan/rewrites.h"

namespace tensir::plan {
namespace {

// Proposes steps blindly; the steps' own checks decide which are legal, and that is what is under test.
class DeviceProposer : RandomDraws {
 public:
  DeviceProposer(DeviceSketch& sketch, std::uint64_t seed) : RandomDraws(seed), sketch_(sketch) {}

  void run(std::optional<Mapping> mapping) {
    step::Map map{.threads = any<int>({1, 2, 3, 8, 32, 64, 128})};
    map.mapping = mapping ? *mapping : (one_in(3) ? Mapping::thread : Mapping::team);
    if (map.mapping == Mapping::team && has_items(sketch_.program())) map.items = 1 + below(5);
    if (map.mapping == Mapping::team && one_in(4)) map.scratch_bytes = 8 << below(8);
    sketch_.add(map);
    if (one_in(2)) propose(step::Spread{2 << below(5)});
    const std::size_t rounds = std::min<std::size_t>(sketch_.nests().size(), 12);
    for (std::size_t i = 0; i < 2 * rounds; ++i) change_structure();
    for (std::size_t i = 0; i < 3 * rounds; ++i) change_loops();
    if (one_in(2)) sketch_.add(step::Overlap{});
  }

 private:
  void propose(const DeviceStep& step) { sketch_.add_if_legal(step); }

  void change_structure() {
    const Nest nest = any(sketch_.nests());
    const std::string other = any(sketch_.nests()).name;
    const std::string buffer = any(sketch_.program().buffers).name;
    switch (below(8)) {
      case 0:
        return propose(
            step::Reorder{nest.name, one_in(2) ? step::Reorder::before : step::Reorder::after, other});
      case 1:
        return propose(step::Store{buffer, step::Store::dense});
      case 2:
        return propose(step::Stage{{buffer}});
      case 3:
        return propose(step::Specialize{nest.name});
      case 4:
        return propose(step::PrefetchOwnItems{{buffer}});
      case 5:
        if (!nest.loops.empty()) propose(step::Share{nest.name, nest.loops.back().name, 2 + below(3)});
        return;
      default:
        for (const Nest& later : sketch_.nests()) {
          if (later.result.buffer == nest.result.buffer) propose(step::Accumulate{{nest.name, later.name}});
        }
    }
  }

  void change_loops() {
    const Nest nest = any(sketch_.nests());
    if (nest.loops.empty()) return;
    const std::string loop = any(nest.loops).name;
    const std::string other = any(nest.loops).name;
    const std::int64_t count = 2 + below(3);
    switch (below(9)) {
      case 0:
        return propose(step::Interchange{nest.name, {loop, other}});
      case 1:
        return propose(step::Split{nest.name, loop});
      case 2:
        return propose(step::Cluster{nest.name, loop});
      case 3:
        return propose(step::Unroll{nest.name, loop, count});
      case 4:
        return propose(step::Roll{nest.name, count});
      case 5:
        return propose(step::Factor{nest.name, count});
      default:
        return propose(step::Registers{nest.name, {{loop, count}}});
    }
  }

  DeviceSketch& sketch_;
};

}  // namespace

std::vector<DeviceStep> random_device_steps(const ir::Module& module, const ir::Function& function,
                                            std::uint64_t seed, std::optional<Mapping> mapping) {
  algebra::Program operations = algebra::translate(module, function);
  const std::vector<algebra::Step> rewrites = choose_orders(operations, 1, Chains::regrouped);
  DeviceSketch sketch(DeviceLoops{{build_loops(operations, ItemsRun::side_by_side)}});
  DeviceProposer(sketch, seed).run(mapping);
  return steps_after(rewrites, sketch.steps());
}

}  // namespace tensir::plan
