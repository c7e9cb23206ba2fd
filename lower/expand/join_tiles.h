// Nests that are fused down to their register tiles pass values to each other in registers.
#pragma once

#include <tuple>

#include "lower/expand/expansion.h"

namespace tensir::lower {

// The names of the band's nests, if there are several, and its loops leave each of them one tile. Otherwise
// "".
std::string joined_name(const Expansion& expansion, const Band& band);

class TileJoiner {
 public:
  TileJoiner(Expansion& expansion, const Statements& nests);

  // Takes the code of the next nest, and keeps its variables from being given out again.
  void add(const Nest& nest, Block sections);
  // Without the stores that nothing loads.
  Block finish();

 private:
  // The pointer, the offset, the index's terms, the type and the lanes.
  using Place = std::tuple<Var, std::int64_t, decltype(Index::terms), ValueType, Lanes::Kind, int>;

  [[nodiscard]] bool lies_in(BufferId temporary, const Address& address) const;
  void forget(BufferId written, Var pointer);
  void order_after_scattered_stores(const Nest& nest);

  Expansion& x_;
  Block block_;
  std::set<BufferId> passed_;                            // temporaries whose values do not outlive the tile
  std::map<BufferId, std::vector<std::size_t>> stores_;  // their positions in the block
  std::map<Place, Var> values_;
  std::set<BufferId> scattered_;  // results whose stores may still be delayed
};

}  // namespace tensir::lower
