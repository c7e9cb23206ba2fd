#include "lower/passes/passes.h"
#include "lower/vector/vector_walk.h"

namespace tensir::lower {
namespace {

struct Uses {
  Load* load = nullptr;
  int depth = 0;  // of its definition
  int count = 0;
};

void count_uses(Block& block, int depth, std::map<Var, Uses>& loads) {
  for (Op& op : block) {
    if (const auto* add = std::get_if<Accumulate>(&op.node)) loads.erase(add->sum);
    for_each_use(op, [&](Var variable) {
      const auto found = loads.find(variable);
      if (found == loads.end()) return;
      Uses& uses = found->second;
      if (++uses.count > 1 || depth > uses.depth) uses.load->kept = true;
    });
    if (auto* load = std::get_if<Load>(&op.node); load != nullptr && ir::is_float(load->type.scalar)) {
      loads[load->result] = {load, depth, 0};
    }
    for_each_block(op, [&](Block& inner) {
      count_uses(inner, depth + (std::holds_alternative<For>(op.node) ? 1 : 0), loads);
    });
  }
}

}  // namespace

void keep_reused_loads(Block& block) {
  std::map<Var, Uses> loads;
  count_uses(block, 0, loads);
}

}  // namespace tensir::lower
