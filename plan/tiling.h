// The ways to run one nest: its register tile and the order of its loops.
#pragma once

#include "lower/target.h"
#include "plan/schedule_builder.h"

namespace tensir::plan {

constexpr std::int64_t never_rolled = 1000;

// In terms of loop names, so that it serves all nests of the same signature.
struct Tiling {
  std::vector<std::pair<std::string, std::int64_t>> sizes;  // in the order of the tile
  std::vector<std::string> order;                           // of the loops over tiles
  std::string clustered;
  std::string hoisting;
  std::int64_t roll_from = default_roll_from;
  std::int64_t factored_sums = 0;
  std::vector<Step> steps{};  // for a large nest: all of them, in place of the above
  bool operator==(const Tiling&) const = default;
};

// Nests of one signature. The tuner changes them together, since a change to one would be lost in the noise.
struct SimilarNests {
  struct Member {
    Nest nest;
    Tiling best;
  };
  std::vector<Member> members;
  std::vector<Tiling> alternatives;  // for all members at once, the cheapest first
  double cycles = 0;                 // with each member's best
};

// The names of its loops over tiles, outermost first.
std::vector<std::string> result_loops(const Nest& nest);

// Equal for nests that the same tilings fit.
std::string signature_of(const Program& program, const Nest& nest);

// At most `count` tiles that fit the registers, those with the fewest loads for each product first.
std::vector<Tiling> register_tiles(const Program& program, const Nest& nest, const Target& target,
                                   std::size_t count);
// For a large or thin sparse factor: tiles of one row of it, from wide to narrow. Rows with equally many
// entries then share their code, so its size no longer follows the matrix's.
std::vector<Tiling> row_tiles(const Program& program, const Nest& nest, const Target& target);
// Tiles of one vector along a mode, that hold all of the result's short modes or the first few. Where those
// lie between the lanes, such a tile moves whole vectors.
std::vector<Tiling> short_mode_tiles(const Program& program, const Nest& nest, const Target& target);
// For a nest without a sum or a formula, whose loops would cost more than its work: a tile of whole modes.
std::vector<Tiling> entrywise_tiles(const Program& program, const Nest& nest, const Target& target);
// At most `count` small tiles that leave room to hold all that an operand gives them, while a loop goes by
// that the operand does not depend on.
std::vector<Tiling> hoisting_tiles(const Program& program, const Nest& nest, const Target& target,
                                   std::size_t count);
// The tiling with other orders of its loops.
std::vector<Tiling> loop_orders(const Tiling& tiling, const Program& program, const Nest& nest);

// Leaves out steps that would change nothing.
std::vector<Step> steps_for(const Tiling& tiling, const Nest& nest);

}  // namespace tensir::plan
