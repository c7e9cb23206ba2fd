#include "lower/device/phases.h"
#include "lower/loops/queries.h"

namespace tensir::lower {

std::vector<Touch> find_touches(const Program& program, const Zeros& zeros, const Phase& phase) {
  TouchFinder finder(program);
  for (const Guard& guard : phase.guards) finder.read_scalar(guard.condition);
  for (const Statement* outer : phase.statements) {
    walk(*outer, [&](const Statement& statement) {
      if (const auto* nest = std::get_if<Nest>(&statement.node))
        finder.add(*nest, zeros.nests.at(statement.id));
      if (const auto* branch = std::get_if<Branch>(&statement.node)) finder.read_scalar(branch->condition);
    });
  }
  return finder.touches();
}

}  // namespace tensir::lower
