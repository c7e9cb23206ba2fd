#pragma once

#include "lower/loops/loops.h"

namespace tensir::lower {

struct Lifetime {
  struct Use {
    const Nest* nest = nullptr;
    const Access* access = nullptr;
    std::vector<const Loop*> shared_loops;  // around the nest, outermost first
  };
  std::vector<Use> uses;
  // The first and last statement, counted in program order, during which the memory must hold.
  int first = none;
  int last = none;
  // The loops around all uses, none of whose iterations passes anything to another.
  std::vector<const Loop*> private_to;
};

// For each buffer. They point into the program.
std::vector<Lifetime> find_lifetimes(const Program& program);

}  // namespace tensir::lower
