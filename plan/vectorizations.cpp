#include "plan/vectorizations.h"

#include <numeric>

#include "plan/fibre_vectors.h"
#include "plan/merge_modes.h"
#include "plan/vector_axes.h"

namespace tensir::plan {
namespace {

// Blocks of one vector and of two, for the widest floats that the function computes in.
std::vector<std::int64_t> block_sizes(const Program& program, const Target& target, std::int64_t items) {
  int widest = 0;
  for_each_nest(program.body, [&](const Nest& nest) {
    if (!nest.loops.empty()) widest = std::max(widest, widest_scalar(program, nest));
  });
  const std::int64_t lanes = std::min(target.vector_bytes / (widest == 0 ? 8 : widest), 32);
  // One vector of each plain array is too little work for a block.
  if (const std::int64_t long_block = std::min<std::int64_t>(8 * lanes, 64);
      long_block <= items && has_scalar_items(program))
    return {long_block};
  for (const Parameter& parameter : program.parameters) {
    const auto* group = std::get_if<ir::GroupType>(&parameter.type);
    if (group == nullptr || group->layout != ir::GroupLayout::interleaved) continue;
    // A layout that is narrower than our vectors may still be faster in place than copied.
    if (group->parameter % lanes != 0) return {lanes, std::gcd(group->parameter, lanes)};
    if (group->parameter % (2 * lanes) != 0) return {lanes};
  }
  return {lanes, 2 * lanes};
}

}  // namespace

bool has_scalar_items(const Program& program) {
  return std::ranges::all_of(program.buffers, [&](const Buffer& buffer) {
    const ir::GroupType* group = group_of(program, buffer);
    if (group == nullptr) return !buffer.varies || entry_count(buffer) <= 16;
    return group->layout == ir::GroupLayout::distance && group->parameter == 1;
  });
}

// A block runs each version that any of its items picks, so gathering the constants may cost it less.
std::vector<ScheduleBuilder> vectorizations(const ScheduleBuilder& plain,
                                            std::optional<LongRuns> accumulating, const Target& target,
                                            std::int64_t items) {
  std::vector<ScheduleBuilder> builders{plain, plain};
  builders[0].add_all(specializations(plain.loops(), Lookups::all));
  builders[1].add_all(specializations(plain.loops(), Lookups::same_for_all_items));
  if (builders[0].steps().size() == builders[1].steps().size()) builders.pop_back();
  const ScheduleBuilder specialized = builders[0];
  std::vector<ScheduleBuilder> ways;
  for (ScheduleBuilder& builder : builders) {
    if (accumulating) builder.add_all(accumulations(builder.loops(), *accumulating));
    for (const std::int64_t block : block_sizes(builder.program(), target, items)) {
      if (block <= 2 * items && builder.allows(step::VectorizeItems{block}))
        ways.emplace_back(builder).add(step::VectorizeItems{block});
    }
  }
  const auto is_in_place = [&](const ScheduleBuilder& way) {
    return way.program().interleave != 0 && block_items(way.program()) <= items;
  };
  if (std::ranges::any_of(ways, is_in_place)) return ways;
  vectorize_along_modes(ways.emplace_back(builders[0]), items);
  const double one_by_one = cycles_along_vectors(ways.back());
  ScheduleBuilder merged = builders[0];
  ScheduleBuilder turned = builders[0];
  vectorize_along_modes(builders[0], items, SparseVectors::only_small_and_adjacent);
  if (builders[0].steps() != ways.back().steps()) ways.push_back(std::move(builders[0]));
  if (merge_modes(merged)) vectorize_along_modes(ways.emplace_back(std::move(merged)), items);
  for (ScheduleBuilder& together : vectorized_together(specialized, accumulating, items)) {
    if (cycles_along_vectors(together) < one_by_one && together.steps() != ways.back().steps())
      ways.push_back(std::move(together));
  }
  if (vectorize_across_fibres(turned)) vectorize_along_modes(ways.emplace_back(std::move(turned)), items);
  return ways;
}

}  // namespace tensir::plan
