// Vectors whose lanes are scattered alike, each one scalar after the other, are the columns of a matrix whose
// rows lie adjacent in memory. So the rows are moved, in pieces, and turned in registers.
#include <algorithm>
#include <bit>
#include <tuple>

#include "lower/passes/passes.h"
#include "lower/vector/lane_pieces.h"
#include "lower/vector/transpose.h"
#include "lower/vector/vector_walk.h"

namespace tensir::lower {
namespace {

// The positions in a block of alike accesses, by their offset in bytes.
using Columns = std::map<std::int64_t, std::size_t>;

class LaneTransposer {
 public:
  explicit LaneTransposer(Var first_free) : next_(first_free) {}

  void rewrite(Block& block) {
    for (Op& op : block) for_each_block(op, [&](Block& inner) { rewrite(inner); });
    std::map<std::size_t, Block> replaced;
    for (const auto& alike : alike_accesses(block)) {
      const ValueType type = std::get<ValueType>(alike.first);
      for (const std::vector<std::size_t>& run : runs_of(alike.second, type, std::get<bool>(alike.first))) {
        for (const std::size_t position : run) replaced[position] = {};
        if (std::holds_alternative<Load>(block[run[0]].node)) {
          replaced[std::ranges::min(run)] = load(block, run);
        } else {
          replaced[std::ranges::max(run)] = store(block, run);
        }
      }
    }
    replace_ops(block, std::move(replaced));
  }

 private:
  // Whether it stores, the stretch of the block, the pointer, the index's terms, the type and the lanes.
  using Kind = std::tuple<bool, int, Var, decltype(Index::terms), ValueType, std::vector<std::int64_t>>;

  // Loads move up and stores down, so a stretch ends at whatever they might not pass.
  static std::map<Kind, Columns> alike_accesses(const Block& block) {
    std::map<Kind, Columns> kinds;
    int writes = 0;
    int reads = 0;
    for (std::size_t position = 0; position < block.size(); ++position) {
      const auto note = [&](const auto& access, bool stores, int stretch) {
        if (access.lanes.kind != Lanes::Kind::scattered) return false;
        const Index& bytes = access.address.bytes;
        return !kinds[{stores, stretch, access.address.pointer, bytes.terms, access.type,
                       access.lanes.offsets}]
                    .try_emplace(bytes.offset, position)
                    .second;
      };
      if (const auto* read = std::get_if<Load>(&block[position].node)) {
        if (note(*read, false, writes)) ++writes;
        reads += read->stable ? 0 : 1;
      } else if (const auto* write = std::get_if<Store>(&block[position].node)) {
        if (note(*write, true, reads)) ++reads;
        ++writes;
      }
      for_each_block(block[position], [&](const Block&) { ++writes, ++reads; });
    }
    return kinds;
  }

  static int narrow_lanes(ValueType type) {
    return std::min(type.lanes, piece_bytes / ir::size_of(type.scalar));
  }

  // Each has a power of two of adjacent columns.
  static std::vector<std::vector<std::size_t>> runs_of(const Columns& columns, ValueType type, bool stores) {
    const int most = stores ? narrow_lanes(type) : std::max(narrow_lanes(type), type.lanes / 2);
    std::vector<std::vector<std::size_t>> runs;
    for (auto first = columns.begin(); first != columns.end();) {
      std::vector<std::size_t> run;
      for (auto next = first; next != columns.end() && std::ssize(run) < most &&
                              next->first == first->first + std::ssize(run) * ir::size_of(type.scalar);
           ++next) {
        run.push_back(next->second);
      }
      run.resize(std::bit_floor(run.size()));
      std::advance(first, run.size());
      if (run.size() > 1) runs.push_back(std::move(run));
    }
    return runs;
  }

  // What one of `count` vectors holds once the columns are interleaved within each piece.
  static Lanes lanes_of_row(const Lanes& column, ValueType type, int row, int count) {
    const int narrow = narrow_lanes(type);
    Lanes lanes{Lanes::Kind::scattered, type.lanes};
    bool adjacent = true;
    for (int lane = 0; lane < type.lanes; ++lane) {
      const int place = row * narrow + lane % narrow;
      const std::int64_t start = column.offsets[lane / narrow * narrow + place / count];
      lanes.offsets.push_back(start == Lanes::absent ? start : start + place % count);
      adjacent =
          adjacent && lanes.offsets[0] != Lanes::absent && lanes.offsets[lane] == lanes.offsets[0] + lane;
    }
    if (adjacent) lanes.kind = Lanes::Kind::adjacent;
    return lanes;
  }

  template <class Access>
  static Access access_of_row(Access column, int row, int count) {
    column.lanes = lanes_of_row(column.lanes, column.type, row, count);
    if (column.lanes.kind == Lanes::Kind::adjacent) {
      column.address.bytes.offset += column.lanes.offsets[0] * ir::size_of(column.type.scalar);
      column.lanes.offsets.clear();
    }
    return column;
  }

  // Interleaving undoes itself for a square; otherwise taking even and odd lanes does.
  void turn(Block& block, ValueType type, std::vector<Var>& rows, bool interleaves) {
    const int narrow = narrow_lanes(type);
    const int half = static_cast<int>(rows.size()) / 2;
    for (int done = 1; done <= half; done *= 2) {
      const std::vector<Var> old = rows;
      for (int row = 0; row < 2 * half; ++row) {
        const int first = interleaves ? row / 2 : row % half * 2;
        Shuffle shuffle{next_++, type, old[first], old[first + (interleaves ? half : 1)], {}};
        for (int lane = 0; lane < type.lanes; ++lane) {
          const int within = lane % narrow;
          const int source =
              interleaves ? within % 2 * narrow + row % 2 * narrow / 2 + within / 2 : 2 * within + row / half;
          shuffle.picks.push_back(source / narrow * type.lanes + lane - within + source % narrow);
        }
        rows[row] = shuffle.result;
        block.push_back({std::move(shuffle)});
      }
    }
  }

  // The half vector that starts at one lane of the column.
  Var load_half(Block& block, Load column, int lane) {
    const std::int64_t offset = column.lanes.offsets[lane];
    const ValueType half{column.type.scalar, column.type.lanes / 2};
    column.address.bytes.offset += offset == Lanes::absent ? 0 : offset * ir::size_of(half.scalar);
    block.push_back(
        offset == Lanes::absent
            ? Op{constant_of(next_, half, {number_of(half.scalar, 0)})}
            : Op{Load{next_, half, column.address, {Lanes::Kind::adjacent, half.lanes}, column.stable}});
    return next_++;
  }

  Block load(const Block& old, const std::vector<std::size_t>& run) {
    const auto& first = std::get<Load>(old[run[0]].node);
    const int count = static_cast<int>(run.size());
    const bool in_halves = count > narrow_lanes(first.type);
    Block block;
    std::vector<Var> rows;
    for (int row = 0; row < count; ++row) {
      if (in_halves) {
        const Var lower = load_half(block, first, row);
        const Var upper = load_half(block, first, count + row);
        block.push_back({Shuffle{rows.emplace_back(next_++), first.type, lower, upper, {}}});
      } else {
        Load part = access_of_row(first, row, count);
        part.result = rows.emplace_back(next_++);
        block.push_back({std::move(part)});
      }
    }
    if (in_halves) {
      transpose([&] { return next_++; }, block, first.type, rows);
    } else {
      turn(block, first.type, rows, count == narrow_lanes(first.type));
    }
    for (int column = 0; column < count; ++column)
      *defined_by(block[block.size() - count + column]) = *defined_by(old[run[column]]);
    return block;
  }

  Block store(const Block& old, const std::vector<std::size_t>& run) {
    const auto& first = std::get<Store>(old[run[0]].node);
    const int count = static_cast<int>(run.size());
    Block block;
    std::vector<Var> rows(count);
    for (int column = 0; column < count; ++column)
      rows[column] = std::get<Store>(old[run[column]].node).value;
    turn(block, first.type, rows, true);
    for (int row = 0; row < count; ++row) {
      Store part = access_of_row(first, row, count);
      part.value = rows[row];
      block.push_back({std::move(part)});
    }
    return block;
  }

  Var next_;
};

}  // namespace

void transpose_lanes(Block& block) { LaneTransposer(first_free_variable(block)).rewrite(block); }

}  // namespace tensir::lower
