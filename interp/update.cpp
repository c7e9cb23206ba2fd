// log, product, sum and axpby: result = alpha * (the sum of the products of the inputs) + beta * result.
#include <algorithm>

#include "interp/arithmetic.h"
#include "interp/machine.h"

namespace tensir::interp {
namespace {

// An input, gathered so that the terms of each entry of the result lie side by side.
struct Factor {
  std::vector<Cell> cells;
  Integers first_term;  // for each entry of the result
  std::size_t terms = 0;
};

std::span<const Cell> terms_of(const Factor& factor, std::size_t entry) {
  if (factor.cells.empty()) return {};
  return std::span(factor.cells).subspan(factor.first_term[entry], factor.terms);
}

Factor gather(Memory& memory, const View& input, const std::string& letters, const ir::IndexMap& map,
              const Integers& result_extents, ir::ScalarType type) {
  const std::string& kept = map.result.letters;
  const std::string summed = letters_where(map.inputs.front().letters, false, kept);
  const std::string order = summed + letters_where(letters, true, kept);
  const ir::MemrefType packed = ir::packed_memref(type, extents_along(order, letters, input.type->extents));
  Factor factor{.cells = memory.read(
                    input, offsets_of(packed.extents, strides_along(order, letters, input.type->strides))),
                .first_term = offsets_of(result_extents, strides_along(kept, order, packed.strides)),
                .terms = 1};
  for (std::size_t mode = 0; mode < summed.size(); ++mode) factor.terms *= packed.extents[mode];
  if (input.type->scalar != type) {
    for (Cell& cell : factor.cells) cell = converted(cell, input.type->scalar, type);
  }
  return factor;
}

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

bool is_literal(const ir::Operand& operand) { return std::holds_alternative<ir::Literal>(operand.source); }
bool is_nan(const Cell& x) { return std::isnan(x.value); }

}  // namespace

void Machine::execute(const ir::Log& log) { update(log, InPlace::forbidden); }
void Machine::execute(const ir::Product& product) { update(product, InPlace::allowed); }
void Machine::execute(const ir::Sum& sum) { update(sum, InPlace::forbidden); }
void Machine::execute(const ir::Axpby& axpby) { update(axpby, InPlace::allowed); }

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

Cell Machine::updated_entry(const Scaling& scaling, std::span<const Cell> a, std::span<const Cell> b,
                            const View& result, std::int64_t offset) {
  const auto& [type, alpha, beta, copies] = scaling;
  if (!ir::is_float(type)) {
    const Cell old = beta.integer == 0 ? Cell{} : memory_.read(result, offset);
    return integer_update(alpha, a, b, beta, old, result.type->scalar);
  }
  if (copies && a.size() == 1) return a.front();
  const Cell cell = add_old_result(scaled_dot(alpha, a, b, type), beta, result, offset, type);
  return converted(cell, type, result.type->scalar);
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

  std::vector<View> inputs;
  std::array<Factor, 2> factors;
  for (std::size_t n = 0; n < update.inputs.size(); ++n) {
    const std::string& letters = update.map.inputs[n].letters;
    const bool may_be_result = in_place == InPlace::allowed && letters == update.map.result.letters;
    inputs.push_back(input(update.inputs[n], result, may_be_result));
    if (history_ == nullptr)
      factors.at(n) = gather(memory_, inputs[n], letters, update.map, result.type->extents, type);
  }
  if (history_ != nullptr) return defer(update, scaling, result, inputs);

  const Integers offsets = offsets_of(result.type->extents, result.type->strides);
  expectation_.terms += std::ssize(offsets) * static_cast<std::int64_t>(factors[0].terms);
  for (std::size_t entry = 0; entry < offsets.size(); ++entry) {
    const std::int64_t offset = offsets[entry];
    if (position_of(result, offset) == outside_pattern) continue;
    const std::span<const Cell> a = terms_of(factors[0], entry);
    const std::span<const Cell> b = terms_of(factors[1], entry);
    const Cell cell = updated_entry(scaling, a, b, result, offset);
    if (seeks_nan(cell) && !is_nan(alpha) && !is_nan(beta) && std::ranges::none_of(a, is_nan) &&
        std::ranges::none_of(b, is_nan) && (beta.value == 0 || !is_nan(memory_.read(result, offset)))) {
      expectation_.first_nan = {place_, item_};
    }
    memory_.write(result, offset, cell);
  }
}

}  // namespace tensir::interp
