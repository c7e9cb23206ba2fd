#include "tune/interpreter_work.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace tensir::tune {
namespace {

// The interpreter's pace, roughly, and how many items all the trials run together.
constexpr double term_seconds = 10e-9;
constexpr double entry_seconds = 200e-9;
constexpr double trial_items = 120;
constexpr double trials_without_group = 3;
// A short budget is overrun by this much rather than refused.
constexpr double always_allowed_seconds = 10;

class Estimator {
 public:
  Estimator(const ir::Module& module, const ir::Function& function) : module_(module), function_(function) {}

  [[nodiscard]] double seconds(const ir::Region& region) const {
    double total = 0;
    for (const ir::Instruction& instruction : region.instructions) {
      total += std::visit([this](const auto& operation) { return this->seconds(operation); },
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
    std::string summed = update.map.inputs[0].letters;
    for (const char letter : update.map.result.letters) std::erase(summed, letter);
    return entries(update.result) *
           (entry_seconds + term_seconds * extent_of(summed, update.map.inputs[0], update.inputs[0]));
  }
  [[nodiscard]] double seconds(const ir::Apply& apply) const {
    return entries(apply.result) * (entry_seconds + seconds(apply.body));
  }
  [[nodiscard]] double seconds(const ir::ApplyAlongAxis& apply) const {
    return extent_of(apply.map.result.looped, apply.map.result, apply.result) * seconds(apply.body);
  }
  [[nodiscard]] double seconds(const ir::Pack& pack) const { return entries(pack.tiled) * entry_seconds; }
  [[nodiscard]] double seconds(const ir::Unpack& unpack) const {
    return entries(unpack.plain) * entry_seconds;
  }
  [[nodiscard]] double seconds(const ir::For& loop) const {
    return std::max(0.0, static_cast<double>(loop.end) - static_cast<double>(loop.begin)) *
           seconds(loop.body);
  }
  [[nodiscard]] double seconds(const ir::If& branch) const {
    return std::max(seconds(branch.then_region), branch.else_region ? seconds(*branch.else_region) : 0);
  }
  // The instructions that make one value.
  static double seconds(
      const std::variant<ir::Alloca, ir::LifetimeStop, ir::GetWorkItem, ir::Load, ir::Subview, ir::Reshape,
                         ir::Permute, ir::Barrier, ir::Scalar>& /*operation*/) {
    return entry_seconds;
  }

  const ir::Module& module_;
  const ir::Function& function_;
};

}  // namespace

void check_interpretable(const ir::Module& module, const ir::Function& function, double budget) {
  const double seconds = Estimator(module, function).seconds(function.body) *
                         (ir::has_group(function) ? trial_items : trials_without_group);
  if (seconds <= std::max(always_allowed_seconds, budget / 2)) return;
  throw ir::Error(fmt::format(
      "@{} is too large to tune in {:g} s: candidates are verified against the interpreter, which would take "
      "about {:.0f} s.\nGive --budget {:.0f} or more, or use `tensir emit` for the default schedule.",
      function.name, budget, seconds, std::ceil(2 * seconds / 10) * 10));
}

}  // namespace tensir::tune
