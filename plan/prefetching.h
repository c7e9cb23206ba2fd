// The ways to prefetch a function's groups, and which one suits a target.
#pragma once

#include "lower/target.h"
#include "plan/schedule_builder.h"

namespace tensir::plan {

// The settings of the prefetch knob.
enum class Fetch : std::uint8_t {
  usual,
  side_by_side,  // each group a stream of its own, into L1
  in_turn,       // one group after the other, into L2
  side_by_side_into_l2,
  twice_in_turn,
  in_two_stages,
  far_in_two_stages,
  count
};

struct BlockNeeds {
  std::int64_t bytes = 0;
  double cycles = 0;
  bool has_nodes = false;
};

// Whether it gathers or scatters.
bool has_nodes(const Program& program);

// What Fetch::usual stands for, in calls of so many items.
Fetch usual_fetch(BlockNeeds block, std::int64_t items, const Target& target);
// For calls of `from_items` or more, where each item is one entry of plain arrays.
void add_array_prefetches(ScheduleBuilder& builder, std::int64_t from_items);
// For calls of `from_items` or more.
void add_prefetches(ScheduleBuilder& builder, Fetch fetch, std::int64_t from_items);

}  // namespace tensir::plan
