#include "plan/random_schedule.h"

#include <random>

#include "lower/loops/build_loops.h"
#include "lower/loops/queries.h"
#include "plan/schedule_builder.h"

namespace tensir::plan {
namespace {

// Proposes steps blindly; the steps' own checks decide which are legal, and that is what is under test.
class Proposer {
 public:
  Proposer(ScheduleBuilder& draft, std::uint64_t seed) : draft_(draft), random_(seed) {}

  void run(const std::vector<Library>& libraries) {
    if (draft_.nests().empty()) return;
    const std::size_t rounds = std::min<std::size_t>(draft_.nests().size(), 12);
    // Steps that fit only early go first.
    for (std::size_t i = 0; i < rounds; ++i) change_structure();
    for (const Nest& nest : draft_.nests()) {
      if (below(2) == 0) draft_.add("specialize {}", nest.name);
      if (below(6) == 0)
        draft_.add("share {} {} {}", nest.name, nest.loops.empty() ? "k" : nest.loops.back().name,
                   2 + below(7));
    }
    for (const Nest& nest : libraries.empty() ? std::vector<Nest>{} : draft_.nests()) {
      if (below(4) != 0) draft_.add("library {} {}", nest.name, traits_of(any(libraries)).name);
    }
    if (below(2) == 0) draft_.add("vectorize items {}", 2 << below(4));
    for (const Nest& nest : draft_.nests()) {
      if (below(4) != 0) draft_.add("vectorize {} {} {}", nest.name, loop_of(nest), below(3) == 0 ? "2" : "");
    }
    for (const Nest& nest : draft_.nests()) {
      // Such a tile is wide enough to be transposed.
      if (below(3) == 0) draft_.add("registers {} {}={}", nest.name, loop_of(nest), 2 << below(4));
    }
    for (std::size_t i = 0; i < 3 * rounds; ++i) change_loops();
    for (const Nest& nest : draft_.nests()) {
      if (nest.loops.empty() || below(2) == 0) continue;
      draft_.add("parallel {} {}", nest.name, below(2) == 0 ? nest.loops[0].name : loop_of(nest));
    }
    for (std::size_t i = 0; i < 2 * rounds; ++i) share_loops();
    for (std::size_t i = 0; i < rounds; ++i) below(2) == 0 ? change_loops() : change_structure();
  }

 private:
  // The standard's distributions differ between libraries, and a seed must mean the same everywhere.
  std::size_t below(std::size_t count) { return random_() % count; }
  template <class T>
  T any(const std::vector<T>& values) {
    return values[below(values.size())];
  }
  std::string loop_of(const Nest& nest) { return nest.loops.empty() ? "i" : any(nest.loops).name; }
  std::string any_buffer() { return any(draft_.program().buffers).name; }

  void change_structure() {
    const Nest nest = any(draft_.nests());
    const std::string first = loop_of(nest);
    const std::string second = loop_of(nest);
    const std::string other = any(draft_.nests()).name;
    switch (below(6)) {
      case 0:
        draft_.add("collapse {} {} {}", nest.name, first, second);
        break;
      case 1:
        draft_.add("reorder {} {} {}", nest.name, below(2) == 0 ? "before" : "after", other);
        break;
      case 2:
        draft_.add("store {} dense", any_buffer());
        for_each_input(nest, [&](const Access& input) {
          if (below(2) == 0) draft_.add("copy {} {}", nest.name, draft_.program().buffers[input.buffer].name);
        });
        break;
      case 3:
        draft_.add("prefetch {} {}", any_buffer(), draft_.steps().size() % 2 == 0 ? "into l1" : "");
        break;
      default:
        for (const Nest& later : draft_.nests()) {
          if (later.result.buffer == nest.result.buffer)
            draft_.add("accumulate {} {}", nest.name, later.name);
        }
    }
  }

  void change_loops() {
    const Nest nest = any(draft_.nests());
    if (nest.loops.empty()) return;
    const Loop loop = any(nest.loops);
    const std::string other = loop_of(nest);
    const auto count = static_cast<std::int64_t>(2 + below(3));
    switch (below(12)) {
      case 0:
      case 1:
        draft_.add("tile {} {} {}", nest.name, loop.name, loop.step * count);
        break;
      case 2:
      case 3:
        draft_.add("interchange {} {} {}", nest.name, loop.name, other);
        break;
      case 4:
        draft_.add("split {} {}", nest.name, loop.name);
        break;
      case 5:
        draft_.add("cluster {} {}", nest.name, loop.name);
        break;
      case 6:
        draft_.add("{} {} {}", any<std::string>({"hoist", "parallel", "parallel", "structural", "lookahead"}),
                   nest.name, loop.name);
        break;
      case 7:
        if (draft_.program().extents[loop.axis] <= 8 * loop.step)
          draft_.add("unroll {} {} {}", nest.name, loop.name, count == 2 ? "2" : "");
        break;
      case 8:
        draft_.add("roll {} {}", nest.name, count == 4 ? 8 : count);
        break;
      default:
        if (loop.step <= nest.lanes)
          draft_.add("registers {} {}={}", nest.name, loop.name, loop.step * count);
    }
  }

  void share_loops() {
    const std::vector<Nest> nests = draft_.nests();
    const Nest consumer = any(nests);
    std::vector<BufferId> inputs{consumer.result.buffer};
    for_each_input(consumer, [&](const Access& input) { inputs.push_back(input.buffer); });
    const BufferId input = any(inputs);
    const std::string loop = below(2) == 0 && !consumer.loops.empty()
                                 ? (below(2) == 0 ? consumer.loops.front() : consumer.loops.back()).name
                                 : loop_of(consumer);
    // A loop keeps its marks when it becomes shared.
    if (below(4) == 0)
      draft_.add("{} {} {}", any<std::string>({"hoist", "hoist", "lookahead"}), consumer.name, loop);
    if (below(4) == 0) {
      draft_.add("pack {} {} {}", consumer.name, draft_.program().buffers[input].name,
                 below(3) == 0 ? "" : "at " + loop);
      return;
    }
    for (auto producer = nests.rbegin(); producer != nests.rend(); ++producer) {
      if (producer->result.buffer == input || below(3) == 0)
        draft_.add("fuse {} into {} at {}", producer->name, consumer.name, loop);
    }
  }

  ScheduleBuilder& draft_;
  std::mt19937_64 random_;
};

}  // namespace

Schedule random_schedule(const ir::Module& module, const ir::Function& function, const Target& target,
                         std::uint64_t seed, const Libraries& libraries) {
  ScheduleBuilder draft(build_loops(module, function), target.vector_bytes);
  Proposer(draft, seed).run(libraries.allowed);
  return {function.name, fingerprint_of(module, function), target.vector_bytes, draft.steps(), nullptr};
}

}  // namespace tensir::plan
