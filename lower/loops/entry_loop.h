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

class EntryLoop {
 public:
  EntryLoop(Program& program, const std::string& name, Entries entries);

  // The current entry's position, in a flat buffer.
  [[nodiscard]] Coordinate position();
  // The current entry of a constant, from a table of just the entries.
  [[nodiscard]] Access value_in(BufferId constant);
  // Runs the nest once for each entry, in place of its loops over the entries' axes.
  [[nodiscard]] Statements around(Nest nest);
  // The same for a sum with a factor that is zero elsewhere, whose result the entries may not cover.
  [[nodiscard]] Statements around_sum(Nest nest);

 private:
  Access table(const std::string& name, const ir::Tensor& data);
  BufferId look_up(const std::string& name, const std::vector<std::int64_t>& values);

  Program& program_;
  Entries entries_;
  Repeat repeat_;
  std::vector<std::pair<AxisId, BufferId>> indices_;
};

}  // namespace tensir::lower
