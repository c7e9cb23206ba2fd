#include "lower/loops/densify.h"

#include <fmt/format.h>

#include <map>

#include "lower/loops/queries.h"

namespace tensir::lower {
namespace {

bool is_too_large(const Program& program, const Nest& nest) {
  constexpr std::size_t most_entries = 1 << 17;
  std::vector<std::vector<AxisId>> operands;
  bool too_large = false;
  for_each_access(nest, [&](const Access& access) {
    const auto& pattern = program.buffers[access.buffer].pattern;
    if (!pattern) return;
    operands.push_back(axes_of(access));
    too_large = too_large || pattern->entries.size() > most_entries;
  });
  return too_large || !can_visit(program, operands);
}

// Copies each entry of the pattern between the sparse argument, now flat, and the dense temporary.
Statement copy_entries(Program& program, const ir::Pattern& pattern, BufferId sparse, BufferId dense,
                       bool in) {
  const std::string name = fmt::format("{}/{}", program.buffers[sparse].name, in ? "in" : "out");
  const std::int64_t count = std::ssize(pattern.entries);
  const auto scalar = [&](const char* suffix) {
    return add_buffer(program, {name + suffix, ir::ScalarType::i64});
  };
  Repeat repeat{scalar(".entry"), 0, count, none};
  const Coordinate entry{0, {}, {{repeat.counter, 1}}};
  Access to{dense, {}};
  for (const auto member : {&ir::Pattern::Entry::row, &ir::Pattern::Entry::column}) {
    auto indices = std::make_shared<ir::Tensor>(ir::zero_tensor(ir::ScalarType::i64, {count}));
    for (std::int64_t i = 0; i < count; ++i) ir::set_entry(*indices, i, pattern.entries[i].*member);
    Buffer table{"@" + pattern.name, ir::ScalarType::i64, Home::constant, {count}};
    table.data = indices;
    table.stored_dense = true;
    const BufferId index = scalar(to.coordinates.empty() ? ".row" : ".column");
    const SumBody load = copy_of({add_buffer(program, table), {entry}}, ir::ScalarType::i64);
    repeat.body.push_back(make_statement(program, Nest{program.buffers[index].name, {index, {}}, load}));
    to.coordinates.push_back({0, {}, {{index, 1}}});
  }
  Access from{sparse, {entry}};
  if (!in) std::swap(from, to);
  repeat.body.push_back(
      make_statement(program, Nest{name, to, copy_of(from, program.buffers[dense].scalar)}));
  return make_statement(program, std::move(repeat));
}

// Around each nest and not once for all, so that a result loses its entries outside the pattern every time.
void densify(Program& program, Statements& statements, const std::vector<Buffer>& originals) {
  Statements rewritten;
  for (Statement& statement : statements) {
    for_each_body(statement, [&](Statements& body) { densify(program, body, originals); });
    Statements after;
    if (auto* nest = std::get_if<Nest>(&statement.node)) {
      for_each_access(*nest, [&](Access& access) {
        const Buffer& original = originals[access.buffer];
        if (!original.pattern || program.buffers[access.buffer].pattern) return;
        Buffer copy{original.name + "/dense", original.scalar, Home::temporary, original.extents};
        copy.varies = true;
        const BufferId dense = add_buffer(program, copy);
        const AxisId row = add_axis(program, original.extents[0]);
        const AxisId column = add_axis(program, original.extents[1]);
        const SumBody zero{original.scalar, number_of(original.scalar, 0), {}};
        rewritten.push_back(make_statement(program, make_nest(copy.name, {dense, {along(row), along(column)}},
                                                              zero, {column, row}, {"j", "i"})));
        rewritten.push_back(copy_entries(program, *original.pattern, access.buffer, dense, true));
        if (&access == &nest->result) {
          after.push_back(copy_entries(program, *original.pattern, access.buffer, dense, false));
        }
        access.buffer = dense;
      });
    }
    rewritten.push_back(std::move(statement));
    std::ranges::move(after, std::back_inserter(rewritten));
  }
  statements = std::move(rewritten);
}

}  // namespace

bool can_visit(const Program& program, const std::vector<std::vector<AxisId>>& operands) {
  const auto points = [&](const auto& axes) {
    double count = 1;
    for (const AxisId axis : axes) count *= static_cast<double>(program.extents[axis]);
    return count;
  };
  std::set<AxisId> all;
  double largest = 1;
  for (const std::vector<AxisId>& axes : operands) {
    all.insert(axes.begin(), axes.end());
    largest = std::max(largest, points(axes));
  }
  // One operand's entries are limited elsewhere, but the products of several may fill all their points.
  return points(all) <= (points(all) == largest ? 1 << 22 : 1 << 18);
}

void densify(Program& program) {
  std::set<BufferId> large;
  for_each_nest(program.body, [&](const Nest& nest) {
    if (!is_too_large(program, nest)) return;
    for_each_access(nest, [&](const Access& access) {
      if (program.buffers[access.buffer].pattern) large.insert(access.buffer);
    });
  });
  if (large.empty()) return;
  const std::vector<Buffer> originals = program.buffers;
  for (const BufferId id : large) {
    Buffer& buffer = program.buffers[id];
    buffer.extents = {std::ssize(buffer.pattern->entries)};
    buffer.strides = {1};
    buffer.pattern = nullptr;
  }
  densify(program, program.body, originals);
  // A schedule must be able to tell the new nests apart.
  std::map<std::string, int> seen;
  for_each_nest(program.body, [&](Nest& nest) {
    if (const int count = ++seen[nest.name]; count > 1) nest.name += fmt::format("#{}", count);
  });
}

}  // namespace tensir::lower
