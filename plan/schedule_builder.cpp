#include "plan/schedule_builder.h"

#include <fmt/format.h>

namespace tensir::plan {

void report_illegal_plan(const Program& program, const std::string& step, const std::string& reason) {
  throw ir::Error(fmt::format("a fault in tensir: it planned the step '{}' for @{}, which is refused: {}",
                              step, program.name, reason));
}

const std::string& loop_name(const Nest& nest, AxisId axis) {
  return std::find_if(nest.loops.rbegin(), nest.loops.rend(),
                      [&](const Loop& loop) { return loop.axis == axis; })
      ->name;
}

}  // namespace tensir::plan
