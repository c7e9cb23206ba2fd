#include "lower/loops/canonicalize.h"

#include <array>

#include "lower/loops/queries.h"

namespace tensir::lower {
namespace {

template <class Node>
std::optional<Statements> drop_single_iterations(Program& program, const Statement& statement) {
  const auto runs_once = [&](const Loop& loop) {
    return !loop.structural && loop.step >= program.extents[loop.axis];
  };
  const auto* node = std::get_if<Node>(&statement.node);
  if (node == nullptr || std::ranges::none_of(node->loops, runs_once)) return std::nullopt;
  Node shorter = *node;
  std::erase_if(shorter.loops, runs_once);
  return Statements{{statement.id, std::move(shorter)}};
}

std::optional<Statements> inline_band_of_rank_0(Program& /*program*/, const Statement& statement) {
  const auto* band = std::get_if<Band>(&statement.node);
  if (band == nullptr || !band->loops.empty() || band->structural) return std::nullopt;
  return band->body;
}

std::optional<Statements> inline_single_repeat(Program& program, const Statement& statement) {
  const auto* repeat = std::get_if<Repeat>(&statement.node);
  if (repeat == nullptr || repeat->structural || repeat->begin >= repeat->end ||
      repeat->begin + 1 != repeat->end) {
    return std::nullopt;
  }
  const Buffer& counter = program.buffers[repeat->counter];
  const MapBody first{{{counter.scalar, ir::Number(repeat->begin)}}};
  Statements body{make_statement(program, Nest{counter.name, {repeat->counter, {}}, first})};
  body.insert(body.end(), repeat->body.begin(), repeat->body.end());
  return body;
}

std::optional<Statements> drop_idle(Program& /*program*/, const Statement& statement) {
  const bool idle = std::visit(
      Overloaded{[](const Band& band) { return !band.structural && band.body.empty(); },
                 [](const Repeat& loop) {
                   return !loop.structural && (loop.body.empty() || loop.begin >= loop.end);
                 },
                 [](const Branch& branch) { return branch.then_body.empty() && branch.else_body.empty(); },
                 [](const Nest&) { return false; }, [](const Transfer&) { return false; }},
      statement.node);
  return idle ? std::optional(Statements{}) : std::nullopt;
}

}  // namespace

std::span<const Rewrite> canonical_rewrites() {
  static const std::array<Rewrite, 5> rewrites{drop_idle, drop_single_iterations<Nest>,
                                               drop_single_iterations<Band>, inline_band_of_rank_0,
                                               inline_single_repeat};
  return rewrites;
}

}  // namespace tensir::lower
