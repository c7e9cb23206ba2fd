#include "plan/prefetching.h"

#include "lower/loops/queries.h"

namespace tensir::plan {
namespace {

struct Reach {
  std::optional<std::int64_t> blocks_ahead{};
  bool into_l1 = false;
};

std::vector<std::string> own_groups(const Program& program) {
  std::vector<std::string> groups;
  for (const Buffer& buffer : program.buffers) {
    if (group_of(program, buffer) != nullptr && buffer.item == none) groups.push_back(buffer.name);
  }
  return groups;
}

}  // namespace

bool has_nodes(const Program& program) { return std::ranges::any_of(program.buffers, &Buffer::is_lookup); }

Fetch usual_fetch(BlockNeeds block, std::int64_t items, const Target& target) {
  // Several streams get more from the memory, and one takes less from the arithmetic.
  constexpr double bytes_per_cycle_of_one_stream = 2.5;
  const bool needs_streams = static_cast<double>(block.bytes) > bytes_per_cycle_of_one_stream * block.cycles;
  if (target.miss_queue == MissQueue::shallow) return needs_streams ? Fetch::side_by_side : Fetch::in_turn;
  // A call of one item would pay most for the longer code of two stages.
  if (items == 1) return Fetch::side_by_side;
  // A block that outgrows L1 would only push the nodes out of it.
  if (block.has_nodes && needs_streams && block.bytes > target.l1_bytes) return Fetch::side_by_side_into_l2;
  if (target.miss_queue == MissQueue::deep) return needs_streams ? Fetch::in_two_stages : Fetch::side_by_side;
  // A small block is done before the next has come, and leaves room for it in L1.
  return block.bytes <= target.l1_bytes / 4 ? Fetch::far_in_two_stages : Fetch::side_by_side_into_l2;
}

void add_array_prefetches(ScheduleBuilder& builder, std::int64_t from_items) {
  // With more, the core's own prefetcher keeps the memory busy, and ours only take the place of loads.
  constexpr std::size_t most_arrays = 2;
  constexpr std::int64_t blocks_ahead = 4;
  std::vector<std::string> groups = own_groups(builder.program());
  if (groups.empty() || groups.size() > most_arrays) return;
  builder.add(step::Prefetch{std::move(groups), blocks_ahead, true,
                             from_items == 1 ? std::nullopt : std::optional(from_items)});
}

void add_prefetches(ScheduleBuilder& builder, Fetch fetch, std::int64_t from_items) {
  const std::vector<std::string> groups = own_groups(builder.program());
  if (groups.empty()) return;
  const auto ask = [&](std::vector<std::string> stream, Reach reach) {
    builder.add(step::Prefetch{std::move(stream), reach.blocks_ahead, reach.into_l1,
                               from_items == 1 ? std::nullopt : std::optional(from_items)});
  };
  const auto in_turn = [&](Reach reach) { ask(groups, reach); };
  const auto side_by_side = [&](Reach reach) {
    for (const std::string& group : groups) ask({group}, reach);
  };
  switch (fetch) {
    case Fetch::side_by_side:
      return side_by_side({.into_l1 = true});
    case Fetch::in_turn:
      return in_turn({});
    case Fetch::side_by_side_into_l2:
      return side_by_side({});
    case Fetch::twice_in_turn:
      // A core drops prefetches while its queue is full, so asking twice pays.
      in_turn({});
      return in_turn({.blocks_ahead = 2});
    case Fetch::in_two_stages:
      side_by_side({.into_l1 = true});
      return in_turn({.blocks_ahead = 2});
    case Fetch::far_in_two_stages:
      side_by_side({.into_l1 = true});
      return side_by_side({.blocks_ahead = 4});
    case Fetch::usual:
    case Fetch::count:
      return;
  }
}

}  // namespace tensir::plan
