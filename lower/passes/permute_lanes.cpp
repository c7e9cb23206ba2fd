// Where a short mode lies innermost, as in x[3, points], a few scattered vectors hold between them all of a
// few adjacent ones. So those are moved whole, and their lanes are sorted in registers.
#include <algorithm>
#include <set>
#include <tuple>

#include "lower/passes/passes.h"
#include "lower/vector/lane_pieces.h"
#include "lower/vector/vector_walk.h"

namespace tensir::lower {
namespace {

// Narrower instruction sets cannot pick any lanes of two vectors in one instruction.
constexpr int permuted_bytes = 64;

// A vector in a register, and the byte offset in memory that each lane goes with, or Lanes::absent.
struct PlacedVector {
  Var value = none;
  std::vector<std::int64_t> offsets;
};

template <class Access>
PlacedVector placed(const Access& access, Var value) {
  PlacedVector vector{value, access.lanes.offsets};
  for (std::int64_t& offset : vector.offsets) {
    if (offset != Lanes::absent)
      offset = access.address.bytes.offset + offset * ir::size_of(access.type.scalar);
  }
  return vector;
}

// Scattered accesses with one pointer, index and type, and no scalar in common, that may pass each other.
struct AccessGroup {
  std::vector<std::size_t> positions;  // in their block
  std::vector<PlacedVector> vectors;
  std::set<std::int64_t> offsets;
  int pieces = 0;  // that they take one by one

  // One without gaps needs no more, and should hold its registers no longer.
  [[nodiscard]] bool takes(const PlacedVector& vector, int scalar_bytes) const {
    constexpr std::size_t most_accesses = 64;
    return !offsets.empty() && positions.size() < most_accesses &&
           *offsets.rbegin() - *offsets.begin() >= std::ssize(offsets) * scalar_bytes &&
           std::ranges::none_of(vector.offsets,
                                [&](std::int64_t offset) { return offsets.contains(offset); });
  }

  void add(std::size_t position, PlacedVector vector, int lanes_each) {
    for (std::size_t lane = 0; lane < vector.offsets.size(); ++lane) {
      if (vector.offsets[lane] == Lanes::absent) continue;
      offsets.insert(vector.offsets[lane]);
      pieces += lane % lanes_each == 0 ? 1 : 0;
    }
    positions.push_back(position);
    vectors.push_back(std::move(vector));
  }

  // Adjacent vectors over just the same scalars, so that no other memory is touched.
  [[nodiscard]] std::vector<PlacedVector> adjacent_cover(ValueType type) const {
    std::vector<PlacedVector> cover;
    for (const std::int64_t offset : offsets) {
      if (cover.empty() || std::ssize(cover.back().offsets) == type.lanes ||
          cover.back().offsets.back() + ir::size_of(type.scalar) != offset)
        cover.emplace_back();
      cover.back().offsets.push_back(offset);
    }
    for (PlacedVector& vector : cover) vector.offsets.resize(type.lanes, Lanes::absent);
    return cover;
  }
};

// Loads move up and stores down, so a stretch ends at whatever they might not pass.
std::vector<AccessGroup> access_groups(const Block& block) {
  // Whether it stores, the stretch, the pointer, the index's terms and the type.
  using Kind = std::tuple<bool, int, Var, decltype(Index::terms), ValueType>;
  std::vector<AccessGroup> groups;
  std::map<Kind, std::size_t> latest;
  int writes = 0;
  int reads = 0;
  for (std::size_t position = 0; position < block.size(); ++position) {
    const auto note = [&](const auto& access, Var value, bool stores, int stretch) {
      const int size = ir::size_of(access.type.scalar);
      if (access.lanes.kind != Lanes::Kind::scattered || access.type.lanes * size != permuted_bytes ||
          size < 4)
        return;
      PlacedVector vector = placed(access, value);
      const auto [group, is_new] = latest.try_emplace(
          {stores, stretch, access.address.pointer, access.address.bytes.terms, access.type});
      if (is_new || !groups[group->second].takes(vector, size)) {
        group->second = groups.size();
        groups.emplace_back();
      }
      groups[group->second].add(position, std::move(vector), lanes_in_piece(access.lanes, access.type));
    };
    if (const auto* read = std::get_if<Load>(&block[position].node)) {
      note(*read, read->result, false, writes);
      reads += read->stable ? 0 : 1;
    } else if (const auto* write = std::get_if<Store>(&block[position].node)) {
      note(*write, write->value, true, reads);
      ++writes;
    }
    for_each_block(block[position], [&](const Block&) { ++writes, ++reads; });
  }
  return groups;
}

// Those that hold a scalar of the wanted vector.
std::vector<std::size_t> sources_of(const PlacedVector& wanted, const std::vector<PlacedVector>& given) {
  std::vector<std::size_t> sources;
  for (std::size_t i = 0; i < given.size(); ++i) {
    const auto is_held = [&](std::int64_t offset) {
      return offset != Lanes::absent && contains(given[i].offsets, offset);
    };
    if (std::ranges::any_of(wanted.offsets, is_held)) sources.push_back(i);
  }
  return sources;
}

template <class Access>
Access at_place_of(const PlacedVector& adjacent, Access access) {
  access.address.bytes.offset = adjacent.offsets[0];
  const auto idle = static_cast<int>(std::ranges::count(adjacent.offsets, Lanes::absent));
  access.lanes = {Lanes::Kind::adjacent, access.type.lanes - idle, {}};
  return access;
}

class LanePermuter {
 public:
  explicit LanePermuter(Var first_free) : next_(first_free) {}

  void rewrite(Block& block) {
    for (Op& op : block) for_each_block(op, [&](Block& inner) { rewrite(inner); });
    std::map<std::size_t, Block> replaced;
    for (const AccessGroup& group : access_groups(block)) {
      const auto& node = block[group.positions[0]].node;
      std::map<std::size_t, Block> moves =
          std::holds_alternative<Load>(node) ? load(group, block) : store(group, std::get<Store>(node));
      if (pays(group, moves)) replaced.merge(moves);
    }
    replace_ops(block, std::move(replaced));
  }

 private:
  static bool pays(const AccessGroup& group, const std::map<std::size_t, Block>& moves) {
    // With more, transposes of pieces are cheaper.
    constexpr std::int64_t most_for_each = 5;
    std::int64_t ops = 0;
    for (const auto& move : moves) ops += std::ssize(move.second);
    const std::int64_t accesses = std::ssize(group.positions);
    return ops <= most_for_each * accesses && ops < std::int64_t{2} * group.pieces - accesses;
  }

  // Takes in one source after the other. A lane without a scalar gets such a lane of a source, if one has
  // any.
  void gather(Block& block, ValueType type, const PlacedVector& wanted,
              const std::vector<PlacedVector>& sources) {
    PlacedVector so_far = sources[0];
    for (std::size_t i = std::min<std::size_t>(1, sources.size() - 1); i < sources.size(); ++i) {
      std::vector<std::int64_t> both = so_far.offsets;
      both.insert(both.end(), sources[i].offsets.begin(), sources[i].offsets.end());
      Shuffle shuffle{
          i + 1 == sources.size() ? wanted.value : next_++, type, so_far.value, sources[i].value, {}};
      for (int lane = 0; lane < type.lanes; ++lane) {
        const auto found = std::ranges::find(both, wanted.offsets[lane]);
        shuffle.picks.push_back(found == both.end() ? lane : static_cast<int>(found - both.begin()));
        so_far.offsets[lane] = both[shuffle.picks.back()];
      }
      so_far.value = shuffle.result;
      block.push_back({std::move(shuffle)});
    }
  }

  // Each adjacent vector is loaded where it is first needed.
  std::map<std::size_t, Block> load(const AccessGroup& group, const Block& old) {
    Load like = std::get<Load>(old[group.positions[0]].node);
    for (const std::size_t position : group.positions)
      like.stable = like.stable && std::get<Load>(old[position].node).stable;
    const auto has_idle_lane = [](const PlacedVector& any) { return contains(any.offsets, Lanes::absent); };
    std::vector<PlacedVector> cover = group.adjacent_cover(like.type);
    std::map<std::size_t, Block> moves;
    for (std::size_t i = 0; i < group.vectors.size(); ++i) {
      Block& block = moves[group.positions[i]];
      std::vector<PlacedVector> sources;
      for (const std::size_t source : sources_of(group.vectors[i], cover)) {
        if (cover[source].value == none) {
          like.result = cover[source].value = next_++;
          block.push_back({at_place_of(cover[source], like)});
        }
        sources.push_back(cover[source]);
      }
      if (sources.empty() ||
          (has_idle_lane(group.vectors[i]) && std::ranges::none_of(sources, has_idle_lane))) {
        sources.push_back({next_++, std::vector(like.type.lanes, Lanes::absent)});
        block.push_back({constant_of(sources.back().value, like.type, {number_of(like.type.scalar, 0)})});
      }
      gather(block, like.type, group.vectors[i], sources);
    }
    return moves;
  }

  // Each adjacent vector is stored once all its scalars are there.
  std::map<std::size_t, Block> store(const AccessGroup& group, Store like) {
    std::map<std::size_t, Block> moves;
    for (const std::size_t position : group.positions) moves[position] = {};
    for (PlacedVector& adjacent : group.adjacent_cover(like.type)) {
      const std::vector<std::size_t> needed = sources_of(adjacent, group.vectors);
      std::vector<PlacedVector> sources;
      sources.reserve(needed.size());
      for (const std::size_t source : needed) sources.push_back(group.vectors[source]);
      Block& block = moves[group.positions[needed.back()]];
      like.value = adjacent.value = next_++;
      gather(block, like.type, adjacent, sources);
      block.push_back({at_place_of(adjacent, like)});
    }
    return moves;
  }

  Var next_;
};

}  // namespace

void permute_lanes(Block& block) { LanePermuter(first_free_variable(block)).rewrite(block); }

}  // namespace tensir::lower
