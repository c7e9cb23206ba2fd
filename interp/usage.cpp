#include "interp/usage.h"

#include <algorithm>
#include <cstdlib>
#include <map>

#include "ir/overloaded.h"
#include "ir/parts.h"

namespace tensir::interp {
namespace {

// A graph of which values each value may come from. A view and its memref are linked both ways.
class Flow {
 public:
  explicit Flow(const ir::Function& function)
      : sources_(function.values.size()),
        largest_literal_(function.values.size()),
        usage_(function.values.size()) {
    const std::vector<bool> written = ir::written_arguments(function);
    for (std::size_t n = 0; n < written.size(); ++n) {
      if (!written[n]) inputs_behind_[function.body.parameters[n]] = function.body.parameters[n];
    }
    visit(function.body);
  }

  Usage usage(const ir::Function& function) {
    Usage result{.constants = constants_,
                 .branches = branches_,
                 .is_polynomial = is_polynomial_,
                 .largest_literal = largest_item_literal_};
    const std::vector<bool> moves_items = reached_from(item_indices_);
    const std::vector<bool> indexes = reached_from(indices_);
    const std::vector<bool> picks_from_open = reached_from(open_indices_);
    result.largest_open_literal = largest_open_literal_;
    for (std::size_t value = 0; value < moves_items.size(); ++value) {
      if (picks_from_open[value])
        result.largest_open_literal = std::max(result.largest_open_literal, largest_literal_[value]);
      if (moves_items[value])
        result.largest_literal = std::max(result.largest_literal, largest_literal_[value]);
    }
    for (const ir::ValueId argument : function.body.parameters) {
      result.arguments.push_back(usage_[number(argument)]);
      result.arguments.back().indexes = indexes[number(argument)] || moves_items[number(argument)];
      result.arguments.back().picks_from_open = picks_from_open[number(argument)];
    }
    return result;
  }

 private:
  static std::size_t number(ir::ValueId value) { return static_cast<std::size_t>(value); }
  static ir::ValueId value_of(const ir::Operand& operand) { return std::get<ir::ValueId>(operand.source); }
  static std::int64_t size_of(const ir::Literal& literal) {
    const auto* integer = std::get_if<std::int64_t>(&literal.value);
    return integer != nullptr ? std::abs(*integer) : 0;
  }

  [[nodiscard]] std::vector<bool> reached_from(std::vector<ir::ValueId> pending) const {
    std::vector<bool> reached(sources_.size());
    while (!pending.empty()) {
      const std::size_t value = number(pending.back());
      pending.pop_back();
      if (reached[value]) continue;
      reached[value] = true;
      pending.insert(pending.end(), sources_[value].begin(), sources_[value].end());
    }
    return reached;
  }

  void flow(const ir::Operand& from, ir::ValueId to) {
    std::int64_t& largest = largest_literal_[number(to)];
    std::visit(Overloaded{[&](ir::ValueId value) { sources_[number(to)].push_back(value); },
                          [&](const ir::Literal& literal) { largest = std::max(largest, size_of(literal)); },
                          [&](ir::ConstantId constant) { note_read(constant); }},
               from.source);
  }
  void note_read(ir::ConstantId constant) {
    const auto place = static_cast<std::size_t>(constant);
    constants_.resize(std::max(constants_.size(), place + 1));
    constants_[place] = true;
  }
  void link(const ir::Operand& memref, ir::ValueId view) {
    flow(memref, view);
    const auto* value = std::get_if<ir::ValueId>(&memref.source);
    if (value == nullptr) return;
    sources_[number(*value)].push_back(view);
    if (inputs_behind_.contains(*value)) inputs_behind_[view] = inputs_behind_[*value];
  }
  static const ir::MemrefType& type_of(const ir::Operand& memref) {
    return std::get<ir::MemrefType>(memref.stated.value().type);
  }
  void open_index(const ir::Operand& operand) {
    if (const auto* value = std::get_if<ir::ValueId>(&operand.source)) open_indices_.push_back(*value);
    if (const auto* literal = std::get_if<ir::Literal>(&operand.source))
      largest_open_literal_ = std::max(largest_open_literal_, size_of(*literal));
  }
  void nodes(const ir::Operand& indices, const ir::MemrefType& global) {
    if (global.is_open) open_index(indices);
    const auto* value = std::get_if<ir::ValueId>(&indices.source);
    if (value == nullptr) return note_read(std::get<ir::ConstantId>(indices.source));
    if (!inputs_behind_.contains(*value)) return index(indices);
    std::optional<std::int64_t>& limit = usage_[number(inputs_behind_[*value])].node_limit;
    limit = std::min(limit.value_or(INT64_MAX), global.is_open ? INT64_MAX : global.extents.back());
  }
  void index(const ir::Operand& operand) {
    if (const auto* value = std::get_if<ir::ValueId>(&operand.source)) indices_.push_back(*value);
  }
  void item_index(const std::optional<ir::Operand>& operand) {
    if (!operand) return;
    if (const auto* value = std::get_if<ir::ValueId>(&operand->source)) item_indices_.push_back(*value);
    if (const auto* literal = std::get_if<ir::Literal>(&operand->source)) {
      largest_item_literal_ = std::max(largest_item_literal_, size_of(*literal));
    }
  }

  void visit(const ir::Region& region) {
    for (const ir::Instruction& instruction : region.instructions) {
      std::visit(
          [&](const auto& operation) {
            if constexpr (requires { this->visit(operation); }) {
              this->visit(operation);
            } else {
              visit_parts(ir::parts_of(instruction));
            }
          },
          instruction.operation);
    }
  }
  // For an instruction with no index among its operands: all that it reads may reach all that it gives.
  void visit_parts(const ir::Parts<true>& parts) {
    std::vector<ir::ValueId> results = parts.results;
    for (const auto& use : parts.operands) {
      if (use.effect == ir::Effect::writes) results.push_back(value_of(*use.operand));
    }
    for (const auto& use : parts.operands) {
      for (const ir::ValueId result : results)
        use.effect == ir::Effect::views ? link(*use.operand, result) : flow(*use.operand, result);
    }
    for (const ir::Region* region : parts.regions) visit(*region);
  }
  void visit(const ir::LinearUpdate& update) {
    for (const ir::Operand& input : update.inputs) flow(input, value_of(update.result));
    flow(update.alpha, value_of(update.result));
    flow(update.beta, value_of(update.result));
    if (const auto* beta = std::get_if<ir::ValueId>(&update.beta.source))
      usage_[number(*beta)].is_beta = true;
  }
  void visit(const ir::Apply& apply) {
    for (std::size_t n = 0; n < apply.inputs.size(); ++n) flow(apply.inputs[n], apply.body.parameters[n]);
    for (std::size_t n = 0; n < apply.results.size(); ++n) flow(apply.yielded[n], value_of(apply.results[n]));
    visit(apply.body);
  }
  void visit(const ir::Reduce& reduce) {
    is_polynomial_ = is_polynomial_ && reduce.fold == ir::Fold::add;
    flow(reduce.input, value_of(reduce.result));
  }
  void visit(const ir::Gather& gather) {
    flow(gather.source, value_of(gather.result));
    nodes(gather.indices, type_of(gather.source));
  }
  void visit(const ir::ScatterAdd& scatter) {
    flow(scatter.input, value_of(scatter.result));
    nodes(scatter.indices, type_of(scatter.result));
  }
  void visit(const ir::Repeat& repeat) {
    for (std::size_t n = 0; n < repeat.starts.size(); ++n) {
      flow(repeat.starts[n], repeat.body.parameters[n]);
      flow(repeat.yielded[n], repeat.body.parameters[n]);
      flow({repeat.body.parameters[n]}, repeat.results[n]);
    }
    visit(repeat.body);
  }
  void visit(const ir::ApplyAlongAxis& apply) {
    for (std::size_t n = 0; n < apply.inputs.size(); ++n) link(apply.inputs[n], apply.body.parameters[n]);
    link(apply.result, apply.body.parameters.back());
    visit(apply.body);
  }
  void visit(const ir::GetWorkItem& get) {
    link(get.group, get.result);
    item_index(get.offset);
    item_index(get.item);
    ArgumentUsage& usage = usage_[number(value_of(get.group))];
    (get.item ? usage.with_at : usage.as_current_item) = true;
    usage.with_offset = usage.with_offset || get.offset;
  }
  void visit(const ir::Load& load) {
    flow(load.memref, load.result);
    for (const ir::Operand& operand : load.indices) index(operand);
    if (type_of(load.memref).is_open) open_index(load.indices.back());
  }
  void visit(const ir::Subview& subview) {
    link(subview.memref, subview.result);
    for (const auto& slice : subview.slices) {
      if (const auto* operand = std::get_if<ir::Operand>(&slice)) index(*operand);
    }
  }
  void visit(const ir::For& loop) {
    largest_literal_[number(loop.body.parameters.front())] =
        std::max(std::abs(loop.begin), std::abs(loop.end));
    visit(loop.body);
  }
  void visit(const ir::If& branch) {
    ++branches_;
    visit(branch.then_region);
    if (branch.else_region) visit(*branch.else_region);
  }
  void visit(const ir::Scalar& scalar) {
    using enum ir::ScalarOp;
    const ir::ScalarOp op = scalar.op;
    is_polynomial_ = is_polynomial_ && (op == add || op == sub || op == mul || op == neg || op == fma);
    // Whichever way a select goes, the program has chosen the value.
    const std::size_t first = op == select ? 1 : 0;
    for (std::size_t n = first; n < scalar.operands.size(); ++n) flow(scalar.operands[n], scalar.result);
  }

  std::vector<std::vector<ir::ValueId>> sources_;
  std::vector<std::int64_t> largest_literal_;
  std::vector<ArgumentUsage> usage_;  // by value
  std::vector<ir::ValueId> indices_;
  std::vector<ir::ValueId> item_indices_;
  std::vector<ir::ValueId> open_indices_;
  std::map<ir::ValueId, ir::ValueId> inputs_behind_;  // the arguments that are never written, by their views
  std::vector<bool> constants_;
  std::int64_t largest_open_literal_ = 0;
  std::int64_t largest_item_literal_ = 0;
  std::size_t branches_ = 0;
  bool is_polynomial_ = true;
};

}  // namespace

Usage usage_of(const ir::Function& function) { return Flow(function).usage(function); }

}  // namespace tensir::interp
