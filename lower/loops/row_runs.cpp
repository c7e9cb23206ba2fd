#include "lower/loops/row_runs.h"

#include <span>

namespace tensir::lower {
namespace {

// Each entry of a run needs a register for its address.
constexpr std::size_t longest_run = 8;

void add_run(std::vector<Entries>& runs, const Entries& entries, std::span<const std::size_t> run) {
  if (runs.empty())
    runs.assign(run.size(), {entries.axes, decltype(Entries::indices)(entries.axes.size()), {}});
  for (std::size_t place = 0; place < run.size(); ++place) {
    runs[place].positions.push_back(entries.positions[run[place]]);
    for (std::size_t i = 0; i < entries.axes.size(); ++i)
      runs[place].indices[i].push_back(entries.indices[i][run[place]]);
  }
}

}  // namespace

RowRuns row_runs(const Program& program, const Entries& entries, const std::vector<AxisId>& row_axes) {
  std::vector<std::int64_t> row_of(entries.positions.size());
  std::int64_t all_rows = 1;
  for (std::size_t i = 0; i < entries.axes.size(); ++i) {
    if (!contains(row_axes, entries.axes[i])) continue;
    for (std::size_t entry = 0; entry < row_of.size(); ++entry)
      row_of[entry] += entries.indices[i][entry] * all_rows;
    all_rows *= program.extents[entries.axes[i]];
  }
  std::map<std::int64_t, std::vector<std::size_t>> rows;
  for (std::size_t entry = 0; entry < row_of.size(); ++entry) rows[row_of[entry]].push_back(entry);

  RowRuns runs;
  runs.has_every_row = std::ssize(rows) == all_rows;
  for (const auto& row : rows) {
    const std::span<const std::size_t> all(row.second);
    const std::size_t first = (all.size() - 1) % longest_run + 1;
    add_run(runs.firsts[first], entries, all.first(first));
    for (std::size_t done = first; done < all.size(); done += longest_run)
      add_run(runs.later, entries, all.subspan(done, longest_run));
  }
  return runs;
}

}  // namespace tensir::lower
