#include "lower/passes/passes.h"
#include "lower/vector/vector_walk.h"

namespace tensir::lower {

void outline_sections(Block& block) {
  constexpr std::int64_t small_kernel = 400;
  constexpr std::int64_t small_section = 24;
  if (op_count(block) <= small_kernel) return;
  for_each_op(block, [](Op& op) {
    if (auto* section = std::get_if<Section>(&op.node))
      section->outlined = op_count(section->body) > small_section;
  });
}

}  // namespace tensir::lower
