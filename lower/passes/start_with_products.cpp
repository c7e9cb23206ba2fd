#include <set>

#include "lower/loops/queries.h"
#include "lower/passes/passes.h"
#include "lower/vector/vector_walk.h"

namespace tensir::lower {

void start_with_products(Block& block) {
  std::set<Var> untouched_zeros;
  std::set<Var> replaced;
  const auto touch = [&](const Op& op) {
    for_each_use(op, [&](Var variable) { untouched_zeros.erase(variable); });
  };
  for (Op& op : block) {
    const auto* sum = std::get_if<Accumulate>(&op.node);
    if (sum != nullptr && !sum->subtracts && !sum->replaces && untouched_zeros.contains(sum->sum)) {
      replaced.insert(sum->sum);
      untouched_zeros.erase(sum->sum);
      op.node = Compute{sum->sum,
                        sum->type,
                        sum->b == none ? ir::ScalarOp::cast : ir::ScalarOp::mul,
                        {sum->a, sum->b, none}};
    }
    touch(op);
    for_each_block(op, [&](Block& inner) {
      if (!untouched_zeros.empty()) for_each_op(inner, touch);
      start_with_products(inner);
    });
    const auto* constant = std::get_if<Constant>(&op.node);
    if (constant != nullptr && constant->values->size() == 1 && is_literal(constant->values->front(), 0)) {
      untouched_zeros.insert(constant->result);
    }
  }
  std::erase_if(block, [&](const Op& op) {
    const auto* constant = std::get_if<Constant>(&op.node);
    return constant != nullptr && replaced.contains(constant->result);
  });
}

}  // namespace tensir::lower
