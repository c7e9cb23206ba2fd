// A whole item is copied once for all its uses. What a lane reaches at an address of its own is copied for
// each nest.
#include "lower/analysis/invariants.h"
#include "lower/analysis/zeros.h"
#include "lower/loops/queries.h"
#include "lower/steps/refusal.h"
#include "lower/steps/vectorize_items.h"

namespace tensir::lower {
namespace {

// Calls visit(body, region) for each list directly inside the statement; a band opens no region of its own.
template <class Visit>
void for_each_region(Statement& statement, int region, Visit&& visit) {
  if (auto* band = std::get_if<Band>(&statement.node)) visit(band->body, region);
  if (auto* repeat = std::get_if<Repeat>(&statement.node)) visit(repeat->body, repeat->region);
  if (auto* branch = std::get_if<Branch>(&statement.node)) {
    visit(branch->then_body, branch->then_region);
    visit(branch->else_body, branch->else_region);
  }
}

class Stager {
 public:
  Stager(Program& program, BufferId group) : program_(program), group_(group) {}

  void stage(Statements& statements, int region) {
    const auto users =
        std::ranges::count_if(statements, [&](const Statement& each) { return may_use(each, group_); });
    if (users == 0) return;
    // A pointer, or the number of another item, need be valid only for the items that use it.
    const Buffer& buffer = program_.buffers[group_];
    const bool is_valid =
        buffer.item == none && group_of(program_, buffer)->layout != ir::GroupLayout::pointers;
    if (always_uses(program_, statements, group_) || (is_valid && users > 1)) {
      stage_here(statements, region);
      return;
    }
    for (Statement& statement : statements)
      for_each_region(statement, region, [&](Statements& body, int inner) { stage(body, inner); });
  }

 private:
  // Then the copy can start from zero and be added on the way out, which saves transposing the group in.
  [[nodiscard]] bool is_only_added_to() const {
    return std::ranges::all_of(program_.body, [&](const Statement& statement) {
      const Effects effects = effects_of(program_, statement);
      const auto* nest = std::get_if<Nest>(&statement.node);
      const auto* sum = nest != nullptr ? std::get_if<SumBody>(&nest->body) : nullptr;
      const bool adds = sum != nullptr && is_literal(sum->beta, 1) &&
                        sum->type == program_.buffers[group_].scalar && is_static(nest->result);
      return !effects.reads.contains(group_) && (adds || !effects.writes.contains(group_));
    });
  }

  void stage_here(Statements& statements, int region) {
    std::ptrdiff_t first_use = 0;
    while (!may_use(statements[first_use], group_)) ++first_use;
    std::ptrdiff_t end_of_writes = std::ssize(statements);
    while (end_of_writes > 0 && !effects_of(program_, statements[end_of_writes - 1]).writes.contains(group_))
      --end_of_writes;
    const bool adds = is_only_added_to();

    Buffer staged = program_.buffers[group_];
    staged.name += "/block";
    staged.home = Home::temporary;
    staged.item = none;
    staged.region = region;
    Access home{group_, {}};
    for (const std::int64_t extent : staged.extents)
      home.coordinates.push_back(along(add_axis(program_, extent)));
    const Access copy{add_buffer(program_, staged), home.coordinates};
    for_each_nest(statements, [&](Nest& nest) {
      for_each_access(nest, [&](Access& access) {
        access.buffer = access.buffer == group_ ? copy.buffer : access.buffer;
      });
    });
    const auto transfer = [&](std::ptrdiff_t position, Transfer::Direction direction) {
      statements.insert(statements.begin() + position,
                        make_statement(program_, Transfer{direction, home, copy}));
    };
    if (end_of_writes > 0)
      transfer(end_of_writes, adds ? Transfer::Direction::add : Transfer::Direction::out);
    if (!adds) transfer(first_use, Transfer::Direction::in);
  }

  Program& program_;
  BufferId group_;
};

// The invariants stop varying before the transfers are added.
bool differs_by_lane(const Program& program, const Access& access,
                     const std::set<BufferId>& invariants = {}) {
  const Buffer& buffer = program.buffers[access.buffer];
  // An index into another item mostly picks a small part of it, and all of it would be too much.
  bool differs = buffer.shifted || (buffer.item != none && !is_static(access));
  for (const Coordinate& coordinate : access.coordinates) {
    for (const auto& term : coordinate.scalars)
      differs = differs || (program.buffers[term.first].varies && !invariants.contains(term.first));
  }
  return differs;
}

void check_gathers(const Program& program, const Statements& statements, const std::set<BufferId>& invariants,
                   bool in_band) {
  for (const Statement& statement : statements) {
    for_each_body(statement, [&](const Statements& body) {
      check_gathers(program, body, invariants, in_band || std::holds_alternative<Band>(statement.node));
    });
    const auto* nest = std::get_if<Nest>(&statement.node);
    if (nest == nullptr) continue;
    for_each_access(*nest, [&](const Access& access) {
      if (&access == access_by_lane(program, *nest) && program.buffers[access.buffer].shifted)
        refuse("{} picks from items that are taken at an offset", nest->name);
      if (&access == access_by_lane(program, *nest) || !differs_by_lane(program, access, invariants)) return;
      if (in_band)
        refuse("{} has addresses of its own for each item; put this step before 'fuse'", nest->name);
      std::int64_t entries = 1;
      for (const AxisId axis : axes_of(access)) entries *= program.extents[axis];
      if (entries > most_tracked_entries)
        refuse("each item picks more than {} scalars from {}", most_tracked_entries,
               program.buffers[access.buffer].name);
    });
  }
}

class Gatherer {
 public:
  explicit Gatherer(Program& program) : program_(program) {}

  // `available` has the gathers before here whose sources never change.
  void rewrite(Statements& statements, int region, std::vector<Transfer> available) {
    Statements rewritten;
    for (Statement& statement : statements) {
      for_each_region(statement, region,
                      [&](Statements& body, int inner) { rewrite(body, inner, available); });
      std::vector<Transfer> scatters;
      if (auto* nest = std::get_if<Nest>(&statement.node)) {
        for_each_access(*nest, [&](Access& access) {
          if (&access == access_by_lane(program_, *nest) || !differs_by_lane(program_, access)) return;
          const auto earlier = std::ranges::find_if(available, [&](const Transfer& gather) {
            return have_same_entries(program_, gather.home, access);
          });
          const Transfer gather = earlier != available.end() ? *earlier : gather_for(access, region);
          if (earlier == available.end()) {
            rewritten.push_back(make_statement(program_, gather));
            if (never_changes(program_.buffers[access.buffer])) available.push_back(gather);
          }
          if (is_result_of(*nest, access))
            scatters.push_back({Transfer::Direction::out, gather.home, gather.copy});
          access = over_axes_of(access, gather.copy.buffer);
        });
      }
      rewritten.push_back(std::move(statement));
      for (const Transfer& scatter : scatters) rewritten.push_back(make_statement(program_, scatter));
    }
    statements = std::move(rewritten);
  }

 private:
  [[nodiscard]] bool never_changes(const Buffer& buffer) const {
    return buffer.data || (buffer.home == Home::argument && !program_.parameters[buffer.argument].written);
  }

  static Access over_axes_of(const Access& access, BufferId copy) {
    Access result{copy, {}};
    for (const AxisId axis : axes_of(access)) result.coordinates.push_back(along(axis));
    return result;
  }

  Transfer gather_for(const Access& access, int region) {
    const Buffer& source = program_.buffers[access.buffer];
    Buffer copy{source.name + "/lanes", source.scalar};
    std::vector<AxisId> axes;
    for (const AxisId axis : axes_of(access))
      axes.push_back(add_axis(program_, copy.extents.emplace_back(program_.extents[axis])));
    copy.strides = ir::packed_memref(copy.scalar, copy.extents).strides;
    copy.varies = true;
    copy.region = region;
    const Access home = with_axes(access, axes);
    return {Transfer::Direction::in, home, over_axes_of(home, add_buffer(program_, std::move(copy)))};
  }

  Program& program_;
};

}  // namespace

void check_transfers(const Program& program) {
  for (const Buffer& buffer : program.buffers) {
    // A sparse matrix at an offset has lost its pattern, unless the offset is the literal 0.
    if (group_of(program, buffer) != nullptr && buffer.shifted && buffer.pattern)
      refuse("the sparse items of {} are taken at an offset", buffer.name);
  }
  const std::vector<BufferId> invariants = find_invariants(program);
  check_gathers(program, program.body, {invariants.begin(), invariants.end()}, false);
}

void add_transfers(Program& program) {
  const auto stage_groups = [&](bool written) {
    for (BufferId id = 0; id < std::ssize(program.buffers); ++id) {
      const Buffer& buffer = program.buffers[id];
      if (group_of(program, buffer) == nullptr || is_in_place(program, buffer)) continue;
      if (!buffer.shifted && program.parameters[buffer.argument].written == written)
        Stager(program, id).stage(program.body, 0);
    }
  };
  // Gathers from a group that is written must see the copy; those from any other are faster without one.
  stage_groups(true);
  Gatherer(program).rewrite(program.body, 0, {});
  stage_groups(false);
}

}  // namespace tensir::lower
