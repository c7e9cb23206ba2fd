#include "plan/library_calls.h"

#include "lower/library/libraries.h"
#include "lower/loops/queries.h"
#include "plan/sketch_rules.h"

namespace tensir::plan {
namespace {

// How many products it has; 0 unless it multiplies a matrix by a matrix or a vector.
double matrix_products(const Program& program, const Nest& nest) {
  const auto* sum = std::get_if<SumBody>(&nest.body);
  if (sum == nullptr || sum->terms.size() != 1 || sum->terms[0].inputs.size() != 2) return 0;
  const std::vector<Access>& inputs = sum->terms[0].inputs;
  double products = 1;
  bool has_sum = false;
  bool has_side = false;
  for (const Loop& loop : nest.loops) {
    if (program.extents[loop.axis] == 1) continue;
    products *= static_cast<double>(program.extents[loop.axis]);
    has_sum = has_sum || is_reduction(program, nest, loop.axis);
    has_side = has_side || uses(program, inputs[0], loop.axis) != uses(program, inputs[1], loop.axis);
  }
  return has_sum && has_side ? products : 0;
}

}  // namespace

std::vector<ScheduleBuilder> schedules_with_calls(const ScheduleBuilder& plain, Library library) {
  constexpr std::size_t most_schedules = 4;
  std::vector<std::pair<std::string, double>> products;
  std::set<double> sizes;
  for (const Nest& nest : plain.nests()) {
    const double size = matrix_products(plain.program(), nest);
    if (size == 0) continue;
    products.emplace_back(nest.name, size);
    sizes.insert(size);
  }
  // A call pays from some size on.
  while (sizes.size() > most_schedules) sizes.erase(std::next(sizes.begin()));
  std::vector<ScheduleBuilder> builders;
  for (const double least : sizes) {
    ScheduleBuilder builder = plain;
    for (const auto& product : products) {
      if (product.second >= least) builder.add_if_legal(step::CallLibrary{product.first, library});
    }
    if (builder.steps().size() == plain.steps().size()) continue;
    store_full_constants_dense(builder);
    builder.add_all(accumulations(builder.loops()));
    vectorize_along_modes(builder);
    builders.push_back(std::move(builder));
  }
  return builders;
}

}  // namespace tensir::plan
