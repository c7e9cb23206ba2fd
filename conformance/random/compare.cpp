#include "conformance/random/compare.h"

#include "algebra/translate.h"
#include "conformance/random/kernel_batch.h"
#include "lower/lower.h"
#include "plan/planner.h"
#include "plan/rewrites.h"

namespace tensir::conformance {
namespace {

struct Prepared {
  ir::Module module;
  interp::Trials trials;
  std::size_t kernel = 0;
  std::size_t integer_kernel = 0;
};

std::size_t add_kernel(KernelBatch& batch, const ir::Module& module, lower::Schedule schedule,
                       const Subject& subject) {
  const ir::Function& function = module.functions.back();
  schedule.fingerprint = lower::fingerprint_of(module, function);
  return batch.add(subject.backend->emit(module, function, schedule, *subject.target, batch.next_symbol()),
                   function, !subject.backend->variants.empty());
}

// The bounds do not cover a regrouping that overflows or underflows where the program's own grouping does
// not.
bool regroups(const Subject& subject, const ir::Module& module, const lower::Schedule& schedule) {
  algebra::Program program = algebra::translate(module, module.functions.back());
  const bool has_device_part = !subject.backend->variants.empty();
  const std::vector<lower::Step> steps =
      plan::steps_after(has_device_part ? plan::choose_orders(program, 1, plan::Chains::regrouped)
                                        : std::vector<algebra::Step>{},
                        schedule.steps);
  const auto regroups_sums = [](const auto& step) {
    return std::holds_alternative<algebra::Inline>(step.kind) ||
           std::holds_alternative<lower::step::Factor>(step.kind);
  };
  return std::ranges::any_of(steps, regroups_sums) ||
         std::ranges::any_of(schedule.device_steps, regroups_sums);
}

void prepare(const Subject& subject, KernelBatch& batch, Prepared& prepared, Comparison& comparison) {
  Comparison::Kind stage = Comparison::Kind::invalid_program;
  try {
    const ir::Module& module = prepared.module = to_module(subject.program);
    stage = Comparison::Kind::not_lowered;
    comparison.schedule = schedule_for(subject, module);
    const bool extreme_values = !regroups(subject, module, comparison.schedule);
    stage = Comparison::Kind::invalid_program;
    prepared.trials =
        interp::make_trials(module, module.functions.back(), subject.program.given,
                            {.seed = subject.seed, .special_values = true, .extreme_values = extreme_values});
    stage = Comparison::Kind::not_lowered;
    prepared.kernel = add_kernel(batch, module, comparison.schedule, subject);
    if (const ir::Module* integers = prepared.trials.integer_module.get()) {
      prepared.integer_kernel = add_kernel(batch, *integers, comparison.schedule, subject);
    }
  } catch (const std::exception& error) {
    comparison.kind = stage;
    comparison.message = error.what();
  }
}

void run_trials(const Prepared& prepared, const KernelBatch& batch, runtime::Worker& worker,
                std::optional<int> variant, Comparison& comparison) {
  for (const interp::Trial& trial : prepared.trials.trials) {
    runtime::Binary binary =
        batch.binary(trial.on_integer_module ? prepared.integer_kernel : prepared.kernel);
    binary.variant = variant;
    const interp::Verdict verdict = run_trial(worker, binary, prepared.module.functions.back(), trial);
    for (const auto& written : trial.expectation.written) comparison.entries += std::ssize(written);
    comparison.undecided += verdict.undecided;
    if (verdict.passed()) continue;
    comparison.kind = Comparison::Kind::differs;
    comparison.message = verdict.message + (trial.on_integer_module ? ", with the constants replaced" : "");
    return;
  }
}

void run_variants(const Subject& subject, const Prepared& prepared, const KernelBatch& batch,
                  runtime::Worker& worker, Comparison& comparison) {
  const std::vector<std::string>& variants = subject.backend->variants;
  if (variants.empty()) run_trials(prepared, batch, worker, {}, comparison);
  for (int n = 0; n < std::ssize(variants); ++n) {
    run_trials(prepared, batch, worker, n, comparison);
    if (comparison.kind == Comparison::Kind::agrees) continue;
    comparison.mapping = variants[n];
    comparison.message.insert(0, "in the mapping " + variants[n] + ", ");
    return;
  }
}

}  // namespace

lower::Schedule schedule_for(const Subject& subject, const ir::Module& module) {
  const ir::Function& function = module.functions.back();
  const lower::Target& target = *subject.target;
  if (subject.scheduling == Subject::Scheduling::by_default)
    return subject.backend->default_schedule(module, function, target, plan::default_items);
  if (subject.scheduling == Subject::Scheduling::at_random) {
    return subject.backend->random_schedule(module, function, target, subject.seed);
  }
  lower::Schedule schedule{function.name, lower::fingerprint_of(module, function), target.vector_bytes};
  schedule.device_steps = subject.device_steps;
  for (const lower::Step& step : subject.steps) {
    schedule.steps.push_back(step);
    try {
      lower::loops_text(module, function, schedule);
    } catch (const ir::Error&) {
      schedule.steps.pop_back();
    }
  }
  return schedule;
}

std::vector<Comparison> compare(std::span<const Subject> subjects, const runtime::Compiler& compiler) {
  KernelBatch batch(compiler);
  std::vector<Prepared> prepared(subjects.size());
  std::vector<Comparison> comparisons(subjects.size());
  for (std::size_t n = 0; n < subjects.size(); ++n) prepare(subjects[n], batch, prepared[n], comparisons[n]);
  batch.compile();
  runtime::Worker worker;
  for (std::size_t n = 0; n < subjects.size(); ++n) {
    try {
      if (comparisons[n].kind == Comparison::Kind::agrees)
        run_variants(subjects[n], prepared[n], batch, worker, comparisons[n]);
    } catch (const runtime::CompileError& error) {
      comparisons[n].kind = Comparison::Kind::not_compiled;
      comparisons[n].message = error.what();
    }
  }
  return comparisons;
}

}  // namespace tensir::conformance
