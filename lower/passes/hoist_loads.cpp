#include <set>

#include "lower/passes/passes.h"
#include "lower/vector/vector_walk.h"

namespace tensir::lower {
namespace {

struct Changing {
  std::set<Var> defined;
  std::set<Var> accumulators;
};

void take_invariant(Block& body, const Changing& changing, Block& taken) {
  Block kept;
  for (Op& op : body) {
    const auto* load = std::get_if<Load>(&op.node);
    bool invariant = (load != nullptr && load->stable) || std::holds_alternative<Constant>(op.node);
    invariant = invariant && !changing.accumulators.contains(*defined_by(op));
    for_each_use(op, [&](Var variable) { invariant = invariant && !changing.defined.contains(variable); });
    if (auto* inner = std::get_if<For>(&op.node)) take_invariant(inner->body, changing, taken);
    (invariant ? taken : kept).push_back(std::move(op));
  }
  body = std::move(kept);
}

}  // namespace

void hoist_loads(Block& block) {
  Block rewritten;
  for (Op& op : block) {
    for_each_block(op, hoist_loads);
    if (auto* loop = std::get_if<For>(&op.node); loop != nullptr && loop->hoists) {
      Changing changing{{loop->counter}, {}};
      for_each_op(loop->body, [&](const Op& inner) {
        if (const Var* result = defined_by(inner)) changing.defined.insert(*result);
        if (const auto* sum = std::get_if<Accumulate>(&inner.node)) changing.accumulators.insert(sum->sum);
      });
      take_invariant(loop->body, changing, rewritten);
    }
    rewritten.push_back(std::move(op));
  }
  block = std::move(rewritten);
}

}  // namespace tensir::lower
