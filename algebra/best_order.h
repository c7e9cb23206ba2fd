// The search for the order of contractions with the fewest flops.
#pragma once

#include "algebra/sparsity.h"

namespace tensir::algebra {

// Pairs of operands to contract in turn. The inputs are numbered from 0, and each pair's result gets the next
// number.
using Pairs = std::vector<std::pair<int, int>>;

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
