#include "plan/random_schedule.h"

#include "algebra/translate.h"
#include "lower/analysis/constant_matrices.h"
#include "lower/loops/build_loops.h"
#include "lower/loops/queries.h"
#include "plan/planner.h"
#include "plan/random_draws.h"
#include "plan/rewrites.h"
#include "plan/schedule_builder.h"

namespace tensir::plan {
namespace {

// Proposes steps blindly; the steps' own checks decide which are legal, and that is what is under test.
class Proposer : RandomDraws {
 public:
  Proposer(ScheduleBuilder& builder, std::uint64_t seed) : RandomDraws(seed), builder_(builder) {}

  void run(const std::vector<Library>& libraries) {
    if (builder_.nests().empty()) return;
    const std::size_t rounds = std::min<std::size_t>(builder_.nests().size(), 12);
    // Steps that fit only early go first.
    for (std::size_t i = 0; i < rounds; ++i) change_structure();
    for (const Nest& nest : builder_.nests()) {
      if (one_in(2)) propose(step::Recompute{any(builder_.nests()).name, nest.name});
      if (one_in(2)) propose(step::Specialize{nest.name});
      if (one_in(6))
        propose(step::Share{nest.name, nest.loops.empty() ? "k" : nest.loops.back().name, 2 + below(7)});
    }
    for (const Nest& nest : libraries.empty() ? std::vector<Nest>{} : builder_.nests()) {
      if (!one_in(4)) propose(step::CallLibrary{nest.name, any(libraries)});
    }
    if (one_in(2)) propose(step::VectorizeItems{2 << below(4)});
    for (const Nest& nest : builder_.nests()) {
      if (one_in(4)) continue;
      const std::optional<std::int64_t> lanes = only_if(one_in(3), 2);
      propose(step::Vectorize{nest.name, loop_of(nest), lanes});
    }
    for (const Nest& nest : builder_.nests()) {
      if (!one_in(3)) continue;
      // Such a tile is wide enough to be transposed.
      const std::int64_t size = 2 << below(4);
      propose(step::Registers{nest.name, {{loop_of(nest), size}}});
    }
    for (const Nest& nest : builder_.nests()) {
      const AxisId rows = matrix_rows(builder_.program(), nest);
      if (rows == none || one_in(3)) continue;
      propose(step::Registers{
          nest.name, {{loop_name(nest, rows), one_in(2) ? builder_.program().extents[rows] : 2 + below(8)}}});
      propose(step::Factor{nest.name, 1 + below(8)});
    }
    for (std::size_t i = 0; i < 3 * rounds; ++i) change_loops();
    for (const Nest& nest : builder_.nests()) {
      if (nest.loops.empty() || one_in(2)) continue;
      propose(step::Parallel{nest.name, one_in(2) ? nest.loops[0].name : loop_of(nest)});
    }
    for (std::size_t i = 0; i < 2 * rounds; ++i) share_loops();
    for (std::size_t i = 0; i < rounds; ++i) one_in(2) ? change_loops() : change_structure();
  }

 private:
  static std::optional<std::int64_t> only_if(bool given, std::int64_t value) {
    return given ? std::optional(value) : std::nullopt;
  }
  void propose(const Step& step) { builder_.add_if_legal(step); }
  std::string loop_of(const Nest& nest) { return nest.loops.empty() ? "i" : any(nest.loops).name; }
  std::string any_buffer() { return any(builder_.program().buffers).name; }

  void change_structure() {
    const Nest nest = any(builder_.nests());
    const std::string first = loop_of(nest);
    const std::string second = loop_of(nest);
    const std::string other = any(builder_.nests()).name;
    switch (below(6)) {
      case 0:
        return propose(step::Collapse{nest.name, first, second});
      case 1:
        return propose(
            step::Reorder{nest.name, one_in(2) ? step::Reorder::before : step::Reorder::after, other});
      case 2:
        propose(step::Store{any_buffer(), step::Store::dense});
        if (one_in(2)) propose(step::Copy{nest.name, step::Copy::result});
        return for_each_input(nest, [&](const Access& input) {
          if (one_in(2)) propose(step::Copy{nest.name, builder_.program().buffers[input.buffer].name});
        });
      case 3:
        return propose(step::Prefetch{.groups = {any_buffer()}, .into_l1 = builder_.steps().size() % 2 == 0});
      default:
        for (const Nest& later : builder_.nests()) {
          if (later.result.buffer == nest.result.buffer) propose(step::Accumulate{{nest.name, later.name}});
        }
    }
  }

  void change_loops() {
    const Nest nest = any(builder_.nests());
    if (nest.loops.empty()) return;
    const Loop loop = any(nest.loops);
    const std::string other = loop_of(nest);
    const std::int64_t count = 2 + below(3);
    switch (below(12)) {
      case 0:
      case 1:
        return propose(step::Tile{nest.name, loop.name, loop.step * count});
      case 2:
      case 3:
        return propose(step::Interchange{nest.name, {loop.name, other}});
      case 4:
        return propose(step::Split{nest.name, loop.name});
      case 5:
        return propose(step::Cluster{nest.name, loop.name});
      case 6: {
        const step::Parallel parallel{nest.name, loop.name};
        return propose(
            any<Step>({step::Hoist{nest.name, loop.name}, parallel, parallel,
                       step::Structural{nest.name, loop.name}, step::Lookahead{nest.name, loop.name}}));
      }
      case 7:
        if (builder_.program().extents[loop.axis] <= 8 * loop.step)
          propose(step::Unroll{nest.name, loop.name, only_if(count == 2, 2)});
        return;
      case 8:
        return propose(step::Roll{nest.name, count == 4 ? 8 : count});
      default:
        if (loop.step <= nest.lanes) propose(step::Registers{nest.name, {{loop.name, loop.step * count}}});
    }
  }

  void share_loops() {
    const std::vector<Nest> nests = builder_.nests();
    const Nest consumer = any(nests);
    std::vector<BufferId> inputs{consumer.result.buffer};
    for_each_input(consumer, [&](const Access& input) { inputs.push_back(input.buffer); });
    const BufferId input = any(inputs);
    const std::string loop = one_in(2) && !consumer.loops.empty()
                                 ? (one_in(2) ? consumer.loops.front() : consumer.loops.back()).name
                                 : loop_of(consumer);
    // A loop keeps its marks when it becomes shared.
    const step::Hoist hoist{consumer.name, loop};
    if (one_in(4)) propose(any<Step>({hoist, hoist, step::Lookahead{consumer.name, loop}}));
    if (one_in(4)) {
      return propose(step::Pack{consumer.name, builder_.program().buffers[input].name,
                                one_in(3) ? std::nullopt : std::optional(loop)});
    }
    for (auto producer = nests.rbegin(); producer != nests.rend(); ++producer) {
      if (producer->result.buffer == input || one_in(3))
        propose(step::Fuse{producer->name, consumer.name, loop});
    }
  }

  ScheduleBuilder& builder_;
};

// Blind steps seldom come together as those of a sketch do.
Schedule random_plan(Planner& planner, std::uint64_t seed) {
  RandomDraws random(seed);
  Plan plan{static_cast<int>(random.below(planner.sketches())), {}};
  for (const Knob& knob : planner.knobs(plan.sketch))
    plan.choices.push_back(random.one_in(2) ? 0 : static_cast<int>(random.below(knob.choices)));
  return planner.schedule(plan);
}

}  // namespace

Schedule random_schedule(const ir::Module& module, const ir::Function& function, const Target& target,
                         std::uint64_t seed, const Libraries& libraries) {
  if (seed % 4 == 0) {
    Planner planner(module, function, target, default_items, libraries);
    return random_plan(planner, seed);
  }
  algebra::Program operations = algebra::translate(module, function);
  const std::vector<algebra::Step> rewrites = random_rewrites(operations, seed);
  ScheduleBuilder builder({build_loops(operations), target.vector_bytes});
  Proposer(builder, seed).run(libraries.allowed);
  return {function.name, fingerprint_of(module, function), target.vector_bytes,
          steps_after(rewrites, builder.steps()), nullptr};
}

}  // namespace tensir::plan
