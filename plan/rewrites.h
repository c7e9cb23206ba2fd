// Chooses the steps on the tensor algebra.
#pragma once

#include "algebra/operation.h"
#include "algebra/steps.h"

namespace tensir::plan {

enum class Chains : bool { as_written, regrouped };

// An order for each product that needs one, and for each chain through temporaries that has a much cheaper
// one than its own. Applies the steps to the program, and gives them.
std::vector<algebra::Step> choose_orders(algebra::Program& program, std::int64_t items, Chains chains);

// The same for products of one operand with constant matrices that have terms in common.
std::vector<algebra::Step> choose_stacks(algebra::Program& program);

// The same for sparse matrices that would be gone through entry by entry.
std::vector<algebra::Step> choose_compressions(algebra::Program& program);

// Any legal ones, for tests.
std::vector<algebra::Step> random_rewrites(algebra::Program& program, std::uint64_t seed);

// The rewrites, followed by the steps on the loops that they give.
template <class AnyStep>
std::vector<AnyStep> steps_after(const std::vector<algebra::Step>& rewrites,
                                 const std::vector<AnyStep>& steps) {
  std::vector<AnyStep> all;
  for (const algebra::Step& rewrite : rewrites)
    std::visit([&](const auto& kind) { all.emplace_back(kind); }, rewrite);
  all.insert(all.end(), steps.begin(), steps.end());
  return all;
}

}  // namespace tensir::plan
