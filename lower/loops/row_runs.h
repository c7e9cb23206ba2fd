// Cuts the rows of a sparse operand into short runs of entries, each of which is summed in registers.
#pragma once

#include <map>

#include "lower/loops/entry_loop.h"

namespace tensir::lower {

// The runs of one length are given as the first entries of them all, then the second ones, and so on.
struct RowRuns {
  std::map<std::size_t, std::vector<Entries>> firsts;  // of each row, by their length
  std::vector<Entries> later;                          // all of the greatest length
  bool has_every_row = false;
};

// The entries of a row agree in their indices on `row_axes`.
RowRuns row_runs(const Program& program, const Entries& entries, const std::vector<AxisId>& row_axes);

}  // namespace tensir::lower
