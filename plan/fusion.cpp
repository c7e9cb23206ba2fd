#include "plan/fusion.h"

#include "lower/analysis/analyze_zeros.h"
#include "lower/analysis/constant_matrices.h"
#include "lower/loops/queries.h"
#include "plan/large_product.h"

namespace tensir::plan {
namespace {

constexpr std::size_t most_members = 12;

bool is_entrywise(const Program& program, const Nest& nest) {
  return first_register_loop(program, nest) == nest.loops.size();
}

double bytes_of(const Program& program, const Access& access) {
  auto bytes = static_cast<double>(ir::size_of(program.buffers[access.buffer].scalar));
  for (const AxisId axis : axes_of(access)) bytes *= static_cast<double>(program.extents[axis]);
  return bytes * static_cast<double>(uses(program, access, program.item_axis) ? block_items(program) : 1);
}

// What the nests touch that an earlier one of them has touched.
double repeated_bytes(const Program& program, const std::vector<Nest>& nests) {
  std::set<std::vector<std::int64_t>> views;
  double bytes = 0;
  for (const Nest& nest : nests) {
    for_each_access(nest, [&](const Access& access) {
      std::vector<std::int64_t> view{access.buffer};
      for (const Coordinate& coordinate : access.coordinates) view.push_back(coordinate.offset);
      if (!views.insert(view).second) bytes += bytes_of(program, access);
    });
  }
  return bytes;
}

// Whether a tile without the axis still uses each loaded value more than once.
bool keeps_reuse(const Program& program, const Nest& nest, AxisId axis) {
  if (axis == nest.vector_axis) return false;
  bool keeps = true;
  for_each_input(nest, [&](const Access& input) {
    const auto is_spare = [&](AxisId other) {
      return other != axis && !uses(program, input, other) &&
             program.extents[other] > (other == nest.vector_axis ? nest.lanes : 1);
    };
    keeps = keeps && (uses(program, input, axis) || std::ranges::any_of(nest.tile_order, is_spare));
  });
  return keeps || is_entrywise(program, nest);
}

// Whether it does so little at each index of the axis that all of that can be written out.
bool is_pointwise(const Program& program, const Nest& nest, AxisId axis) {
  constexpr std::int64_t most_vectors = 27;
  std::int64_t vectors = 1;
  for (const Loop& loop : nest.loops) {
    if (loop.axis == axis) continue;
    vectors *= ceil_div(program.extents[loop.axis], loop.axis == nest.vector_axis ? nest.lanes : 1);
    if (vectors > most_vectors) return false;
  }
  return contains(nest.tile_order, axis) && program.extents[axis] > vectors;
}

// The vectorized nests. Without `any_zeros`, only those in which no zeros are skipped but those of constants;
// others are tiled around their zeros.
std::set<std::string> fusable_nests(const Program& program, bool any_zeros) {
  const Zeros zeros = analyze_zeros(program);
  std::set<std::string> names;
  for_each_statement(program.body, [&](const Statement& statement) {
    const auto* nest = std::get_if<Nest>(&statement.node);
    if (nest == nullptr || nest->vector_axis == none || is_large_product(program, *nest) ||
        entry_count(program.buffers[nest->result.buffer]) > most_tracked_entries)
      return;
    const NestZeros& own = zeros.nests.at(statement.id);
    bool dense = own.demand.axes().empty() && !own.demand.is_empty() && own.result.axes().empty();
    for (std::size_t t = 0; t < own.inputs.size(); ++t) {
      const Term& term = std::get<SumBody>(nest->body).terms[t];
      for (std::size_t i = 0; i < term.inputs.size(); ++i)
        dense = dense && (own.inputs[t][i].axes().empty() || program.buffers[term.inputs[i].buffer].data);
    }
    if (dense || any_zeros) names.insert(nest->name);
  });
  return names;
}

// A consumer, with the producers that are fused into it.
struct Group {
  ScheduleBuilder trial;
  std::vector<Nest> members;  // the consumer first
  Fusion fusion{};
  std::vector<Step> before_tiling{};
  double saved_bytes = 0;  // that are not loaded again, or stay in L1
};

class Fuser {
 public:
  Fuser(const ScheduleBuilder& builder, Slices slices)
      : builder_(builder), program_(builder.program()), slices_(slices), nests_(builder.nests()) {}

  // Without a loop to slice along, only entry-wise nests are taken.
  [[nodiscard]] std::optional<Group> gather(std::size_t last, const Loop* sliced) const {
    const Nest& consumer = nests_[last];
    if (sliced != nullptr ? !suits_slices(program_, consumer, sliced->axis)
                          : !is_entrywise(program_, consumer))
      return std::nullopt;
    Group group{builder_, {consumer}};
    if (sliced != nullptr) {
      size_slice(group, consumer, sliced->name, *sliced);
      if (sliced != &consumer.loops[0])
        group.before_tiling.emplace_back(
            step::Interchange{consumer.name, {sliced->name, consumer.loops[0].name}});
      for (const Step& step : group.before_tiling) {
        if (!group.trial.add_if_legal(step)) return std::nullopt;
      }
    }
    std::vector<Nest> run{consumer};  // of entry-wise nests, the last one first
    for (std::size_t i = last; i-- > 0 && last - i < most_members && available.contains(nests_[i].name);) {
      const Nest& producer = nests_[i];
      if (slices_ != Slices::thick && slices_ != Slices::of_points && join(group, run[0], producer)) {
        run.push_back(producer);
      } else if (sliced != nullptr && slice(group, producer, *sliced)) {
        finish_run(group, std::exchange(run, {producer}));
      } else {
        continue;
      }
      group.members.push_back(producer);
    }
    finish_run(group, run);
    if (sliced != nullptr) group.saved_bytes += repeated_bytes(program_, group.members);
    const auto entrywise = [&](const Nest& nest) { return is_entrywise(program_, nest); };
    if (group.members.size() < 2 ||
        (!takes_any_products() && std::ranges::none_of(group.members, entrywise)) ||
        (sliced != nullptr && slices_ != Slices::of_points && std::ranges::all_of(group.members, entrywise)))
      return std::nullopt;
    return group;
  }

  // Of any products, the last group, since trying all of them again after each would take long.
  [[nodiscard]] std::optional<Group> best_group() {
    std::optional<Group> best;
    const auto consider = [&](std::size_t last, const Loop* sliced) {
      std::optional<Group> group = gather(last, sliced);
      if (group && (!best || group->saved_bytes >= best->saved_bytes)) best = std::move(group);
    };
    for (std::size_t last = nests_.size(); last-- > 1 && !(best && takes_any_products());) {
      if (!available.contains(nests_[last].name) || !available.contains(nests_[last - 1].name)) continue;
      for (auto loop = nests_[last].loops.rbegin(); loop != nests_[last].loops.rend(); ++loop) {
        if (slices_ != Slices::none_at_all && contains(nests_[last].tile_order, loop->axis) &&
            program_.extents[loop->axis] > 1)
          consider(last, &*loop);
      }
      if (slices_ != Slices::of_points) consider(last, nullptr);
      if (takes_any_products()) available.erase(nests_[last].name);
    }
    return best;
  }

  [[nodiscard]] bool takes_any_products() const {
    return slices_ == Slices::thin || slices_ == Slices::thick;
  }

  std::set<std::string> available;

 private:
  static bool add_if_legal(Group& group, const Step& step) {
    if (!group.trial.add_if_legal(step)) return false;
    group.fusion.steps.push_back(step);
    return true;
  }

  // Each row of a constant matrix has code of its own, and shares terms with the others.
  [[nodiscard]] bool suits_slices(const Program& program, const Nest& nest, AxisId axis) const {
    if (slices_ == Slices::of_points) return is_pointwise(program, nest, axis);
    if (!takes_any_products()) return keeps_reuse(program, nest, axis);
    return axis != nest.vector_axis && axis != matrix_rows(program, nest);
  }

  void size_slice(Group& group, const Nest& nest, const std::string& loop, const Loop& sliced) const {
    group.fusion.untiled[nest.name] = {loop};
    if (slices_ == Slices::of_points) {
      step::Registers registers{nest.name, {}};
      for (const Loop& other : nest.loops) {
        if (other.name == loop || !contains(nest.tile_order, other.axis)) continue;
        group.fusion.untiled[nest.name].push_back(other.name);
        if (other.step < program_.extents[other.axis])
          registers.sizes.emplace_back(other.name, program_.extents[other.axis]);
      }
      if (!registers.sizes.empty()) group.before_tiling.emplace_back(std::move(registers));
    }
    const std::int64_t extent = program_.extents[sliced.axis];
    if (slices_ == Slices::thick && extent > 3)
      group.before_tiling.emplace_back(step::Registers{nest.name, {{loop, extent % 3 == 0 ? 3 : 2}}});
  }

  // The innermost loop that stays one.
  [[nodiscard]] const Loop* innermost(const Nest& nest) const {
    const auto loop = std::find_if(nest.loops.rbegin(), nest.loops.rend(),
                                   [&](const Loop& any) { return any.step < program_.extents[any.axis]; });
    return loop == nest.loops.rend() ? nullptr : &*loop;
  }

  bool join(Group& group, const Nest& head, const Nest& producer) const {
    return is_entrywise(program_, head) && is_entrywise(program_, producer) && producer.lanes == head.lanes &&
           producer.loops.size() == head.loops.size() && innermost(head) != nullptr &&
           add_if_legal(group, step::Fuse{producer.name, head.name, innermost(head)->name});
  }

  bool slice(Group& group, const Nest& producer, const Loop& sliced) const {
    const step::Fuse fuse{producer.name, group.members[0].name, sliced.name};
    const auto is_fed = [&](const Nest& member) { return reads(member, producer.result.buffer); };
    if ((takes_any_products() && std::ranges::none_of(group.members, is_fed)) || !group.trial.allows(fuse))
      return false;
    ScheduleBuilder with_it = group.trial;
    with_it.add(fuse);
    const Nest fused = with_it.nest(producer.name);
    if (!suits_slices(with_it.program(), fused, sliced.axis)) return false;
    group.trial = std::move(with_it);
    group.fusion.steps.emplace_back(fuse);
    size_slice(group, producer, loop_name(fused, sliced.axis), sliced);
    return true;
  }

  void finish_run(Group& group, const std::vector<Nest>& run) const {
    constexpr std::int64_t most_written_out = 8;
    if (run.size() < 2) return;
    for (const Nest& nest : run) {
      for (const Loop& loop : nest.loops) group.fusion.untiled[nest.name].push_back(loop.name);
    }
    const Loop& loop = *innermost(run[0]);
    if (program_.extents[loop.axis] <= most_written_out * loop.step)
      group.trial.add(group.fusion.steps.emplace_back(step::Unroll{run[0].name, loop.name}));
    group.saved_bytes += repeated_bytes(program_, run);
  }

  const ScheduleBuilder& builder_;
  const Program& program_;
  Slices slices_;
  std::vector<Nest> nests_;
};

}  // namespace

Fusion plan_fusion(ScheduleBuilder& builder, const Target& target, Slices slices) {
  // Every group of nests is tried again after each that is chosen.
  constexpr std::size_t most_nests = 48;
  const Program& program = builder.program();
  const std::vector<Nest> nests = builder.nests();
  double bytes = -repeated_bytes(program, nests);
  for (const Nest& nest : nests)
    for_each_access(nest, [&](const Access& access) { bytes += bytes_of(program, access); });
  const bool is_for_cache = slices != Slices::none_at_all && slices != Slices::of_points;
  if (nests.size() > most_nests || (is_for_cache && bytes <= target.l1_bytes)) return {};

  Fuser fuser(builder, slices);
  fuser.available = fusable_nests(program, fuser.takes_any_products());
  const auto is_wanted = [&](const Nest& nest) {
    return fuser.available.contains(nest.name) && (fuser.takes_any_products() || is_entrywise(program, nest));
  };
  Fusion fusion;
  std::vector<Step> before_tiling;
  while (std::ranges::any_of(nests, is_wanted)) {
    std::optional<Group> group = fuser.best_group();
    if (!group) break;
    for (const Nest& member : group->members) fuser.available.erase(member.name);
    fusion.untiled.merge(group->fusion.untiled);
    std::ranges::move(group->fusion.steps, std::back_inserter(fusion.steps));
    std::ranges::move(group->before_tiling, std::back_inserter(before_tiling));
  }
  for (const Step& step : before_tiling) builder.add_if_legal(step);
  return fusion;
}

bool recompute_entrywise(ScheduleBuilder& builder) {
  constexpr std::size_t most_twins = 12;
  const std::size_t before = builder.steps().size();
  const std::vector<Nest> nests = builder.nests();
  for (auto producer = nests.begin(); producer != nests.end(); ++producer) {
    if (!is_entrywise(builder.program(), *producer)) continue;
    bool has_reader = false;
    for (auto reader = producer + 1; reader != nests.end() && builder.steps().size() < before + most_twins;
         ++reader) {
      if (reads(*reader, producer->result.buffer) && std::exchange(has_reader, true))
        builder.add_if_legal(step::Recompute{producer->name, reader->name});
    }
  }
  return builder.steps().size() > before;
}

void fuse_epilogues(ScheduleBuilder& builder) {
  // An epilogue that is retiled here in vain is no part of any later pair.
  ScheduleBuilder trial = builder;
  const std::vector<Nest> nests = builder.nests();
  for (std::size_t i = 1; i < nests.size(); ++i) {
    const Nest& product = nests[i - 1];
    const Nest& epilogue = nests[i];
    const Program& program = builder.program();
    if (is_entrywise(program, product) || !is_entrywise(program, epilogue)) continue;
    // The epilogue's loop for each axis of the product's result.
    std::map<AxisId, std::string> names;
    for_each_input(epilogue, [&](const Access& input) {
      const std::vector<AxisId> ours = axes_of(input);
      const std::vector<AxisId> theirs = axes_of(product.result);
      if (input.buffer != product.result.buffer || ours.size() != theirs.size()) return;
      for (const Loop& loop : epilogue.loops) {
        const auto mode = std::ranges::find(ours, loop.axis);
        if (mode != ours.end()) names[theirs[mode - ours.begin()]] = loop.name;
        if (loop.axis == program.item_axis) names[loop.axis] = loop.name;
      }
    });
    const auto is_named = [&](AxisId axis) { return names.contains(axis); };
    std::vector<std::string> order;
    std::map<AxisId, std::int64_t> steps;
    for (const Loop& loop : product.loops) {
      if (!is_named(loop.axis)) continue;
      order.push_back(names[loop.axis]);
      steps[loop.axis] = loop.step;
    }
    if (order.empty() || !std::ranges::all_of(product.tile_order, is_named) ||
        order.size() != epilogue.loops.size())
      continue;
    step::Registers registers{epilogue.name, {}};
    for (const AxisId axis : product.tile_order) registers.sizes.emplace_back(names[axis], steps[axis]);
    const std::size_t before = trial.steps().size();
    if (order.size() > 1) trial.add_if_legal(step::Interchange{epilogue.name, order});
    if (trial.add_if_legal(registers) &&
        trial.add_if_legal(step::Fuse{product.name, epilogue.name, order.back()}))
      builder.add_all(std::span(trial.steps()).subspan(before));
  }
}

}  // namespace tensir::plan
