// Walking the loop form, and small questions about it.
#pragma once

#include <algorithm>
#include <concepts>
#include <set>
#include <utility>

#include "ir/overloaded.h"
#include "lower/loops/loops.h"

namespace tensir::lower {

inline std::int64_t ceil_div(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }
inline std::int64_t round_up(std::int64_t a, std::int64_t b) { return ceil_div(a, b) * b; }

// Calls `visit` on each list of statements directly inside the statement.
template <class AnyStatement, class Visit>
void for_each_body(AnyStatement& statement, Visit&& visit) {
  if (auto* band = std::get_if<Band>(&statement.node)) visit(band->body);
  if (auto* repeat = std::get_if<Repeat>(&statement.node)) visit(repeat->body);
  if (auto* branch = std::get_if<Branch>(&statement.node)) {
    visit(branch->then_body);
    visit(branch->else_body);
  }
}

// The statement and all inside it, in program order.
template <class AnyStatement, class Visit>
void walk(AnyStatement& statement, Visit&& visit) {
  visit(statement);
  for_each_body(statement, [&](auto& body) {
    for (auto& inner : body) walk(inner, visit);
  });
}

template <class AnyStatements, class Visit>
void for_each_statement(AnyStatements& statements, Visit&& visit) {
  for (auto& statement : statements) walk(statement, visit);
}

template <class AnyStatements, class Visit>
void for_each_nest(AnyStatements& statements, Visit&& visit) {
  for_each_statement(statements, [&](auto& statement) {
    if (auto* nest = std::get_if<Nest>(&statement.node)) visit(*nest);
  });
}

// All that the nest reads, but for the result's old value.
template <class AnyNest, class Visit>
void for_each_input(AnyNest& nest, Visit&& visit) {
  const auto maybe = [&](auto& source) {
    if (auto* access = std::get_if<Access>(&source)) visit(*access);
  };
  if (auto* sum = std::get_if<SumBody>(&nest.body)) {
    maybe(sum->beta);
    for (auto& term : sum->terms) {
      maybe(term.alpha);
      for (auto& input : term.inputs) visit(input);
    }
  } else {
    for (auto& value : std::get<MapBody>(nest.body).values) maybe(value.source);
  }
}

template <class AnyNest, class Visit>
requires std::same_as<std::remove_const_t<AnyNest>, Nest>
void for_each_result(AnyNest& nest, Visit&& visit) {
  visit(nest.result);
  for (auto& result : nest.more_results) visit(result);
}

template <class AnyNest, class Visit>
void for_each_access(AnyNest& nest, Visit&& visit) {
  for_each_result(nest, visit);
  for_each_input(nest, visit);
}

// Those of nests and of transfers.
template <class AnyStatements, class Visit>
void for_each_access_in(AnyStatements& statements, Visit&& visit) {
  for_each_statement(statements, [&](auto& statement) {
    if (auto* nest = std::get_if<Nest>(&statement.node)) for_each_access(*nest, visit);
    if (auto* transfer = std::get_if<Transfer>(&statement.node)) {
      visit(transfer->home);
      visit(transfer->copy);
    }
  });
}

AxisId add_axis(Program& program, std::int64_t extent);
BufferId add_buffer(Program& program, Buffer buffer);
Statement make_statement(Program& program, decltype(Statement::node) node);

// A nest with a loop for each of `axes`, outermost first, named by `names`.
Nest make_nest(std::string name, Access result, decltype(Nest::body) body, const std::vector<AxisId>& axes,
               const std::vector<std::string>& names);
SumBody copy_of(Access source, ir::ScalarType type);

bool uses(const Program& program, const Access& access, AxisId axis);
bool uses(const Program& program, const Term& term, AxisId axis);
// As an input, and not only as the result's old value.
bool reads(const Nest& nest, BufferId id);
// In scalars, for a dense buffer. One without strides counts as column-major.
std::int64_t stride_along(const Program& program, const Access& access, AxisId axis);
// The same, were this the access's buffer.
std::int64_t stride_along(const Program& program, const Buffer& buffer, const Access& access, AxisId axis);
// With these in the places of axes_of(access).
Access with_axes(Access access, const std::vector<AxisId>& axes);
// Whether the two differ only in what their axes are called.
bool have_same_entries(const Program& program, const Access& a, const Access& b);
// Whether it is one of the nest's results itself, and no input that equals one.
bool is_result_of(const Nest& nest, const Access& access);
bool writes_to(const Nest& nest, BufferId id);
// The scalar that stands for the index of a gather or a scatter in the access, or `none`.
BufferId lookup_in(const Program& program, const Access& access);
// The access that each lane makes by itself, or null: one with a lookup, or a result that all items share.
const Access* access_by_lane(const Program& program, const Nest& nest);
bool is_reduction(const Program& program, const Nest& nest, AxisId axis);
// The position of the first loop over which the tile stays in registers.
std::size_t first_register_loop(const Program& program, const Nest& nest);
// The bytes of the widest scalar that the nest handles.
int widest_scalar(const Program& program, const Nest& nest);
bool has_items(const Program& program);
std::int64_t block_items(const Program& program);
const ir::GroupType* group_of(const Program& program, const Buffer& buffer);

// Whether the lanes of a block use the group where it lies.
bool is_in_place(const Program& program, const Buffer& buffer);

struct Effects {
  std::set<BufferId> reads;
  std::set<BufferId> writes;
};
// Of the statement alone, without those inside it.
Effects own_effects(const Program& program, const Statement& statement);
Effects effects_of(const Program& program, const Statement& statement);
// A buffer that one writes and the other touches; `none` if they may run in either order.
BufferId conflict(const Program& program, const Effects& effects, const Statement& statement);
// Whether a nest in the statement has the buffer for an operand.
bool may_use(const Statement& statement, BufferId id);
// Whether nests use the same item of the buffer on every way through.
bool always_uses(const Program& program, const Statements& statements, BufferId id);

void replace_axis(Nest& nest, AxisId from, AxisId to);
// Gives the buffer one mode, in which a coordinate is an offset in memory.
void flatten(Program& program, BufferId id);

}  // namespace tensir::lower
