// The updates: result = alpha * (the sum of the products of the inputs) + beta * result.
#include <algorithm>

#include "interp/arithmetic.h"
#include "interp/machine.h"

namespace tensir::interp {
namespace {

// Wrapping commutes with sums and products, so only the result is wrapped.
Cell integer_update(const Cell& alpha, std::span<const Cell> a, std::span<const Cell> b, const Cell& beta,
                    const Cell& old, ir::ScalarType type) {
  const auto bits = [](const Cell& x) { return static_cast<std::uint64_t>(x.integer); };
  std::uint64_t sum = 0;
  bool is_exact = alpha.is_exact && beta.is_exact && old.is_exact;
  for (std::size_t term = 0; term < a.size(); ++term) {
    sum += bits(a[term]) * (b.empty() ? 1 : bits(b[term]));
    is_exact = is_exact && a[term].is_exact && (b.empty() || b[term].is_exact);
  }
  return integer_cell(wrapped(bits(alpha) * sum + bits(beta) * bits(old), type), is_exact ? 0 : infinity);
}

Cell envelope_of_sum(const EntryTerms& terms) { return envelope_dot(terms.a, terms.b); }

bool is_literal(const ir::Operand& operand) { return std::holds_alternative<ir::Literal>(operand.source); }
bool is_nan(const Cell& x) { return std::isnan(x.value); }

}  // namespace

void Machine::execute(const ir::Log& log) { update(log, InPlace::forbidden); }
void Machine::execute(const ir::Product& product) { update(product, InPlace::allowed); }
void Machine::execute(const ir::Sum& sum) { update(sum, InPlace::forbidden); }
void Machine::execute(const ir::Axpby& axpby) { update(axpby, InPlace::allowed); }
void Machine::execute(const ir::Einsum& einsum) { update(einsum, InPlace::forbidden); }

Cell Machine::scale(const ir::Operand& operand, ir::ScalarType type) {
  Cell cell = scalar(operand, type);
  if (is_literal(operand)) return cell;
  if (!ir::is_float(type)) return integer_cell(wrapped(cell.integer, type), cell.error);
  cell = converted(cell, ir::scalar_of(type_of(std::get<ir::ValueId>(operand.source))), type);
  return cell.value == 0 && cell.is_exact && !cell.or_nan ? structural_zero() : cell;
}

Cell Machine::add_old_result(const Cell& term, const Cell& beta, const View& result, std::int64_t offset,
                             ir::ScalarType type) {
  if (is_plain_zero(beta)) return term;
  const bool may_be_zero = !(std::abs(beta.value) > bound(beta)) && !std::isnan(beta.value);
  const std::optional<Cell> old =
      beta.value == 0 ? memory_.read_if_written(result, offset) : memory_.read(result, offset);
  if (beta.value == 0 && !(old && is_ordinary(*old))) return unknown_cell(term.value);
  const Cell sum = added(term, scaled(beta, converted(old.value(), result.type->scalar, type), type), type);
  return may_be_zero && !is_ordinary(old.value()) ? unknown_cell(sum.value) : sum;
}

void Machine::note_first_nan(const Cell& result, std::span<const Cell> a, std::span<const Cell> b) {
  if (seeks_nan(result) && std::ranges::none_of(a, is_nan) && std::ranges::none_of(b, is_nan))
    expectation_.first_nan = {place_, item_};
}

Cell Machine::updated_entry(const Scaling& scaling, const EntryTerms& terms,
                            const std::optional<OtherOrders>& other_orders, const View& result,
                            std::int64_t offset) {
  const auto& [type, alpha, beta, copies] = scaling;
  const auto& [a, b, count] = terms;
  count_terms(std::ssize(a));
  if (!ir::is_float(type)) {
    const Cell old = beta.integer == 0 ? Cell{} : memory_.read(result, offset);
    return integer_update(alpha, a, b, beta, old, result.type->scalar);
  }
  if (copies && count == 1) return a.front();
  Cell term = scaled_dot(alpha, a, b, count, type);
  if (other_orders) term = in_any_order(term, alpha, *other_orders, type);
  const Cell cell = converted(add_old_result(term, beta, result, offset, type), type, result.type->scalar);
  if (seeks_nan(cell) && !is_nan(alpha) && !is_nan(beta) &&
      (beta.value == 0 || !is_nan(memory_.read(result, offset))))
    note_first_nan(cell, a, b);
  return cell;
}

TermPair Machine::contract(std::vector<Factor> factors, const ContractionOrder& order, const Dot& dot) {
  const Reading reading = history_ != nullptr ? Reading::on_demand : Reading::at_once;
  for (const Contraction& step : order.steps) {
    TermPair terms{{std::move(factors[step.a]), step.kept, step.summed, reading}};
    if (step.b) terms.b = Terms(std::move(factors[*step.b]), step.kept, step.summed, reading);
    if (&step == &order.steps.back()) return terms;
    const Integers extents = order.extents_of(step.kept);
    factors.push_back(computed_factor(step.kept, extents, reading,
                                      [this, dot, terms = std::move(terms)](const Integers& indices) mutable {
                                        const EntryTerms own = terms.without_zeros(indices);
                                        count_terms(std::ssize(own.a));
                                        return dot(own);
                                      }));
  }
  return {};
}

void Machine::update(const ir::LinearUpdate& update, InPlace in_place) {
  const ir::ScalarType type = ir::compute_type(update);
  const View result = view(update.result);
  const Cell alpha = scale(update.alpha, type);
  const Cell beta = scale(update.beta, type);
  const Scaling scaling{type, alpha, beta,
                        update.inputs.size() == 1 && type == result.type->scalar &&
                            is_literal(update.alpha) && alpha.value == 1 && is_literal(update.beta) &&
                            beta.value == 0};

  std::vector<Factor> factors;
  for (std::size_t n = 0; n < update.inputs.size(); ++n) {
    const std::string& letters = update.map.inputs[n].letters;
    const bool may_be_result = in_place == InPlace::allowed && letters == update.map.result.letters;
    const View source = input(update.inputs[n], result, may_be_result);
    will_read(source);
    factors.push_back(
        {letters, source.type->extents, source.type->strides, [this, source, type](std::int64_t offset) {
           return converted(memory_.read(source, offset), source.type->scalar, type);
         }});
    factors.back().entries = memory_.entries_if_thin(source);
  }
  if (ir::is_float(type) ? !is_plain_zero(beta) : beta.integer != 0) will_read(result);
  if (!orders_.contains(&update)) orders_[&update] = contraction_order(update);
  const ContractionOrder& order = orders_[&update];

  TermPair terms = contract(factors, order, [this, type](const EntryTerms& own) {
    const auto& [a, b, count] = own;
    if (!ir::is_float(type)) return integer_update(integer_cell(1), a, b, {}, {}, type);
    const Cell cell = scaled_dot(float_cell(1), a, b, count, type);
    note_first_nan(cell, a, b);
    return cell;
  });
  std::optional<TermPair> envelopes;
  if (ir::is_float(type) && order.steps.size() > 1) {
    for (Factor& factor : factors)
      factor.at = [read = factor.at](std::int64_t offset) { return envelope_of(read(offset)); };
    envelopes = contract(std::move(factors), order, envelope_of_sum);
  }
  write_entries(result, [this, scaling, result, &order, terms = std::move(terms),
                         envelopes = std::move(envelopes)](const Integers& indices) mutable {
    std::optional<OtherOrders> other_orders;
    if (envelopes) {
      other_orders = {envelope_of_sum(envelopes->without_zeros(indices)), order.inputs(), order.all_terms(),
                      order.own_terms()};
    }
    return updated_entry(scaling, terms.without_zeros(indices), other_orders, result,
                         offset_at(indices, result.type->strides));
  });
}

}  // namespace tensir::interp
