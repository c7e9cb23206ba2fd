#include "lower/vector/most_alive.h"

#include <set>

#include "lower/vector/vector_walk.h"

namespace tensir::lower {
namespace {

// Backward. `alive` is what the code after the block needs.
std::size_t most_alive_in(const Block& block, std::set<Var>& alive) {
  std::size_t most = 0;
  for (auto op = block.rbegin(); op != block.rend(); ++op) {
    for_each_block(*op, [&](const Block& inner) { most = std::max(most, most_alive_in(inner, alive)); });
    // What was hoisted is alive in all of the loop, and known only now.
    if (const auto* loop = std::get_if<For>(&op->node); loop != nullptr && loop->hoists) {
      most = std::max(most, most_alive_in(loop->body, alive));
    }
    if (const Var* result = defined_by(*op)) alive.erase(*result);
    std::visit(Overloaded{[&](const Store& store) { alive.insert(store.value); },
                          [&](const Accumulate& add) {
                            alive.insert({add.sum, add.a, add.b});
                          },
                          [&](const Compute& compute) {
                            alive.insert(compute.operands.begin(), compute.operands.end());
                          },
                          [&](const Shuffle& shuffle) {
                            alive.insert({shuffle.a, shuffle.b});
                          },
                          [](const auto&) {}},
               op->node);
    alive.erase(none);
    most = std::max(most, alive.size());
  }
  return most;
}

}  // namespace

std::size_t most_alive(const Block& block) {
  std::set<Var> alive;
  return most_alive_in(block, alive);
}

}  // namespace tensir::lower
