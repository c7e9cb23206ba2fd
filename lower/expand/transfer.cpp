#include "lower/expand/transfer.h"

#include "lower/expand/roll.h"
#include "lower/vector/transpose.h"

namespace tensir::lower {
namespace {

// Adjacent offsets of an item.
struct Chunk {
  std::int64_t offset = 0;
  std::int64_t count = 0;
};

// Reading may take in more than is needed, as long as it stays within `bounds`.
std::vector<Chunk> chunks_to_read(const std::vector<std::int64_t>& offsets, Chunk bounds, int lanes) {
  const std::int64_t count = std::min<std::int64_t>(lanes, bounds.count);
  std::vector<Chunk> chunks;
  for (const std::int64_t offset : offsets) {
    if (chunks.empty() || offset >= chunks.back().offset + count)
      chunks.push_back({std::min(offset, bounds.offset + bounds.count - count), count});
  }
  return chunks;
}

std::vector<Chunk> chunks_to_write(const std::vector<std::int64_t>& offsets, int lanes, bool may_overlap) {
  std::vector<Chunk> chunks;
  for (const std::int64_t offset : offsets) {
    if (chunks.empty() || chunks.back().count == lanes ||
        offset != chunks.back().offset + chunks.back().count) {
      chunks.push_back({offset, 0});
    }
    ++chunks.back().count;
  }
  for (std::size_t i = chunks.size(); may_overlap && i-- > 1;) {
    const Chunk before = chunks[i - 1];
    if (before.count == lanes && before.offset + lanes == chunks[i].offset)
      chunks[i] = {before.offset + chunks[i].count, lanes};
  }
  return chunks;
}

class Mover {
 public:
  Mover(Expansion& expansion, const Transfer& transfer)
      : x_(expansion),
        transfer_(transfer),
        home_(expansion.program.buffers[transfer.home.buffer]),
        group_(group_of(expansion.program, home_)),
        in_(transfer.direction == Transfer::Direction::in),
        type_{home_.scalar, 1} {}

  Block expand(const Mask& moved) {
    const std::vector<std::int64_t> offsets = map_entries(moved);
    if (offsets.empty()) return {};
    const std::vector<Chunk> chunks = choose_chunks(offsets);

    Block block;
    if (!has_evenly_spaced_lanes() && !adds()) {
      block.push_back({section(chunks, &Mover::add_lanes)});
      return block;
    }
    Op whole{section(chunks, has_evenly_spaced_lanes() ? &Mover::add_evenly_spaced_lanes
                                                       : &Mover::add_lanes_of_full_block)};
    if (x_.is_in_middle) return {std::move(whole)};
    Index item = x_.current_item();
    const Var lowest = x_.value_of(block, item);
    item.offset += block_items(x_.program) - 1;
    // With its ends swapped, a block meets the range only if it lies within.
    If choice{x_.meets_range(block, x_.value_of(block, item), lowest), {}, {}};
    choice.then_body.push_back(std::move(whole));
    choice.else_body.push_back(
        {section(chunks, adds() ? &Mover::add_lanes_of_partial_sum : &Mover::add_lanes)});
    block.push_back({std::move(choice)});
    return block;
  }

 private:
  struct Lane {
    Address start;
    Var writes = none;  // a condition, unless it always does
    Var addend = none;  // points to what it adds to, unless that is `start`
  };

  [[nodiscard]] std::int64_t size() const { return ir::size_of(home_.scalar); }

  [[nodiscard]] bool adds() const { return transfer_.direction == Transfer::Direction::add; }

  [[nodiscard]] bool fills_line(int lanes) const { return lanes * size() == cache_line; }

  // Two items share a vector as wide as a cache line. Joining their halves takes the place of one round of
  // shuffles without needing the one port that does those, and fewer loads straddle two lines.
  [[nodiscard]] int entries_read_at_once(int lanes) const { return fills_line(lanes) ? lanes / 2 : lanes; }

  // Fills in_copy_, and gives the offsets at home that move, rising.
  std::vector<std::int64_t> map_entries(const Mask& moved) {
    const std::vector<AxisId> axes = axes_of(transfer_.copy);
    // A flat buffer includes its type's padding, which may belong to another item.
    const bool whole = group_ != nullptr && !in_ && !home_.shifted && is_static(transfer_.home);
    const std::vector<std::int64_t> entries = whole ? all_offsets(group_->item) : std::vector<std::int64_t>{};
    const std::int64_t spacing =
        whole && group_->layout == ir::GroupLayout::interleaved ? group_->parameter : 1;
    std::vector<std::int64_t> offsets;
    const auto advances = [&](AxisId axis) {
      return (x_.point[axis] = (x_.point[axis] + 1) % x_.program.extents[axis]) != 0;
    };
    do {
      const std::int64_t offset = x_.offset_at(transfer_.home);
      if (offset == none || (whole && !std::ranges::binary_search(entries, offset / spacing))) continue;
      in_copy_[offset] = x_.offset_at(transfer_.copy);
      if (moved.at(x_.point)) offsets.push_back(offset);
    } while (std::ranges::any_of(axes, advances));
    std::ranges::sort(offsets);
    return offsets;
  }

  // Also sets the lanes. Squares are turned in registers where enough of their rows are wanted.
  std::vector<Chunk> choose_chunks(const std::vector<std::int64_t>& offsets) {
    constexpr std::int64_t most_lanes = 16;
    const Chunk bounds{in_copy_.begin()->first, in_copy_.rbegin()->first - in_copy_.begin()->first + 1};
    const auto chunks_of = [&](int lanes) {
      return in_ ? chunks_to_read(offsets, bounds, entries_read_at_once(lanes))
                 : chunks_to_write(offsets, lanes, transfer_.direction == Transfer::Direction::out);
    };
    const auto lanes =
        static_cast<int>(std::min({block_items(x_.program), x_.vector_bytes / size(), most_lanes}));
    const bool side_by_side =
        group_ != nullptr ? group_->layout == ir::GroupLayout::interleaved : home_.varies;
    if (!side_by_side && 3 * chunks_of(lanes).size() <= 2 * offsets.size()) type_.lanes = lanes;
    return chunks_of(type_.lanes);
  }

  Section section(const std::vector<Chunk>& chunks, void (Mover::*point_to_lanes)(Block&)) {
    Section section{x_.program.buffers[(in_ ? transfer_.copy : transfer_.home).buffer].name, {}};
    if (in_ && transfer_.mask != none) stand_in_ = first_active_lane(section.body);
    For squares{x_.fresh(), 0, block_items(x_.program) / type_.lanes};
    square_ = squares.counter;
    lanes_.clear();
    (this->*point_to_lanes)(squares.body);
    const For loop{x_.fresh()};
    // Half a square is too little work for a trip of a loop.
    const std::size_t in_trip = in_ ? type_.lanes / entries_read_at_once(type_.lanes) : 1;
    std::vector<Block> trips;
    for (std::size_t i = 0; i < chunks.size(); ++i) {
      if (i % in_trip == 0) {
        x_.next_variable = loop.counter + 1;
        trips.emplace_back();
      }
      append(trips.back(), in_ ? move_in(chunks[i]) : move_out(chunks[i]));
    }
    append(squares.body, roll(std::move(trips), loop, 2));
    section.body.push_back({std::move(squares)});
    return section;
  }

  // In a full block, one pointer then serves all lanes; one for each would not fit the registers.
  [[nodiscard]] bool has_evenly_spaced_lanes() const {
    return type_.lanes > 1 && group_ != nullptr && group_->layout == ir::GroupLayout::distance &&
           !is_in_place(x_.program, home_) && home_.item == none && !home_.shifted &&
           transfer_.mask == none && is_static(transfer_.home);
  }

  void add_evenly_spaced_lanes(Block& block) {
    Index item = x_.current_item();
    item.terms.emplace_back(square_, type_.lanes);
    const ItemPointer pointer{x_.fresh(), home_.argument, item};
    block.push_back({pointer});
    for (int lane = 0; lane < type_.lanes; ++lane)
      lanes_.push_back({{pointer.result, {lane * group_->parameter * size(), {}}}});
  }

  Var point_to_item(Block& block, int lane, ItemPointer::Outside outside) {
    Index item = x_.current_item();
    add_to(item, {lane, {{square_, type_.lanes}}}, 1);
    const ItemPointer pointer{x_.fresh(), home_.argument, item, outside, x_.memory.spare};
    block.push_back({pointer});
    return pointer.result;
  }

  void add_lanes_of_full_block(Block& block) {
    for (int lane = 0; lane < type_.lanes; ++lane)
      lanes_.push_back({{point_to_item(block, lane, ItemPointer::Outside::allowed), {}}});
  }

  // The spare item may hold signalling NaNs, so a lane without an item adds to the values of the nearest.
  void add_lanes_of_partial_sum(Block& block) {
    for (int lane = 0; lane < type_.lanes; ++lane) {
      const Var start = point_to_item(block, lane, ItemPointer::Outside::spare);
      lanes_.push_back({{start, {}}, none, point_to_item(block, lane, ItemPointer::Outside::nearest)});
    }
  }

  void add_lanes(Block& block) {
    for (int lane = 0; lane < type_.lanes; ++lane) add_lane(block, {lane, {{square_, type_.lanes}}});
  }

  // A scalar of the program, as the item in that lane has it.
  Var scalar_at(Block& block, BufferId id, const Index& lane) {
    const Buffer& buffer = x_.program.buffers[id];
    Address address = x_.start_of(id);
    if (buffer.varies) add_to(address.bytes, lane, ir::size_of(buffer.scalar));
    const Var value = x_.fresh();
    block.push_back({Load{value, {buffer.scalar, 1}, std::move(address), {}}});
    return x_.convert(block, value, {buffer.scalar, 1}, ir::ScalarType::i64);
  }

  static void add_to(Index& sum, const Index& index, std::int64_t factor) {
    sum.offset += index.offset * factor;
    for (const auto& term : index.terms) sum.terms.emplace_back(term.first, term.second * factor);
  }

  Var lane_or(Block& block, const Index& lane, Var other) {
    const Var active = scalar_at(block, transfer_.mask, lane);
    return x_.compute(block, ir::ScalarOp::select, {}, active, x_.value_of(block, lane), other);
  }

  Var first_active_lane(Block& block) {
    std::int64_t lane = block_items(x_.program) - 1;
    Var first = x_.literal(block, {}, lane);
    while (lane-- > 0) first = lane_or(block, {lane, {}}, first);
    return first;
  }

  // A lane that is masked out reads what an active one does, since its own address may be anything.
  void add_lane(Block& block, Index lane) {
    if (stand_in_ != none) lane = {0, {{lane_or(block, lane, stand_in_), 1}}};
    Var writes = !in_ && transfer_.mask != none ? scalar_at(block, transfer_.mask, lane) : none;
    Address address;
    if (group_ == nullptr || is_in_place(x_.program, home_)) {
      address = x_.start_of(transfer_.home.buffer);
      if (home_.varies) add_to(address.bytes, lane, size());
    } else if (home_.item != none) {
      const Index item{0, {{scalar_at(block, home_.item, lane), 1}}};
      block.push_back({ItemPointer{address.pointer = x_.fresh(), home_.argument, item}});
    } else if (x_.is_in_middle) {
      Index item = x_.current_item();
      add_to(item, lane, 1);
      block.push_back({ItemPointer{address.pointer = x_.fresh(), home_.argument, item}});
    } else {
      Index item = x_.current_item();
      add_to(item, lane, 1);
      const bool spares = writes_to_spare(x_.program, transfer_);
      block.push_back({ItemPointer{address.pointer = x_.fresh(), home_.argument, item,
                                   spares ? ItemPointer::Outside::spare : ItemPointer::Outside::nearest,
                                   x_.memory.spare}});
      if (!in_ && !spares) {
        const Var number = x_.value_of(block, item);
        const Var exists = x_.meets_range(block, number, number);
        writes = writes == none ? exists : x_.compute(block, ir::ScalarOp::logical_and, {}, writes, exists);
      }
    }
    for (std::size_t mode = 0; mode < transfer_.home.coordinates.size(); ++mode) {
      for (const auto& term : transfer_.home.coordinates[mode].scalars) {
        const std::int64_t stride = x_.memory.buffers[transfer_.home.buffer].modes[mode][0].stride;
        address.bytes.terms.emplace_back(scalar_at(block, term.first, lane), term.second * stride * size());
      }
    }
    lanes_.push_back({{x_.fresh(), {}}, writes});
    block.push_back({Pointer{lanes_.back().start.pointer, std::move(address)}});
  }

  [[nodiscard]] Address at_home(int lane, Chunk chunk) const {
    Address address = lanes_[lane].start;
    address.bytes.offset += chunk.offset * size();
    return address;
  }

  [[nodiscard]] Address in_copy(std::int64_t offset_at_home) const {
    Address address = x_.start_of(transfer_.copy.buffer);
    add_to(address.bytes, {in_copy_.at(offset_at_home), {{square_, type_.lanes}}}, size());
    return address;
  }

  static Lanes first(std::int64_t count) { return {Lanes::Kind::adjacent, static_cast<int>(count)}; }

  Var load(Block& block, ValueType type, Address address, std::int64_t count) {
    const Var result = x_.fresh();
    block.push_back({Load{result, type, std::move(address), first(count)}});
    return result;
  }

  Block move_in(Chunk chunk) {
    Block block;
    const ValueType part{type_.scalar, entries_read_at_once(type_.lanes)};
    std::vector<Var> rows(part.lanes);
    for (int lane = 0; lane < part.lanes; ++lane) {
      rows[lane] = load(block, part, at_home(lane, chunk), chunk.count);
      if (part == type_) continue;
      const Var upper = load(block, part, at_home(part.lanes + lane, chunk), chunk.count);
      const Shuffle joined{x_.fresh(), type_, rows[lane], upper, {}};
      block.push_back({joined});
      rows[lane] = joined.result;
    }
    transpose([&] { return x_.fresh(); }, block, type_, rows);
    for (int row = 0; row < chunk.count; ++row) {
      if (in_copy_.contains(chunk.offset + row))
        block.push_back({Store{rows[row], type_, in_copy(chunk.offset + row), first(type_.lanes)}});
    }
    return block;
  }

  Block move_out(Chunk chunk) {
    Block block;
    // Stores wait for their lines one after the other, and prefetches side by side.
    for (int lane = 0;
         lane < type_.lanes && fills_line(type_.lanes) && transfer_.direction == Transfer::Direction::out;
         ++lane)
      block.push_back({Prefetch{at_home(lane, {chunk.offset + chunk.count - 1, 1}), true}});
    std::vector<Var> rows(type_.lanes);
    for (int row = 0; row < type_.lanes; ++row) {
      rows[row] = row < chunk.count ? load(block, type_, in_copy(chunk.offset + row), type_.lanes) : rows[0];
    }
    transpose([&] { return x_.fresh(); }, block, type_, rows);
    for (int lane = 0; lane < type_.lanes && adds(); ++lane) {
      Address old = at_home(lane, chunk);
      if (lanes_[lane].addend != none) old.pointer = lanes_[lane].addend;
      rows[lane] =
          x_.compute(block, ir::ScalarOp::add, type_, rows[lane], load(block, type_, old, chunk.count));
    }
    for (int lane = 0; lane < type_.lanes; ++lane) {
      Op store{Store{rows[lane], type_, at_home(lane, chunk), first(chunk.count)}};
      block.push_back(lanes_[lane].writes == none ? std::move(store)
                                                  : Op{If{lanes_[lane].writes, {std::move(store)}, {}}});
    }
    return block;
  }

  Expansion& x_;
  const Transfer& transfer_;
  const Buffer& home_;
  const ir::GroupType* group_;
  bool in_;
  ValueType type_;
  std::map<std::int64_t, std::int64_t> in_copy_;  // for each offset at home
  Var stand_in_ = none;
  Var square_ = none;
  std::vector<Lane> lanes_;
};

}  // namespace

Block expand_transfer(Expansion& expansion, const Transfer& transfer, const Mask& moved) {
  return Mover(expansion, transfer).expand(moved);
}

}  // namespace tensir::lower
