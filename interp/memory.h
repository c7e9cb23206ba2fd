// What the current work item can read and write: arguments, constants and temporaries.
#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "interp/cell.h"
#include "interp/expectation.h"
#include "interp/history.h"
#include "interp/indices.h"
#include "interp/view.h"

namespace tensir::interp {

inline constexpr std::int64_t outside_pattern = -1;

// Where the view keeps the entry at a strided offset, or outside_pattern.
std::int64_t position_of(const View& view, std::int64_t offset);
bool same_view(const View& a, const View& b);
bool share_an_entry(const View& a, const View& b);

class Memory {
 public:
  // All that a work item has changed.
  struct Changes {
    std::vector<std::unordered_map<std::int64_t, Cell>> arguments;
    std::unordered_map<std::size_t, std::vector<Cell>> temporaries;  // those alive
  };

  // Results go to `expectation`, which starts with a copy of the call. With a history, written values come
  // from there.
  Memory(const ir::Module& module, const ir::Function& function, Expectation& expectation, History* history);

  View allocate(ir::ValueId temporary);
  void release(ir::ValueId temporary);
  void require_alive(const View& view) const;

  // These take strided offsets, and throw a Fault.
  std::vector<Cell> read(const View& view, const Integers& offsets);
  Cell read(const View& view, std::int64_t offset);
  std::optional<Cell> read_if_written(const View& view, std::int64_t offset);
  void write(const View& view, std::int64_t offset, const Cell& cell);

  // The positions of the entries, in packed column-major order, of a large view whose others are nearly all
  // zero by structure.
  std::optional<Integers> entries_if_thin(const View& view);

  // For a history, which reads later if at all.
  void will_read(const View& view);

  Changes& changes() { return changes_; }
  // Widens every bound to cover the outcome of a region that might have run instead.
  void allow_also(const Changes& other);
  // Lets a scalar of an argument end up with any value.
  void give_up_on(std::size_t argument, std::int64_t position);
  // Moves what the work item wrote into the expectation.
  void finish_item();
  // And what all items have folded into.
  void finish_call();

 private:
  void move_to_expectation(std::size_t argument);
  [[nodiscard]] ir::ScalarType scalar_of_argument(std::size_t argument) const;
  Cell callers_value(std::size_t argument, std::int64_t position);
  const ir::SparseTensor& constant(std::size_t number);

  const ir::Module& module_;
  const ir::Function& function_;
  Expectation& expectation_;
  History* history_;
  std::vector<bool> is_shared_result_;
  Changes changes_;
  std::vector<std::optional<ir::SparseTensor>> constants_;  // as they lie in memory; filled on first use
};

}  // namespace tensir::interp
