// Which instruction wrote what, in place of the values. An entry is computed when it is asked for, from just
// those entries that it depends on.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <unordered_map>
#include <vector>

#include "interp/cell.h"
#include "interp/indices.h"
#include "interp/view.h"

namespace tensir::interp {

class History {
 public:
  // Gives an entry of a result. What it reads from the history is as it was before its instruction.
  using Compute = std::function<Cell(const Integers& indices)>;
  struct OutOfWork {};

  // Adds an argument, in their order, or after them a temporary. Returns View::life.
  std::size_t add_storage(std::int64_t scalars);
  void record(const View& result, Compute compute);
  // Sets `read` where the argument's view still has the caller's values.
  void note_reads(const View& input, std::vector<bool>& read) const;

  // Empty if no instruction has written it. Throws OutOfWork, and keeps what it has found until then.
  std::optional<Cell> find(const View& root, std::int64_t position);
  [[nodiscard]] bool is_written(std::size_t argument, std::int64_t position) const;
  // The views of arguments that were written, each once.
  [[nodiscard]] std::vector<View> results() const;

  void spend(std::int64_t units) {
    work += units;
    if (work > work_limit) throw OutOfWork{};
  }

  // In units of one term of a sum, or about 10 ns.
  std::int64_t work = 0;
  std::int64_t work_limit = INT64_MAX;

 private:
  using Time = std::int32_t;  // an index into writes_
  static constexpr Time never = -1;

  struct Write {
    View result;
    Compute compute;
    std::int64_t span = 0;
    std::vector<std::size_t> modes;                  // by falling stride
    std::unordered_map<std::int64_t, Cell> known{};  // by position
  };
  struct Storage {
    std::int64_t scalars = 0;
    std::vector<Time> writes{};
    std::vector<Time> last_write{};  // of each scalar; kept for arguments, and where there are many writes
  };
  struct Entry {
    Time time = never;
    std::int64_t position = 0;
  };

  static bool locate(const Write& write, std::int64_t position, Integers* indices);
  Cell value_of(Entry entry);
  Cell evaluate(Entry entry);

  std::vector<Storage> storages_;
  std::deque<Write> writes_;
  Time now_ = INT32_MAX;
  int depth_ = 0;
};

}  // namespace tensir::interp
