#include "plan/planner.h"

#include <cmath>

#include "algebra/translate.h"
#include "lower/loops/build_loops.h"
#include "lower/loops/queries.h"
#include "lower/lower.h"
#include "plan/chains.h"
#include "plan/fusion.h"
#include "plan/library_calls.h"
#include "plan/prediction.h"
#include "plan/prefetching.h"
#include "plan/rank_tilings.h"
#include "plan/rewrites.h"
#include "plan/sketch_rules.h"
#include "plan/vectorizations.h"

namespace tensir::plan {
namespace {

// The knobs that every sketch has, before one for each set of similar nests.
enum SharedKnob : std::uint8_t { prefetch_knob, fuse_knob, shared_knobs };

}  // namespace

struct Planner::State {
  struct Sketch {
    ScheduleBuilder builder;
    std::optional<RankedTilings> priced{};
    Fusion fusion{};
    std::vector<algebra::Step> rewrites{};
    std::optional<double> cycles{};  // of a call
    bool is_sliced = false;          // around any products
  };
  // One way to compute the function.
  struct Formulation {
    std::vector<algebra::Step> rewrites;
    ScheduleBuilder plain;
  };

  Schedule empty;
  Target target;
  std::int64_t items;
  std::int64_t item_bytes;
  std::vector<Sketch> sketches{};
  std::optional<Formulation> unexplored{};  // until the sketches beyond a library's default are asked for
  std::optional<Formulation> stacked{};
  std::optional<Formulation> as_written{};
  std::vector<Library> other_libraries{};
  mutable KnownPrices known_prices{};
  mutable std::map<std::int64_t, double> cycles_by_block{};  // the least of a call, for each size of block

  [[nodiscard]] std::int64_t items_in(std::int64_t bytes) const {
    return ceil_div(bytes, std::max<std::int64_t>(item_bytes, 1));
  }
  // Whether the call that is planned for comes mostly from beyond L2.
  [[nodiscard]] bool streams() const { return items >= items_in(std::int64_t{4} * target.l2_bytes); }

  // Every choice prefetches in long calls, since a kernel that is tuned on a few items is later run on
  // millions.
  void prefetch(ScheduleBuilder& builder, Fetch choice, double cycles_of_block) const {
    // A large item would push itself out of L2, and its nests look ahead by themselves.
    if (item_bytes > target.l2_bytes / 2) return;
    // Even a short call may be a part of a large batch. A needless prefetch costs a few percent, and a
    // missing one half of the speed.
    const std::int64_t from =
        choice == Fetch::usual && !streams() ? std::max(items + 1, items_in(target.l2_bytes / 4)) : 1;
    const BlockNeeds block{item_bytes * block_items(builder.program()), cycles_of_block,
                           has_nodes(builder.program())};
    if (choice == Fetch::usual && !block.has_nodes && has_scalar_items(builder.program()))
      return add_array_prefetches(builder, from);
    add_prefetches(builder, choice == Fetch::usual ? usual_fetch(block, items, target) : choice, from);
  }

  const RankedTilings& priced(Sketch& sketch) const {
    if (!sketch.priced)
      sketch.priced = rank_tilings(sketch.builder, target, sketch.fusion.untiled, known_prices);
    return *sketch.priced;
  }

  // With each knob's choice, which is 0 where none is given; but without prefetches.
  ScheduleBuilder tiled(Sketch& sketch, const std::vector<int>& choices) const {
    const auto choice = [&](std::size_t knob) { return knob < choices.size() ? choices[knob] : 0; };
    ScheduleBuilder builder = sketch.builder;
    std::size_t knob = shared_knobs;
    for (const SimilarNests& similar : priced(sketch).sets) {
      const int chosen = choice(knob++);
      for (const SimilarNests::Member& member : similar.members) {
        const Tiling& tiling = chosen == 0 ? member.best : similar.alternatives.at(chosen - 1);
        builder.add_all(steps_for(tiling, member.nest));
      }
    }
    for (const Step& step : sketch.fusion.steps) builder.add_if_legal(step);
    if (choice(fuse_knob) == 1) fuse_producers(builder);
    if (choice(fuse_knob) == 2) fuse_epilogues(builder);
    return builder;
  }

  double cycles_of_call(Sketch& sketch) const {
    if (!sketch.cycles) {
      const Prediction prediction = predict(tiled(sketch, {}).program(), target, items);
      // Slices run about 2% slower than predicted, and take longer to compile.
      constexpr double doubt = 1.03;
      sketch.cycles = prediction.events.cycles() * prediction.penalty * (sketch.is_sliced ? doubt : 1);
    }
    return *sketch.cycles;
  }

  [[nodiscard]] std::vector<Sketch> ways_to_vectorize(const ScheduleBuilder& plain,
                                                      std::optional<LongRuns> accumulating) const {
    std::vector<Sketch> ways;
    for (ScheduleBuilder& builder : vectorizations(plain, accumulating, target, items))
      ways.push_back({std::move(builder)});
    return ways;
  }

  // Only the cheapest way is worth the time that it takes to try slices of any products.
  std::vector<Sketch> fused_ways(const Sketch& unfused, bool is_cheapest) const {
    std::vector<Sketch> ways;
    const auto add = [&](const ScheduleBuilder& start, const auto& plan) {
      Sketch way{start};
      way.fusion = plan(way.builder);
      const auto is_same = [&](const Sketch& other) {
        return other.fusion.steps == way.fusion.steps && other.builder.steps() == way.builder.steps();
      };
      if (way.fusion.steps.empty() || std::ranges::any_of(ways, is_same)) return;
      ways.push_back(std::move(way));
    };
    const auto add_slices = [&](const ScheduleBuilder& start, Slices slices) {
      add(start, [&](ScheduleBuilder& builder) { return plan_fusion(builder, target, slices); });
    };
    add_slices(unfused.builder, Slices::none_at_all);
    add_slices(unfused.builder, Slices::around_entrywise);
    add_slices(unfused.builder, Slices::of_points);
    for (const std::int64_t fibres : {1, 3})
      add(unfused.builder, [&](ScheduleBuilder& builder) { return plan_chains(builder, target, fibres); });
    if (!is_cheapest) return ways;
    const std::size_t unsliced = ways.size();
    add_slices(unfused.builder, Slices::thin);
    add_slices(unfused.builder, Slices::thick);
    if (ScheduleBuilder recomputing = unfused.builder; recompute_entrywise(recomputing)) {
      add_slices(recomputing, Slices::none_at_all);
      add_slices(recomputing, Slices::thin);
    }
    for (Sketch& way : std::span(ways).subspan(unsliced)) way.is_sliced = true;
    return ways;
  }

  void rank(std::vector<Sketch>& ways) const {
    for (Sketch& way : ways) cycles_of_call(way);
    std::ranges::stable_sort(ways, {}, [](const Sketch& way) { return way.cycles.value(); });
  }

  // Pricing a long function takes about a second for each way. So once a size of block has come out far
  // behind, further ways with that size are left to the tuner.
  std::vector<Sketch> take_out_slow_blocks(std::vector<Sketch>& ways) const {
    constexpr std::size_t nests_of_short_function = 16;
    constexpr double far_behind = 1.2;
    std::vector<Sketch> slow;
    if (ways[0].builder.nests().size() <= nests_of_short_function) return slow;
    for (Sketch& way : std::exchange(ways, {})) {
      const std::int64_t block = block_items(way.builder.program());
      const auto is_far_ahead = [&](const auto& other) {
        return far_behind * other.second < cycles_by_block.at(block);
      };
      if (!ways.empty() && cycles_by_block.contains(block) &&
          std::ranges::any_of(cycles_by_block, is_far_ahead)) {
        slow.push_back(std::move(way));
        continue;
      }
      double& least = cycles_by_block.try_emplace(block, INFINITY).first->second;
      least = std::min(least, cycles_of_call(ways.emplace_back(std::move(way))));
    }
    return slow;
  }

  static std::vector<Sketch> after(const std::vector<algebra::Step>& rewrites, std::vector<Sketch> found) {
    for (Sketch& sketch : found) sketch.rewrites = rewrites;
    return found;
  }

  std::vector<Sketch> ranked_sketches(const Formulation& formulation) const {
    ScheduleBuilder builder = formulation.plain;
    std::vector<Sketch> found;
    store_full_constants_dense(builder);
    convert_reused_factors(builder);
    std::vector<Sketch> ways = ways_to_vectorize(builder, LongRuns::whole);
    for (Sketch& way : ways_to_vectorize(builder, LongRuns::cut)) {
      const auto is_same = [&](const Sketch& other) { return other.builder.steps() == way.builder.steps(); };
      if (std::ranges::none_of(ways, is_same)) ways.push_back(std::move(way));
    }
    ScheduleBuilder dense = builder;
    store_large_constants_dense(dense);
    if (dense.steps().size() > builder.steps().size())
      std::ranges::move(ways_to_vectorize(dense, LongRuns::whole), std::back_inserter(ways));
    std::vector<Sketch> unpriced = take_out_slow_blocks(ways);
    rank(ways);
    constexpr double hopeless = 1.4;
    for (Sketch& way : ways) {
      if (cycles_of_call(way) < hopeless * cycles_of_call(ways[0]))
        std::ranges::move(fused_ways(way, &way == ways.data()), std::back_inserter(found));
    }
    found.insert(found.begin(), std::make_move_iterator(ways.begin()), std::make_move_iterator(ways.end()));
    rank(found);
    // A search opens with the first few, and should learn from them whether fusion pays.
    const auto differs = [&](const Sketch& way) {
      return way.fusion.steps.empty() != found[0].fusion.steps.empty();
    };
    if (const auto other = std::ranges::find_if(found, differs); other != found.end())
      std::rotate(found.begin() + 1, other, other + 1);
    std::ranges::move(unpriced, std::back_inserter(found));
    // Without accumulating, fewer temporaries are alive at once. That seldom pays, so these are priced on
    // demand.
    const auto accumulates = [](const Step& step) {
      return std::holds_alternative<step::Accumulate>(step.kind);
    };
    if (std::ranges::any_of(found[0].builder.steps(), accumulates))
      std::ranges::move(ways_to_vectorize(builder, std::nullopt), std::back_inserter(found));
    return after(formulation.rewrites, std::move(found));
  }

  static std::vector<Sketch> sketches_with_calls(const Formulation& formulation, Library library) {
    std::vector<Sketch> found;
    for (ScheduleBuilder& builder : schedules_with_calls(formulation.plain, library))
      found.push_back({std::move(builder)});
    return after(formulation.rewrites, std::move(found));
  }

  void formulate(const algebra::Program& written) {
    const auto formulation = [&](std::vector<algebra::Step> rewrites, const algebra::Program& program) {
      return Formulation{std::move(rewrites), ScheduleBuilder({build_loops(program), target.vector_bytes})};
    };
    algebra::Program program = written;
    std::vector<algebra::Step> rewrites = choose_orders(program, items, Chains::regrouped);
    std::ranges::move(choose_compressions(program), std::back_inserter(rewrites));
    unexplored = formulation(rewrites, program);
    if (const std::vector<algebra::Step> stacks = choose_stacks(program); !stacks.empty()) {
      rewrites.insert(rewrites.end(), stacks.begin(), stacks.end());
      stacked = formulation(rewrites, program);
    }
    const auto regroups = [](const algebra::Step& step) {
      return std::holds_alternative<algebra::Inline>(step);
    };
    if (std::ranges::none_of(rewrites, regroups)) return;
    program = written;
    rewrites = choose_orders(program, items, Chains::as_written);
    std::ranges::move(choose_compressions(program), std::back_inserter(rewrites));
    as_written = formulation(rewrites, program);
  }

  // Those of the cheaper formulation first. The writer's grouping is left to the tuner, and priced on demand.
  std::vector<Sketch> sketches_without_calls(const Formulation& ordered) const {
    std::vector<Sketch> found = ranked_sketches(ordered);
    if (stacked) {
      std::vector<Sketch> others = ranked_sketches(*stacked);
      if (factors(others[0]) && cycles_of_call(others[0]) < cycles_of_call(found[0]))
        std::swap(found, others);
      found.insert(found.begin() + 1, std::move(others[0]));
    }
    if (as_written) {
      std::ranges::move(after(as_written->rewrites, ways_to_vectorize(as_written->plain, LongRuns::whole)),
                        std::back_inserter(found));
    }
    return found;
  }

  bool factors(Sketch& sketch) const {
    return std::ranges::any_of(priced(sketch).sets, [](const SimilarNests& similar) {
      return std::ranges::any_of(similar.members, [](const auto& member) {
        return member.best.factored_sums > 0 || member.nest.factored_sums > 0;
      });
    });
  }

  void start(const algebra::Program& written, const Libraries& libraries) {
    formulate(written);
    other_libraries = libraries.allowed;
    if (libraries.first_by_default) {
      sketches = sketches_with_calls(*unexplored, other_libraries.front());
      other_libraries.erase(other_libraries.begin());
    }
    if (sketches.empty()) explore();
  }

  // The cost model knows little of the libraries, so their sketches and those without take turns.
  void explore() {
    if (!unexplored) return;
    const Formulation plain = std::move(*unexplored);
    unexplored.reset();
    std::vector<std::vector<Sketch>> kinds;
    kinds.push_back(std::exchange(sketches, {}));
    kinds.push_back(sketches_without_calls(plain));
    // Beside generated code, a library has its best chance with the largest products alone.
    for (const Library library : other_libraries)
      std::ranges::reverse(kinds.emplace_back(sketches_with_calls(plain, library)));
    std::size_t turns = 0;
    for (const std::vector<Sketch>& kind : kinds) turns = std::max(turns, kind.size());
    for (std::size_t turn = 0; turn < turns; ++turn) {
      for (std::vector<Sketch>& kind : kinds) {
        if (turn < kind.size()) sketches.push_back(std::move(kind[turn]));
      }
    }
  }

  Sketch& sketch_at(int position) {
    if (position >= std::ssize(sketches)) explore();
    return sketches.at(position);
  }
};

Planner::Planner(const ir::Module& module, const ir::Function& function, const Target& target,
                 std::int64_t items, const Libraries& libraries) {
  // Not within the braces, since GCC 12 destroys a nested aggregate twice if a later initializer throws.
  const std::int64_t item_bytes = compulsory_bytes(module, function);
  const Schedule empty{function.name, fingerprint_of(module, function), target.vector_bytes, {}, nullptr};
  state_ = std::make_unique<State>(State{empty, target, items, item_bytes});
  state_->start(algebra::translate(module, function), libraries);
}

Planner::~Planner() = default;

int Planner::sketches() {
  state_->explore();
  return static_cast<int>(state_->sketches.size());
}

std::vector<Knob> Planner::knobs(int sketch) {
  const RankedTilings& priced = state_->priced(state_->sketch_at(sketch));
  std::vector<Knob> knobs{{"prefetch", static_cast<int>(Fetch::count), state_->streams() ? 0.9 : 0.2},
                          {"fuse", 3, 0.2}};
  for (const SimilarNests& similar : priced.sets) {
    knobs.push_back({similar.members[0].nest.name, 1 + static_cast<int>(similar.alternatives.size()),
                     similar.cycles / std::max(priced.cycles, 1.0)});
  }
  return knobs;
}

Schedule Planner::schedule(const Plan& plan) {
  State::Sketch& sketch = state_->sketch_at(plan.sketch);
  ScheduleBuilder builder = state_->tiled(sketch, plan.choices);
  state_->prefetch(builder, static_cast<Fetch>(plan.choices.empty() ? 0 : plan.choices[prefetch_knob]),
                   state_->priced(sketch).cycles);
  Schedule schedule = state_->empty;
  schedule.steps = steps_after(sketch.rewrites, builder.steps());
  return schedule;
}

Schedule default_schedule(const ir::Module& module, const ir::Function& function, const Target& target,
                          std::int64_t items, const Libraries& libraries) {
  return Planner(module, function, target, items, libraries).schedule({});
}

}  // namespace tensir::plan
