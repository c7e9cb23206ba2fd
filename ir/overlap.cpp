#include "ir/overlap.h"

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>

namespace tensir::ir {
namespace {

// Counting b's indices from their ends turns the question into: is there a choice of 0 <= x <= most for
// each term whose sum of stride * x is the target?
struct Term {
  std::int64_t stride = 0;
  std::int64_t most = 0;
  std::int64_t reach_of_rest = 0;  // the largest sum of the terms with smaller strides
};

void add_modes(const MemrefType& type, std::map<std::int64_t, std::int64_t, std::greater<>>& most_by_stride) {
  if (type.pattern) {
    most_by_stride[1] += span(type) - 1;
    return;
  }
  for (std::size_t mode = 0; mode < type.extents.size(); ++mode) {
    if (type.extents[mode] > 1) most_by_stride[type.strides[mode]] += type.extents[mode] - 1;
  }
}

// The leading terms sum to a multiple of their common divisor, and the rest must make up the remainder.
bool remainders_allow(const std::vector<Term>& terms, std::size_t first, std::int64_t target) {
  std::int64_t divisor = 0;
  for (std::size_t last = first; last < terms.size(); ++last) {
    divisor = std::gcd(divisor, terms[last].stride);
    if (target % divisor > terms[last].reach_of_rest) return false;
  }
  return true;
}

std::optional<bool> reachable(const std::vector<Term>& terms, std::size_t first, std::int64_t target,
                              std::int64_t& budget) {
  if (first == terms.size()) return target == 0;
  if (--budget < 0) return std::nullopt;
  if (!remainders_allow(terms, first, target)) return false;
  const Term& term = terms[first];
  const std::int64_t least =
      (std::max<std::int64_t>(target - term.reach_of_rest, 0) + term.stride - 1) / term.stride;
  for (std::int64_t x = std::min(term.most, target / term.stride); x >= least; --x) {
    const std::optional<bool> found = reachable(terms, first + 1, target - x * term.stride, budget);
    if (!found || *found) return found;
  }
  return false;
}

}  // namespace

std::optional<bool> share_entry(const MemrefType& a, const MemrefType& b, std::int64_t distance,
                                std::int64_t& budget) {
  if (span(a) == 0 || span(b) == 0 || distance >= span(a) || -distance >= span(b)) return false;
  std::map<std::int64_t, std::int64_t, std::greater<>> most_by_stride;
  add_modes(a, most_by_stride);
  add_modes(b, most_by_stride);
  std::vector<Term> terms;
  std::int64_t reach = span(a) - 1 + span(b) - 1;
  for (const auto& [stride, most] : most_by_stride) {
    reach -= stride * most;
    terms.push_back({stride, most, reach});
  }
  return reachable(terms, 0, distance + span(b) - 1, budget);
}

}  // namespace tensir::ir
