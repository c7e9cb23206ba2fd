// Filling a call's memory with given and seeded values.
#pragma once

#include <cstdint>

#include "interp/given.h"
#include "interp/interpret.h"

namespace tensir::interp {

struct DataRecipe {
  std::int64_t items = 1;
  std::uint64_t seed = 1;
  // If positive, all floats, given ones too, are whole numbers up to this size.
  int amplitude = 0;
  double density = 1;   // the share of those that are not zero, in tensors
  double specials = 0;  // the share of floats that are NaN, infinite, zero or extreme
  bool extremes = true;
  bool thins_all = false;   // `density` holds for scalars and integers too
  bool zero_betas = false;  // for the arguments that are used as beta and are not given
  // If positive, the indices of gather and scatter_add, given ones too, all lie below this.
  std::int64_t few_nodes = 0;
  bool scatter = false;  // `pointers` items lie apart and out of order
};

// A call on all the items.
ir::Call make_call(const ir::Function& function, const Given& given, const DataRecipe& recipe);

// Overwrites every scalar that the interpreter did not read, in the call and in what is expected of it.
void poison_unread(const ir::Function& function, ir::Call& call, Expectation& expectation);

}  // namespace tensir::interp
