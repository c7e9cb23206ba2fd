#include "lower/expand/transfer.h"

#include "lower/expand/roll.h"

namespace tensir::lower {
namespace {

// Adjacent offsets of an item.
struct Chunk {
  std::int64_t offset = 0;
  int count = 0;
};

// Reading may take in more than is needed, as long as it stays within the item.
std::vector<Chunk> chunks_to_read(const std::vector<std::int64_t>& offsets, std::int64_t span, int lanes) {
  const int count = static_cast<int>(std::min<std::int64_t>(lanes, span));
  std::vector<Chunk> chunks;
  for (const std::int64_t offset : offsets) {
    if (chunks.empty() || offset >= chunks.back().offset + count)
      chunks.push_back({std::min(offset, span - count), count});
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

// First within each 128 bits by interleaving, then across them by swapping, since CPUs have those shuffles.
void transpose(Expansion& expansion, Block& block, ValueType type, std::vector<Var>& rows) {
  const int lanes = type.lanes;
  const int narrow = std::min(lanes, 16 / ir::size_of(type.scalar));
  const auto shuffle = [&](Var a, Var b, auto&& pick) {
    Shuffle op{expansion.fresh(), type, a, b, {}};
    for (int lane = 0; lane < lanes; ++lane) op.picks.push_back(pick(lane));
    block.push_back({op});
    return op.result;
  };
  for (int size = 1; size < narrow; size *= 2) {
    const std::vector<Var> old = rows;
    for (int row = 0; row < lanes; ++row) {
      const int source = row / narrow * narrow + row % narrow / 2;
      rows[row] = shuffle(old[source], old[source + narrow / 2], [&](int lane) {
        return lane % 2 * lanes + lane / narrow * narrow + row % 2 * narrow / 2 + lane % narrow / 2;
      });
    }
  }
  for (int size = narrow; size < lanes; size *= 2) {
    const std::vector<Var> old = rows;
    for (int row = 0; row < lanes; ++row) {
      rows[row] = shuffle(old[row & ~size], old[row | size], [&](int lane) {
        return ((lane & size) != 0 ? lanes : 0) + (lane & ~size) + (row & size);
      });
    }
  }
}

class Mover {
 public:
  Mover(Expansion& expansion, const Transfer& transfer)
      : x_(expansion), transfer_(transfer), group_(expansion.program.buffers[transfer.group]) {
    constexpr std::int64_t most_lanes = 16;
    const ir::GroupType& type = *group_of(x_.program, group_);
    spacing_ = type.layout == ir::GroupLayout::interleaved ? type.parameter : 1;
    const std::int64_t lanes = std::min({block_items(x_.program), x_.vector_bytes / size(), most_lanes});
    type_ = {group_.scalar, spacing_ == 1 ? static_cast<int>(lanes) : 1};
  }

  Block expand() {
    const bool in = transfer_.direction == Transfer::Direction::in;
    const ir::MemrefType& item = group_of(x_.program, group_)->item;
    const Footprint& footprint = x_.zeros.arguments[group_.argument];
    const Offsets& needed = in ? footprint.read : footprint.written;
    const std::vector<std::int64_t> offsets = needed ? *needed : all_offsets(item);
    const std::vector<Chunk> chunks =
        in ? chunks_to_read(offsets, ir::span(item), type_.lanes)
           : chunks_to_write(offsets, type_.lanes, transfer_.direction == Transfer::Direction::out);
    if (chunks.empty()) return {};

    For squares{x_.fresh(), 0, block_items(x_.program) / type_.lanes};
    square_ = squares.counter;
    for (int lane = 0; lane < type_.lanes; ++lane) {
      ItemPointer pointer{items_.emplace_back(x_.fresh()), group_.argument, x_.current_item(),
                          in ? ItemPointer::Outside::nearest : ItemPointer::Outside::spare, x_.memory.spare};
      pointer.item.offset = lane;
      pointer.item.terms.emplace_back(square_, type_.lanes);
      squares.body.push_back({std::move(pointer)});
    }
    const For loop{x_.fresh()};
    std::vector<Block> moves;
    for (const Chunk& chunk : chunks) {
      x_.next_variable = loop.counter + 1;
      moves.push_back(in ? move_in(chunk) : move_out(chunk));
    }
    append(squares.body, roll(std::move(moves), loop, 2));
    return {{std::move(squares)}};
  }

 private:
  [[nodiscard]] std::int64_t size() const { return ir::size_of(group_.scalar); }

  [[nodiscard]] Address in_group(int lane, Chunk chunk) const {
    return {items_[lane], {chunk.offset * spacing_ * size(), {}}};
  }

  [[nodiscard]] Address in_copy(std::int64_t offset) const {
    const std::int64_t start = x_.memory.buffers[transfer_.copy].start;
    return {given::workspace,
            {start + offset * block_items(x_.program) * size(), {{square_, type_.lanes * size()}}}};
  }

  Var load(Block& block, Address address, int count) {
    const Var result = x_.fresh();
    block.push_back({Load{result, type_, std::move(address), {Lanes::Kind::adjacent, count}}});
    return result;
  }

  Block move_in(Chunk chunk) {
    Block block;
    std::vector<Var> rows(type_.lanes);
    for (int lane = 0; lane < type_.lanes; ++lane)
      rows[lane] = load(block, in_group(lane, chunk), chunk.count);
    transpose(x_, block, type_, rows);
    for (int row = 0; row < chunk.count; ++row) {
      block.push_back(
          {Store{rows[row], type_, in_copy(chunk.offset + row), {Lanes::Kind::adjacent, type_.lanes}}});
    }
    return block;
  }

  Block move_out(Chunk chunk) {
    Block block;
    std::vector<Var> rows(type_.lanes);
    for (int row = 0; row < type_.lanes; ++row) {
      rows[row] = row < chunk.count ? load(block, in_copy(chunk.offset + row), type_.lanes) : rows[0];
    }
    transpose(x_, block, type_, rows);
    for (int lane = 0; lane < type_.lanes && transfer_.direction == Transfer::Direction::add; ++lane) {
      rows[lane] = x_.compute(block, ir::ScalarOp::add, type_, rows[lane],
                              load(block, in_group(lane, chunk), chunk.count));
    }
    for (int lane = 0; lane < type_.lanes; ++lane) {
      block.push_back(
          {Store{rows[lane], type_, in_group(lane, chunk), {Lanes::Kind::adjacent, chunk.count}}});
    }
    return block;
  }

  Expansion& x_;
  const Transfer& transfer_;
  const Buffer& group_;
  std::int64_t spacing_ = 1;
  ValueType type_;
  Var square_ = none;
  std::vector<Var> items_;
};

}  // namespace

Block expand_transfer(Expansion& expansion, const Transfer& transfer) {
  return Mover(expansion, transfer).expand();
}

}  // namespace tensir::lower
