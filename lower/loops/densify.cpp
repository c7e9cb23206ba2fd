#include "lower/loops/densify.h"

#include <fmt/format.h>

#include <map>

#include "lower/loops/entry_loop.h"
#include "lower/loops/queries.h"
#include "lower/loops/row_runs.h"

namespace tensir::lower {
namespace {

constexpr double most_points = 1 << 18;
// An operand with fewer entries than one in so many points is faster entry by entry than as a dense one.
constexpr double thin = 16;

double points_of(const Program& program, const std::vector<AxisId>& axes) {
  double count = 1;
  for (const AxisId axis : axes) count *= static_cast<double>(program.extents[axis]);
  return count;
}

bool is_too_large(const Program& program, const Nest& nest) {
  // An entry is written out once for each vector of a register tile that uses it.
  constexpr double most_products = 1 << 16;
  constexpr double widest_tile = 16;
  std::vector<AxisId> axes;
  bool too_large = false;
  for_each_access(nest, [&](const Access& access) {
    const auto& pattern = program.buffers[access.buffer].pattern;
    if (!pattern) return;
    for (const AxisId axis : axes_of(access)) {
      if (!contains(axes, axis)) axes.push_back(axis);
    }
    std::vector<AxisId> others = nest.tile_order;
    std::erase_if(others, [&](AxisId axis) { return uses(program, access, axis); });
    const double products = static_cast<double>(pattern->entries.size()) *
                            std::clamp(points_of(program, others), 2.0, widest_tile);
    // An item at an offset has no known zeros either.
    too_large = too_large || products > most_products || !is_static(access);
  });
  return too_large || points_of(program, axes) > most_points;
}

// A sparse result is written out, which may leave no room to write out a constant as well.
void store_dense_under_pattern(Program& program, const Nest& nest) {
  if (!program.buffers[nest.result.buffer].pattern) return;
  for_each_input(nest, [&](const Access& input) {
    Buffer& buffer = program.buffers[input.buffer];
    if (buffer.data && !can_visit(program, {axes_of(nest.result), axes_of(input)}))
      buffer.stored_dense = true;
  });
}

class Densifier {
 public:
  // Makes the `large` buffers flat.
  Densifier(Program& program, const std::set<BufferId>& large) : program_(program) {
    for (const BufferId id : large) {
      Buffer& buffer = program.buffers[id];
      buffer.extents = {std::max<std::int64_t>(std::ssize(buffer.pattern->entries), 1)};
      buffer.strides = {1};
      patterns_[id] = std::exchange(buffer.pattern, nullptr);
    }
  }

  void rewrite(Statements& statements) {
    Statements rewritten;
    for (Statement& statement : statements) {
      for_each_body(statement, [&](Statements& body) { rewrite(body); });
      if (std::holds_alternative<Nest>(statement.node)) {
        rewrite(std::move(statement), rewritten);
      } else {
        rewritten.push_back(std::move(statement));
      }
    }
    statements = std::move(rewritten);
  }

 private:
  // The operand over whose entries the nest runs.
  struct Driver {
    Access access;
    Entries entries;
  };

  static void append(Statements& to, Statements from) { std::ranges::move(from, std::back_inserter(to)); }

  // The scalars in a sparse operand's first coordinate are the offset of its item.
  static Access in_memory(const Access& sparse, Coordinate position) {
    const auto& offset = sparse.coordinates[0].scalars;
    position.scalars.insert(position.scalars.end(), offset.begin(), offset.end());
    return {sparse.buffer, {std::move(position)}};
  }

  [[nodiscard]] std::optional<Entries> thin_entries(const Access& access) const {
    const Buffer& buffer = program_.buffers[access.buffer];
    const double points = points_of(program_, axes_of(access));
    if (const auto found = patterns_.find(access.buffer); found != patterns_.end()) {
      const ir::Pattern& pattern = *found->second;
      const double dense = static_cast<double>(pattern.rows) * static_cast<double>(pattern.columns);
      if (static_cast<double>(pattern.entries.size()) * thin < dense) return entries_of(pattern, access);
    } else if (buffer.data && is_static(access) &&
               points > (buffer.compressed && !buffer.stored_dense ? 2 : 1) * most_points) {
      return entries_of(program_, access, static_cast<std::int64_t>(points / thin));
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<Driver> driver_of(const Nest& nest) const {
    // A pattern that stays one can be reached only at known indices.
    bool possible = std::holds_alternative<SumBody>(nest.body);
    for_each_access(
        nest, [&](const Access& access) { possible = possible && !program_.buffers[access.buffer].pattern; });
    std::optional<Driver> driver;
    for_each_access(nest, [&](const Access& access) {
      if (!possible || driver) return;
      if (std::optional<Entries> entries = thin_entries(access)) driver = Driver{access, std::move(*entries)};
    });
    return driver;
  }

  // Whether the operand has the driver's entries, in the driver's order.
  [[nodiscard]] bool follows(const Access& access, const Driver& driver) const {
    if (!patterns_.contains(access.buffer) || !patterns_.contains(driver.access.buffer)) return false;
    return axes_of(access) == axes_of(driver.access) &&
           patterns_.at(access.buffer)->entries == patterns_.at(driver.access.buffer)->entries;
  }

  Statements copy_entries(const Access& sparse, BufferId dense, bool in) {
    const ir::Pattern& pattern = *patterns_.at(sparse.buffer);
    const std::string name = fmt::format("{}/{}", program_.buffers[sparse.buffer].name, in ? "in" : "out");
    Access to = whole(dense);
    EntryLoop loop(program_, name, {entries_of(pattern, to)});
    Access from = in_memory(sparse, loop.position(0));
    if (!in) std::swap(from, to);
    return loop.around({name, to, copy_of(from, program_.buffers[dense].scalar)});
  }

  Access whole(BufferId matrix) {
    const std::vector<std::int64_t>& extents = program_.buffers[matrix].extents;
    return {matrix, {along(add_axis(program_, extents[0])), along(add_axis(program_, extents[1]))}};
  }

  BufferId dense_copy(const Access& sparse, Statements& out) {
    const ir::Pattern& pattern = *patterns_.at(sparse.buffer);
    const Buffer& original = program_.buffers[sparse.buffer];
    Buffer copy{original.name + "/dense", original.scalar, Home::temporary, {pattern.rows, pattern.columns}};
    copy.varies = true;
    const Access all = whole(add_buffer(program_, copy));
    const std::vector<AxisId> axes = axes_of(all);
    const SumBody zero{copy.scalar, number_of(copy.scalar, 0), {}};
    out.push_back(make_statement(program_, make_nest(copy.name, all, zero, {axes[1], axes[0]}, {"j", "i"})));
    append(out, copy_entries(sparse, all.buffer, true));
    return all.buffer;
  }

  // Points an operand that has the driver's entries to the term's current one.
  void take_current(Access& access, const Driver& driver, EntryLoop& loop, std::size_t term) const {
    if (follows(access, driver)) {
      access = in_memory(access, loop.position(term));
    } else if (access == driver.access) {
      access = loop.value_in(access.buffer, term);
    }
  }

  Statements entry_by_entry(Nest nest, const Driver& driver) {
    const bool follows_result = follows(nest.result, driver);
    EntryLoop loop(program_, nest.name, {driver.entries});
    for_each_access(nest, [&](Access& access) { take_current(access, driver, loop, 0); });
    if (follows_result) return loop.around(std::move(nest));
    SumFrame frame(program_, nest, false);
    append(frame.before, loop.around(std::move(nest)));
    append(frame.before, std::move(frame.after));
    return std::move(frame.before);
  }

  // Whether the nest sums over the driver's entries, and over nothing else.
  [[nodiscard]] bool goes_by_rows(const Nest& nest, const Driver& driver) const {
    const auto is_covered = [&](const Loop& loop) {
      return contains(nest.tile_order, loop.axis) || contains(driver.entries.axes, loop.axis);
    };
    return program_.buffers[driver.access.buffer].compressed && nest.loops.size() > nest.tile_order.size() &&
           std::ranges::all_of(nest.loops, is_covered) && !follows(nest.result, driver) &&
           std::get<SumBody>(nest.body).terms.size() == 1;
  }

  Statements row_by_row(Nest nest, const Driver& driver) {
    RowRuns runs = row_runs(program_, driver.entries, nest.tile_order);
    SumFrame frame(program_, nest, runs.has_every_row);
    const auto add_loop = [&](const std::string& suffix, std::vector<Entries> of_terms) {
      Nest part = nest;
      part.name += "/" + suffix;
      std::vector<Term>& terms = std::get<SumBody>(part.body).terms;
      terms.resize(of_terms.size(), Term(terms[0]));
      EntryLoop loop(program_, part.name, std::move(of_terms));
      for (std::size_t term = 0; term < terms.size(); ++term) {
        for (Access& input : terms[term].inputs) take_current(input, driver, loop, term);
      }
      for (const AxisId axis : nest.tile_order) {
        if (!contains(driver.entries.axes, axis))
          replace_axis(part, axis, add_axis(program_, program_.extents[axis]));
      }
      append(frame.before, loop.around(std::move(part)));
    };
    for (auto& first : runs.firsts) add_loop(std::to_string(first.first), std::move(first.second));
    auto& sum = std::get<SumBody>(nest.body);
    sum.beta = number_of(sum.type, 1);
    if (!runs.later.empty()) add_loop("more", std::move(runs.later));
    append(frame.before, std::move(frame.after));
    return std::move(frame.before);
  }

  // Dense copies are made around each nest and not once for all, so that a result loses its entries outside
  // the pattern every time.
  void rewrite(Statement statement, Statements& out) {
    Nest& nest = std::get<Nest>(statement.node);
    const std::optional<Driver> driver = driver_of(nest);
    Statements after;
    for_each_access(nest, [&](Access& access) {
      if (!patterns_.contains(access.buffer) || (driver && follows(access, *driver))) return;
      const BufferId dense = dense_copy(access, out);
      if (&access == &nest.result) after = copy_entries(access, dense, false);
      access.buffer = dense;
      access.coordinates[0].scalars.clear();
    });
    if (!driver) {
      out.push_back(std::move(statement));
    } else if (goes_by_rows(nest, *driver)) {
      append(out, row_by_row(std::move(nest), *driver));
    } else {
      append(out, entry_by_entry(std::move(nest), *driver));
    }
    append(out, std::move(after));
  }

  Program& program_;
  std::map<BufferId, std::shared_ptr<const ir::Pattern>> patterns_;  // of the buffers that are flat now
};

}  // namespace

bool can_visit(const Program& program, const std::vector<std::vector<AxisId>>& operands) {
  std::set<AxisId> all;
  double largest = 1;
  for (const std::vector<AxisId>& axes : operands) {
    all.insert(axes.begin(), axes.end());
    largest = std::max(largest, points_of(program, axes));
  }
  // One operand's entries are limited elsewhere, but the products of several may fill all their points.
  const double points = points_of(program, {all.begin(), all.end()});
  return points <= (points == largest ? 16 * most_points : most_points);
}

void densify(Program& program) {
  std::set<BufferId> large;
  for_each_nest(program.body, [&](const Nest& nest) {
    if (!is_too_large(program, nest)) return;
    for_each_access(nest, [&](const Access& access) {
      if (program.buffers[access.buffer].pattern) large.insert(access.buffer);
    });
  });
  Densifier(program, large).rewrite(program.body);
  for_each_nest(program.body, [&](const Nest& nest) { store_dense_under_pattern(program, nest); });
  // A schedule must be able to tell the new nests apart.
  std::map<std::string, int> seen;
  for_each_nest(program.body, [&](Nest& nest) {
    if (const int count = ++seen[nest.name]; count > 1) nest.name += fmt::format("#{}", count);
  });
}

}  // namespace tensir::lower
