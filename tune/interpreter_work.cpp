#include "tune/interpreter_work.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "interp/contraction_order.h"
#include "ir/parts.h"
#include "runtime/batch.h"
#include "runtime/host.h"

namespace tensir::tune {
namespace {

// The interpreter's seconds, roughly.
struct Pace {
  double term = 0;
  double entry = 0;         // of a result
  double input_entry = 0;   // beyond its terms
  double instruction = 0;   // on tensors
  double apply_bodies = 0;  // 1 if they run for each entry
};
constexpr Pace whole_pace{.term = 10e-9, .entry = 200e-9, .apply_bodies = 1};
// A sample only notes what each instruction reads and writes, and that takes memory too.
constexpr Pace sampling_pace{.entry = 4e-9, .input_entry = 4e-9, .instruction = 4e-6};
constexpr double scalar_seconds = 200e-9;
constexpr double making_a_byte_seconds = 4e-9;

// How many items the trials run together.
constexpr double trial_items = 120;
constexpr double trials_without_group = 3;
constexpr double long_range_items = 40;
constexpr double sampled_call_bytes = 64 << 20;
constexpr double copies_of_a_sampled_call = 14;
// A short budget is overrun by this much rather than refused.
constexpr double always_allowed_seconds = 10;

class Estimator {
 public:
  Estimator(const ir::Module& module, const ir::Function& function, Pace pace)
      : module_(module), function_(function), pace_(pace) {}

  [[nodiscard]] double seconds(const ir::Region& region) const {
    double total = 0;
    for (const ir::Instruction& instruction : region.instructions) {
      total += std::visit(
          [&](const auto& operation) {
            if constexpr (requires { this->seconds(operation); }) {
              return this->seconds(operation);
            } else {
              return seconds_of_parts(ir::parts_of(instruction));
            }
          },
          instruction.operation);
    }
    return total;
  }

 private:
  [[nodiscard]] const ir::MemrefType& type_of(const ir::Operand& operand) const {
    if (const auto* constant = std::get_if<ir::ConstantId>(&operand.source)) {
      return ir::constant_of(module_, *constant).type;
    }
    return std::get<ir::MemrefType>(ir::value_of(function_, std::get<ir::ValueId>(operand.source)).type);
  }

  [[nodiscard]] double entries(const ir::Operand& operand) const {
    return static_cast<double>(ir::entry_count(type_of(operand)));
  }

  [[nodiscard]] double without_terms(const ir::Operand& result,
                                     const std::vector<ir::Operand>& inputs) const {
    double total = pace_.instruction + pace_.entry * entries(result);
    for (const ir::Operand& input : inputs) total += pace_.input_entry * entries(input);
    return total;
  }

  // The product of the extents of the operand's indices that are among `letters`, each taken once.
  [[nodiscard]] double extent_of(std::string letters, const ir::Indices& indices,
                                 const ir::Operand& operand) const {
    double product = 1;
    for (std::size_t mode = 0; mode < indices.letters.size(); ++mode) {
      if (std::erase(letters, indices.letters[mode]) > 0)
        product *= static_cast<double>(type_of(operand).extents[mode]);
    }
    return product;
  }

  [[nodiscard]] double seconds(const ir::LinearUpdate& update) const {
    return without_terms(update.result, update.inputs) +
           pace_.term * interp::contraction_order(update).products();
  }
  [[nodiscard]] double seconds(const ir::Apply& apply) const {
    return without_terms(apply.results[0], apply.inputs) +
           pace_.apply_bodies * entries(apply.results[0]) * seconds(apply.body);
  }
  [[nodiscard]] double seconds(const ir::Repeat& repeat) const {
    constexpr std::int64_t usual_passes = 10;
    const std::int64_t passes = repeat.until ? std::min(repeat.passes, usual_passes) : repeat.passes;
    return static_cast<double>(passes * 2 * (1 + std::ssize(repeat.starts))) * seconds(repeat.body);
  }
  template <class Folding>
  requires requires(Folding op) { op.input; }
  [[nodiscard]] double seconds(const Folding& op) const {
    return pace_.instruction + pace_.entry * entries(op.input);
  }
  [[nodiscard]] double seconds(const ir::ApplyAlongAxis& apply) const {
    return extent_of(apply.map.result.looped, apply.map.result, apply.result) * seconds(apply.body);
  }
  [[nodiscard]] double seconds(const ir::For& loop) const {
    return std::max(0.0, static_cast<double>(loop.end) - static_cast<double>(loop.begin)) *
           seconds(loop.body);
  }
  [[nodiscard]] double seconds(const ir::If& branch) const {
    return std::max(seconds(branch.then_region), branch.else_region ? seconds(*branch.else_region) : 0);
  }
  // Of any other instruction: one pass over what it writes, or one value.
  [[nodiscard]] double seconds_of_parts(const ir::Parts<true>& parts) const {
    double total = 0;
    for (const auto& use : parts.operands) {
      if (use.effect == ir::Effect::writes) total += without_terms(*use.operand, {*use.operand});
    }
    for (const ir::Region* region : parts.regions) total += seconds(*region);
    return std::max(total, scalar_seconds);
  }

  const ir::Module& module_;
  const ir::Function& function_;
  Pace pace_;
};

}  // namespace

double interpreting_seconds(const ir::Module& module, const ir::Function& function) {
  return Estimator(module, function, whole_pace).seconds(function.body);
}

interp::TrialOptions affordable_trials(const ir::Module& module, const ir::Function& function,
                                       double budget) {
  const bool has_group = ir::has_group(function);
  const double whole =
      interpreting_seconds(module, function) * (has_group ? trial_items : trials_without_group);
  if (whole <= std::max(3.0, budget / 4)) return {};

  const double allowed = std::max(always_allowed_seconds, budget / 2);
  interp::TrialOptions options{.sampling = interp::SampleEffort{std::max(0.5, budget / 30), allowed}};
  const runtime::Signature signature = runtime::signature_of(function);
  const double item_bytes = runtime::batch_bytes(signature, 1) - runtime::batch_bytes(signature, 0);
  if (item_bytes * long_range_items > sampled_call_bytes)
    options.count = std::max<std::int64_t>(2, static_cast<std::int64_t>(sampled_call_bytes / item_bytes));
  const double items =
      !has_group ? 1 : (options.count > 0 ? static_cast<double>(options.count + 2) : long_range_items);
  const double bytes = runtime::batch_bytes(signature, static_cast<std::int64_t>(items));
  const double sampled =
      trials_without_group * (Estimator(module, function, sampling_pace).seconds(function.body) * items +
                              making_a_byte_seconds * bytes + options.sampling->seconds);
  const double seconds = std::min(whole, sampled);
  if (seconds > allowed) {
    throw ir::Error(fmt::format(
        "@{} is too large to tune in {:g} s: making the data and the results that candidates are verified by "
        "would take about {:.0f} s.\nGive --budget {:.0f} or more, or use `tensir emit` for the default "
        "schedule.",
        function.name, budget, seconds, std::ceil(3 * seconds / 10) * 10));
  }
  if (whole <= sampled) return {};
  if (copies_of_a_sampled_call * bytes > 0.75 * static_cast<double>(runtime::physical_memory_bytes())) {
    throw ir::Error(fmt::format("@{} is too large to tune here: verifying it would take {:.0f} GiB of memory",
                                function.name, std::ldexp(copies_of_a_sampled_call * bytes, -30)));
  }
  return options;
}

}  // namespace tensir::tune
