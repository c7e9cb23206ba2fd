// A part of a schedule in the making, beside the loops that it gives.
#pragma once

#include "lower/loops/queries.h"
#include "lower/schedule.h"
#include "lower/steps/site.h"
#include "lower/steps/steps.h"
#include "plan/namespace.h"

namespace tensir::plan {

[[noreturn]] void report_illegal_plan(const Program& program, const std::string& step,
                                      const std::string& reason);

// It holds only legal steps.
template <class Loops, class AnyStep>
class ScheduleBuilderFor {
 public:
  explicit ScheduleBuilderFor(Loops plain) : loops_(std::move(plain)) {}

  [[nodiscard]] bool allows(const AnyStep& step) const { return !why_illegal(loops_, step); }
  // For a step that the planner knows to be legal. Throws an ir::Error if it is wrong about that.
  void add(const AnyStep& step) {
    if (const auto reason = why_illegal(loops_, step)) report_illegal_plan(program(), to_text(step), *reason);
    append(step);
  }
  template <class Steps>
  void add_all(const Steps& steps) {
    for (const auto& step : steps) add(step);
  }
  // For a step that is worth having wherever it is legal.
  bool add_if_legal(const AnyStep& step) {
    if (!allows(step)) return false;
    append(step);
    return true;
  }

  [[nodiscard]] const Loops& loops() const { return loops_; }
  [[nodiscard]] const Program& program() const { return loops_.program; }
  [[nodiscard]] int vector_bytes() const { return loops_.vector_bytes; }
  [[nodiscard]] const std::vector<AnyStep>& steps() const { return steps_; }
  // Copies, which stay valid while steps are added; but `collapse` changes the accesses of other nests too.
  [[nodiscard]] Nest nest(const std::string& name) const { return find_nest(loops_, name).nest(); }
  [[nodiscard]] std::vector<Nest> nests() const {
    std::vector<Nest> all;
    for_each_nest(program().body, [&](const Nest& nest) { all.push_back(nest); });
    return all;
  }

 private:
  void append(const AnyStep& step) {
    apply_step(loops_, step);
    steps_.push_back(step);
  }

  Loops loops_;
  std::vector<AnyStep> steps_;
};

using ScheduleBuilder = ScheduleBuilderFor<ScheduledLoops, Step>;

// The name of the nest's innermost loop over the axis.
const std::string& loop_name(const Nest& nest, AxisId axis);

}  // namespace tensir::plan
