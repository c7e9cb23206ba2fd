// The code that runs a graph of sums on a few fibres side by side.
#pragma once

#include <functional>

#include "algebra/shared_terms.h"
#include "lower/expand/expansion.h"

namespace tensir::lower {

// Inputs and outputs are counted from 0.
struct Fibres {
  ValueType type;
  std::size_t count = 1;
  std::function<Var(Block&, std::size_t fibre, int input)> load;
  // What the output's sum is added to; `none` for nothing.
  std::function<Var(Block&, std::size_t fibre, int output)> start;
  std::function<void(Block&, std::size_t fibre, int output, Var sum)> store;
};

// `at_once` sums of each fibre are in registers together, and share the loads of their terms.
Block expand_fibres(Expansion& expansion, const algebra::SumGraph& graph, const Fibres& fibres,
                    std::int64_t at_once);

}  // namespace tensir::lower
