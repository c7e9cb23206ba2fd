#include "lower/vector/renumber.h"

#include <numeric>

#include "lower/vector/vector_walk.h"

namespace tensir::lower {

void renumber(Block& block, Var first_free) {
  Var next = first_free;
  std::vector<Var> latest(next);
  std::iota(latest.begin(), latest.end(), 0);
  // A number is only ever used again once its last value is dead, so the latest definition is the one meant.
  for_each_op(block, [&](Op& op) {
    for_each_use(op, [&](Var& variable) { variable = latest[variable]; });
    if (Var* result = defined_by(op)) {
      if (*result >= std::ssize(latest)) latest.resize(*result + 1);
      *result = latest[*result] = next++;
    }
  });
}

}  // namespace tensir::lower
