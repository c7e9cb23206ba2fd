// Sparse operands that are too large to write out: a loop goes over their entries, with indices from tables.
#pragma once

#include <optional>

#include "lower/loops/loops.h"

namespace tensir::lower {

// The points of an operand's axes at which it has an entry.
struct Entries {
  std::vector<AxisId> axes;
  std::vector<std::vector<std::int64_t>> indices;  // for each axis, that of every entry
  std::vector<std::int64_t> positions;             // of every entry, in memory
};

// Both take the access as it is to the matrix, and not to its memory.
Entries entries_of(const ir::Pattern& pattern, const Access& access);
// Nothing where there are more than `most`.
std::optional<Entries> entries_of(const Program& program, const Access& constant, std::int64_t most);

// Each iteration takes an entry for each term of its nest.
class EntryLoop {
 public:
  // The entries of one iteration must agree in their indices on the axes of the nest's result.
  EntryLoop(Program& program, const std::string& name, std::vector<Entries> of_terms);

  // The position of the term's current entry, in a flat buffer.
  [[nodiscard]] Coordinate position(std::size_t term);
  // The term's current entry of a constant, from a table of just its entries.
  [[nodiscard]] Access value_in(BufferId constant, std::size_t term);
  // Runs the nest once in each iteration, in place of its loops over the entries' axes.
  [[nodiscard]] Statements around(Nest nest);

 private:
  Access table(const std::string& name, const ir::Tensor& data);
  BufferId look_up(const std::string& name, const std::vector<std::int64_t>& values);

  Program& program_;
  std::vector<Entries> of_terms_;
  Repeat repeat_;
  std::vector<std::vector<BufferId>> indices_;  // for each term and axis
};

// What stands around the loops of a sum with a factor that is zero outside its entries.
struct SumFrame {
  // Leaves the nest as the first visit to each entry of its result must be; `visits_all` if it is certain
  // that there is one, and that later ones are told apart.
  SumFrame(Program& program, Nest& nest, bool visits_all);

  Statements before;
  Statements after;
};

}  // namespace tensir::lower
