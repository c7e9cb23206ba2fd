#include "interp/arithmetic.h"

#include <algorithm>

namespace tensir::interp {
namespace {

// Beside an infinity, such a number may overflow to the opposite one, or underflow to zero.
bool is_extreme(double magnitude, ir::ScalarType type) {
  const double limit = type == ir::ScalarType::f32 ? 0x1p40 : 0x1p340;
  return magnitude < infinity && magnitude != 0 && (magnitude > limit || magnitude < 1 / limit);
}

class SumOfProducts {
 public:
  void add(const Cell& a, const Cell& b) {
    if (may_skip(a, b) || may_skip(b, a)) {
      or_nan_ = or_nan_ || !is_ordinary(a) || !is_ordinary(b);
      return;
    }
    is_fixed_ = is_fixed_ && a.is_fixed && b.is_fixed;
    if (is_ordinary(a) && is_ordinary(b)) {
      if (is_plain_zero(a) || is_plain_zero(b)) return;
    } else {
      note_unusual(a, b);
    }
    value_ += a.value * b.value;
    if (a.magnitude == infinity || b.magnitude == infinity) return;
    magnitude_ += a.magnitude * b.magnitude;
    error_ += a.error * (b.magnitude + b.error) + a.magnitude * b.error;
    largest_factor_ = std::max({largest_factor_, a.magnitude, b.magnitude});
    longest_ = std::max({longest_, a.longest, b.longest});
    grain_ = std::min(grain_, a.grain + b.grain);
    is_exact_ = is_exact_ && a.is_exact && b.is_exact;
  }

  // Skipped terms count too: they may take part once a chain is regrouped.
  [[nodiscard]] Cell total(double terms, ir::ScalarType type) const {
    if (is_unknown_) return rounded(unknown_cell(value_), type);
    if (saw_non_finite_) {
      Cell result = float_cell(value_);
      result.or_infinite = any_non_finite_ || magnitude_ == infinity || is_extreme(magnitude_, type) ||
                           is_extreme(largest_factor_, type) || is_extreme(smallest_partner_, type);
      result.or_nan = or_nan_ || result.or_infinite;
      return result;
    }
    // Regrouping A(Bx) as (AB)x makes the inner contraction the outer one.
    const float longest = std::max(longest_, static_cast<float>(terms * format_of(type).unit));
    return rounded({.value = value_,
                    .magnitude = magnitude_,
                    .error = error_,
                    .additions = longest,
                    .longest = longest,
                    .grain = static_cast<std::int16_t>(grain_),
                    .is_exact = is_exact_,
                    .is_fixed = is_fixed_,
                    .or_nan = or_nan_},
                   type, terms);
  }

  [[nodiscard]] double largest_factor() const { return largest_factor_; }

 private:
  // A zero that constants make by cancelling has terms, which count unless the other factor is not finite.
  static bool may_skip(const Cell& zero, const Cell& other) {
    return is_structural_zero(zero) && zero.is_exact && (zero.magnitude == 0 || other.magnitude == infinity);
  }

  void note_unusual(const Cell& a, const Cell& b) {
    is_unknown_ = is_unknown_ || is_unknown(a) || is_unknown(b);
    or_nan_ = or_nan_ || a.or_nan || b.or_nan;
    saw_non_finite_ = saw_non_finite_ || !std::isfinite(a.value) || !std::isfinite(b.value);
    // Whether infinities meet zeros or each other depends on how a chain is grouped.
    const bool chains_infinity = (std::isinf(a.value) || std::isinf(b.value)) && !(a.is_copy && b.is_copy);
    any_non_finite_ = any_non_finite_ || chains_infinity || a.or_infinite || b.or_infinite;
    const double partner = std::min(a.magnitude, b.magnitude);
    if (partner > 0) smallest_partner_ = std::min(smallest_partner_, partner);
  }

  double value_ = 0;
  double magnitude_ = 0;
  double error_ = 0;
  double largest_factor_ = 0;
  double smallest_partner_ = 1;  // of an infinity
  float longest_ = 0;
  int grain_ = grain_of_zero;
  bool is_exact_ = true;
  bool is_fixed_ = true;
  bool is_unknown_ = false;
  bool saw_non_finite_ = false;
  bool any_non_finite_ = false;
  bool or_nan_ = false;
};

bool is_one(const Cell& x) { return x.value == 1 && x.error == 0 && !x.or_nan; }

}  // namespace

Cell scaled(const Cell& factor, const Cell& x, ir::ScalarType type) {
  const bool keeps_kind = !std::isfinite(x.value) && !is_unknown(x) && is_ordinary(factor) &&
                          std::abs(factor.value) > bound(factor) && !is_extreme(factor.magnitude, type);
  Cell result = x;
  if (is_one(factor) || keeps_kind) {
    result.value *= factor.value;
    result.is_copy = false;
    result.is_fixed = x.is_fixed && (factor.is_fixed || x.value == 0);
    return result;
  }
  SumOfProducts product;
  product.add(factor, x);
  result = product.total(1, type);
  result.additions = std::max(result.additions, x.additions);
  return result;
}

Cell scaled_dot(const Cell& alpha, std::span<const Cell> a, std::span<const Cell> b, ir::ScalarType type) {
  return scaled_dot(alpha, a, b, std::ssize(a), type);
}

Cell scaled_dot(const Cell& alpha, std::span<const Cell> a, std::span<const Cell> b, std::int64_t count,
                ir::ScalarType type) {
  static constexpr Cell one{.value = 1, .magnitude = 1, .grain = 0, .is_copy = true, .is_fixed = true};
  SumOfProducts sum;
  for (std::size_t term = 0; term < a.size(); ++term) sum.add(a[term], b.empty() ? one : b[term]);
  const auto terms = static_cast<double>(count);
  Cell result = scaled(alpha, sum.total(terms, type), type);
  if (is_one(alpha) || !(result.magnitude + result.error < infinity) || is_plain_zero(result)) return result;

  // Alpha may meet one factor first, and overflow or underflow there.
  const FloatFormat& format = format_of(type);
  const double largest = sum.largest_factor();
  if (alpha.magnitude * largest > format.largest) return unknown_cell(result.value);
  result.error += terms * format.smallest * largest;
  result.is_exact = result.is_exact && std::ldexp(1.0, result.grain - format.lowest_grain) >= largest;
  return result;
}

Cell envelope_of(const Cell& input) {
  const double size = input.magnitude + bound(input);
  return {.magnitude = size > 1 && size < infinity ? size : 1,
          .grain = std::min<std::int16_t>(input.grain, 0)};
}

Cell envelope_dot(std::span<const Cell> a, std::span<const Cell> b) {
  Cell sum{.grain = 0};
  for (std::size_t term = 0; term < a.size(); ++term) {
    sum.magnitude += a[term].magnitude * (b.empty() ? 1 : b[term].magnitude);
    sum.grain =
        std::min(sum.grain, static_cast<std::int16_t>(a[term].grain + (b.empty() ? 0 : b[term].grain)));
  }
  sum.magnitude = std::max(sum.magnitude, 1.0);
  return sum;
}

Cell in_any_order(Cell x, const Cell& alpha, const OtherOrders& orders, ir::ScalarType type) {
  // A longer sum would need a gigabyte for each of its operands.
  constexpr double most_terms = 0x1p28;
  const FloatFormat& format = format_of(type);
  const Cell scale = envelope_of(alpha);
  const double largest = orders.envelope.magnitude * scale.magnitude;
  if (std::isnan(x.value) && !x.or_infinite) return x;
  if (2 * largest > format.largest) return unknown_cell(x.value);
  if (!(x.magnitude + x.error < infinity) || (x.magnitude == 0 && x.is_exact)) return x;

  const double terms = std::min(orders.all_terms, most_terms);
  const double further_roundings = std::max(terms + orders.inputs - orders.own_terms, 0.0);
  x.error += growth(further_roundings * format.unit) * (x.magnitude + x.error) +
             orders.inputs * format.smallest * largest;
  x.additions = x.longest = std::max(x.longest, static_cast<float>(terms * format.unit));
  x.is_exact = x.is_exact && orders.envelope.grain + scale.grain >= format.lowest_grain;
  return x;
}

Cell added(const Cell& a, const Cell& b, ir::ScalarType type) {
  const double value = a.value + b.value;
  const bool is_fixed = a.is_fixed && b.is_fixed;
  Cell sum = is_plain_zero(a) ? b : a;
  if (is_plain_zero(a) || is_plain_zero(b)) {
    sum.value = value;
    sum.is_copy = false;
    sum.is_fixed = is_fixed;
    return sum;
  }
  if (is_unknown(a) || is_unknown(b)) return rounded(unknown_cell(value), type);
  if (!std::isfinite(a.value) || !std::isfinite(b.value)) {
    sum = float_cell(value);
    sum.or_infinite = a.or_infinite || b.or_infinite || is_extreme(std::min(a.magnitude, b.magnitude), type);
    sum.or_nan = a.or_nan || b.or_nan || sum.or_infinite;
    return sum;
  }
  // In one accumulator, the terms of each may pass through all the additions of the other.
  const double mixing =
      growth(a.additions) * (b.magnitude + b.error) + growth(b.additions) * (a.magnitude + a.error);
  return rounded({.value = value,
                  .magnitude = a.magnitude + b.magnitude,
                  .error = a.error + b.error + mixing,
                  .additions = a.additions + b.additions + static_cast<float>(format_of(type).unit),
                  .longest = std::max(a.longest, b.longest),
                  .grain = std::min(a.grain, b.grain),
                  .is_exact = a.is_exact && b.is_exact,
                  .is_fixed = is_fixed,
                  .or_nan = a.or_nan || b.or_nan},
                 type);
}

}  // namespace tensir::interp
