// Finding what a step names. All of this throws a Refusal where that is not there.
#pragma once

#include <span>

#include "lower/loops/queries.h"
#include "lower/steps/scheduled_loops.h"

namespace tensir::lower {

// Where a nest stands. Valid until a statement is added, removed or moved.
template <class List>
struct SiteIn {
  template <class T>
  using Like = std::conditional_t<std::is_const_v<List>, const T, T>;

  struct Place {
    List* list = nullptr;
    std::size_t index = 0;
    [[nodiscard]] Like<Statement>& statement() const { return (*list)[index]; }
    [[nodiscard]] auto iterator() const { return list->begin() + static_cast<std::ptrdiff_t>(index); }
  };
  std::vector<Place> path;  // from the top level down to the nest

  [[nodiscard]] Like<Nest>& nest() const { return std::get<Nest>(path.back().statement().node); }
  // Of its loop tree: the outermost band around the nest, or else the nest. No loop of a schedule is outside.
  [[nodiscard]] Place root() const;
  // Those of the enclosing bands, outermost first, and then its own.
  [[nodiscard]] std::vector<Like<Loop>*> loops() const;
  [[nodiscard]] Like<Loop>& loop(const std::string& name) const;
  // The position of a loop that the nest shares with no other.
  [[nodiscard]] std::size_t own_loop(const std::string& name) const;
  [[nodiscard]] std::string unused_loop_name(const std::string& wanted) const;
  void require_unshared() const;
  [[nodiscard]] int region() const;
};
using Site = SiteIn<Statements>;
using ConstSite = SiteIn<const Statements>;

Site find_nest(Statements& statements, const std::string& name);
Site find_nest(ScheduledLoops& loops, const std::string& name);
ConstSite find_nest(const ScheduledLoops& loops, const std::string& name);
// One whose loops are ours, and not a library's.
ConstSite find_loop_nest(const ScheduledLoops& loops, const std::string& name);
bool has_nest(const Program& program, const std::string& name);

BufferId find_buffer(const Program& program, const std::string& name);
BufferId find_group(const Program& program, const std::string& name);

// Moves the nest's loops, down to this one, into bands, and gives the depth in the path of that loop's band.
// The site follows the nest.
std::size_t share_loops(Site& site, const std::string& loop, StatementId& next_statement);
// Refuses unless the statement may change places with all the others.
void require_independent(const Program& program, const Statement& statement,
                         std::span<const Statement> others);
bool has_packed_operand(const Program& program, const Nest& nest);

}  // namespace tensir::lower
