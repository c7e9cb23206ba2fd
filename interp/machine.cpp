#include "interp/machine.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "interp/fault.h"
#include "interp/scalar.h"

namespace tensir::interp {

Machine::Machine(const ir::Module& module, const ir::Function& function, const Options& options,
                 Expectation& expectation, History* history)
    : module_(module),
      function_(function),
      options_(options),
      expectation_(expectation),
      history_(history),
      memory_(module, function, expectation, history),
      taken_(function, options),
      scalars_(function.values.size()),
      views_(function.values.size()) {
  for (std::size_t argument = 0; argument < function.body.parameters.size(); ++argument) {
    const ir::ValueId value = function.body.parameters[argument];
    if (const auto* type = std::get_if<ir::ScalarType>(&type_of(value))) {
      define(value, cell_of(ir::read_scalar(*type, expectation.after.arguments[argument].bytes.data())));
      if (options.record_reads) expectation.read[argument][0] = true;
    } else {
      View& view = views_[static_cast<std::size_t>(value)];
      view = {.number = argument, .type = std::get_if<ir::MemrefType>(&type_of(value))};
      if (view.type != nullptr && view.type->is_open) {
        view.type =
            &made_types_.emplace_back(ir::type_in_memory(*view.type, expectation.after.arguments[argument]));
      }
      if (view.type != nullptr && ir::entry_count(*view.type) > 0)
        view.taken = taken_.take(view, std::nullopt, ir::value_of(function, value).span);
    }
  }
}

void Machine::run_item(std::int64_t item) {
  item_ = item;
  run(function_.body);
  if (std::exchange(is_undecided_, false)) give_up_on_item();
  memory_.finish_item();
}

void Machine::finish_call() {
  memory_.finish_call();
  const std::optional<TakenItems::Overlap> overlap = taken_.find_overlap();
  if (!overlap) return;
  throw ir::Error(module_.source ? *module_.source : ir::Source{}, overlap->place, overlap->message,
                  "fault.alias");
}

void Machine::give_up_on_item() {
  const std::vector<bool> written = ir::written_arguments(function_);
  for (std::size_t argument = 0; argument < written.size(); ++argument) {
    if (options_.record_reads) expectation_.read[argument].assign(expectation_.read[argument].size(), true);
    if (!written[argument]) continue;
    const ir::Type& type = type_of(function_.body.parameters[argument]);
    const auto* group = std::get_if<ir::GroupType>(&type);
    const std::int64_t start = group != nullptr ? start_of_item(argument, item_) : 0;
    const bool interleaved = group != nullptr && group->layout == ir::GroupLayout::interleaved;
    const bool spaced = group != nullptr && group->layout == ir::GroupLayout::distance;
    const std::int64_t step = interleaved ? group->parameter : 1;
    const View& whole = views_[static_cast<std::size_t>(function_.body.parameters[argument])];
    const std::int64_t span =
        spaced ? group->parameter : ir::span(group != nullptr ? group->item : *whole.type);
    const std::int64_t size =
        std::ssize(expectation_.after.arguments[argument].bytes) / ir::size_of(ir::scalar_of(type));
    for (std::int64_t position = start; position < std::min(size, start + step * span); position += step) {
      memory_.give_up_on(argument, position);
    }
  }
}

void Machine::run(const ir::Region& region) {
  for (const ir::Instruction& instruction : region.instructions) run(instruction);
  for (const ir::Instruction& instruction : region.instructions) {
    if (const auto* alloca = std::get_if<ir::Alloca>(&instruction.operation)) memory_.release(alloca->result);
  }
}

void Machine::run(const ir::Instruction& instruction) {
  place_ = instruction.span;
  try {
    std::visit([this](const auto& operation) { execute(operation); }, instruction.operation);
  } catch (const Fault& fault) {
    report(fault, instruction.span, item_);
  }
}

void Machine::report(const Fault& fault, ir::Span place, std::int64_t item) const {
  const std::string message =
      ir::has_group(function_) ? fmt::format("{}, in work item {}", fault.what(), item) : fault.what();
  static const ir::Source no_source;
  throw ir::Error(module_.source ? *module_.source : no_source, place, message, fault.rule());
}

void Machine::write_entries(const View& result, History::Compute compute) {
  if (!is_speculating_) taken_.note_write(result);
  if (history_ != nullptr) {
    return history_->record(
        result, [this, place = place_, item = item_, compute = std::move(compute)](const Integers& indices) {
          try {
            return compute(indices);
          } catch (const Fault& fault) {
            report(fault, place, item);
          }
        });
  }
  const ir::MemrefType& type = *result.type;
  const auto write = [&](const Integers& indices) {
    memory_.write(result, offset_at(indices, type.strides), compute(indices));
  };
  if (type.pattern) {
    for (const ir::Pattern::Entry& entry : type.pattern->entries) write({entry.row, entry.column});
    return;
  }
  Integers indices(type.extents.size());
  do {
    write(indices);
  } while (advance(indices, type.extents));
}

void Machine::count_terms(std::int64_t terms, std::int64_t weight) {
  if (history_ != nullptr) return history_->spend(terms * weight);
  expectation_.terms += terms;
}

void Machine::require_decided() const {
  if (history_ == nullptr) return;
  throw Fault("",
              "on this data the step is too close to call, and the call is too large to follow both ways");
}

Cell Machine::scalar(const ir::Operand& operand, ir::ScalarType type) const {
  const auto* literal = std::get_if<ir::Literal>(&operand.source);
  if (literal == nullptr) return scalars_[static_cast<std::size_t>(std::get<ir::ValueId>(operand.source))];
  Cell cell = cell_of(ir::literal_as(*literal, type));
  cell.is_fixed = true;
  return cell;
}

bool Machine::seeks_nan(const Cell& result) const {
  return options_.find_first_nan && std::isnan(result.value) && !expectation_.first_nan && !is_speculating_;
}

void Machine::execute(const ir::Scalar& scalar) {
  std::array<Cell, 3> operands;
  for (std::size_t n = 0; n < scalar.operands.size(); ++n) {
    operands.at(n) = this->scalar(scalar.operands[n], scalar.type);
  }
  const Cell result = evaluate(scalar, operands, ir::scalar_of(type_of(scalar.result)));
  if (seeks_nan(result) &&
      std::ranges::none_of(operands, [](const Cell& x) { return std::isnan(x.value); })) {
    expectation_.first_nan = {place_, item_};
  }
  define(scalar.result, result);
}

void Machine::execute(const ir::For& loop) {
  for (std::int64_t counter = loop.begin; counter < loop.end; ++counter) {
    Cell cell = integer_cell(counter);
    cell.is_fixed = true;
    define(loop.body.parameters.front(), cell);
    run(loop.body);
  }
}

void Machine::execute(const ir::If& branch) {
  const Cell condition = scalar(branch.condition, ir::ScalarType::truth);
  const auto run_for = [&](bool truth) {
    if (truth) run(branch.then_region);
    if (!truth && branch.else_region) run(*branch.else_region);
  };
  if (condition.is_exact) {
    if (!is_speculating_) expectation_.branches.emplace(&branch, condition.integer != 0);
    return run_for(condition.integer != 0);
  }

  // Too close to call: another implementation may run the other region.
  require_decided();
  Memory::Changes other = memory_.changes();
  const std::size_t depth = axis_results_.size();
  const bool was_speculating = std::exchange(is_speculating_, true);
  try {
    run_for(condition.integer == 0);
  } catch (const ir::Error&) {
    is_undecided_ = true;
    axis_results_.resize(depth);
  }
  is_speculating_ = was_speculating;
  std::swap(other, memory_.changes());
  run_for(condition.integer != 0);
  memory_.allow_also(other);
}

void Machine::execute(const ir::Barrier& /*barrier*/) {}

}  // namespace tensir::interp
