#include "lower/loops/build_loops.h"
#include "lower/loops/queries.h"
#include "plan/namespace.h"
#include "plan/rewrites.h"

namespace tensir::plan {
namespace {

std::vector<std::string> names_of_nests(const algebra::Program& operations) {
  std::vector<std::string> names;
  const Program loops = build_loops(operations);
  for_each_nest(loops.body, [&](const Nest& nest) { names.push_back(nest.name); });
  return names;
}

}  // namespace

std::vector<algebra::Step> choose_compressions(algebra::Program& program) {
  std::vector<algebra::Step> steps;
  for (const Buffer& matrix : std::vector(program.buffers)) {
    // Smaller ones are always written out, or dense.
    if ((!matrix.data && !matrix.pattern) || entry_count(matrix) <= most_tracked_entries) continue;
    algebra::Program compressed = program;
    algebra::apply(compressed, algebra::Compress{matrix.name});
    if (names_of_nests(compressed) == names_of_nests(program)) continue;
    program = std::move(compressed);
    steps.emplace_back(algebra::Compress{matrix.name});
  }
  return steps;
}

}  // namespace tensir::plan
