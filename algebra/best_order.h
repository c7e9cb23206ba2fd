// The search for the order of contractions with the fewest flops.
#pragma once

#include "algebra/pairs.h"
#include "algebra/sparsity.h"

namespace tensir::algebra {

// Up to so many inputs, every zero is counted. With more, zeros are taken to lie at random.
constexpr std::size_t most_counted_inputs = 10;
constexpr std::size_t most_indices = 64;

struct PricedOrder {
  Pairs pairs;
  double flops = 0;  // for one item, with its part of the work that `items` items share
};

// Tries all orders, by dynamic programming over the subsets of the inputs. No sum exceeds the product's limit
// on terms; the flops are infinite if that rules out all orders.
PricedOrder best_order(const Operation& product, const Sparsity& sparsity, std::int64_t items,
                       Counter& counter);

}  // namespace tensir::algebra
