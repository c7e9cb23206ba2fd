// Expands one loop of the loop form.
#pragma once

#include <functional>
#include <span>

#include "lower/expand/expansion.h"

namespace tensir::lower {

// Where along an axis one tile's code differs from the next one's by more than a stride.
class Changes {
 public:
  // Adds what the nest, with its zeros as its vectors see them, makes of the axis.
  void add(const Expansion& expansion, const Nest& nest, const NestZeros& zeros, AxisId axis);
  // How many full tiles from `begin` on are alike.
  [[nodiscard]] std::int64_t run(std::int64_t begin, std::int64_t end, std::int64_t step) const;

  bool everywhere = false;
  bool after_first = false;  // the first tile of a sum applies beta

 private:
  std::set<std::int64_t> indices_;
  std::set<std::int64_t> periods_;  // of layouts that are tiled or wrap around
};

// The code of each tile, where a run of `from` or more alike tiles is one loop already. Leaves the first free
// variable unused, for roll() to count with.
std::vector<Block> expand_tiles(Expansion& expansion, const Loop& loop, const Changes& changes,
                                std::int64_t from, const std::function<Block()>& body);

// The loop, with its marks and the first free variable as counter, for roll().
For empty_loop(const Expansion& expansion, const Loop& loop);

// All of a loop, as compact as it gets.
Block expand_loop(Expansion& expansion, const Loop& loop, const Changes& changes,
                  const std::function<Block()>& body);

}  // namespace tensir::lower
