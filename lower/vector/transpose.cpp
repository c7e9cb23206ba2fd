#include "lower/vector/transpose.h"

namespace tensir::lower {

// First within each 128 bits by interleaving, then across them by swapping, since CPUs have those shuffles.
void transpose(const std::function<Var()>& fresh, Block& block, ValueType type, std::vector<Var>& rows) {
  const int lanes = type.lanes;
  const int side = static_cast<int>(rows.size());
  const int narrow = std::min(lanes, 16 / ir::size_of(type.scalar));
  const auto shuffle = [&](Var a, Var b, auto&& pick) {
    Shuffle op{fresh(), type, a, b, {}};
    for (int lane = 0; lane < lanes; ++lane) op.picks.push_back(pick(lane));
    block.push_back({op});
    return op.result;
  };
  for (int size = 1; size < narrow; size *= 2) {
    const std::vector<Var> old = rows;
    for (int row = 0; row < side; ++row) {
      const int source = row / narrow * narrow + row % narrow / 2;
      rows[row] = shuffle(old[source], old[source + narrow / 2], [&](int lane) {
        return lane % 2 * lanes + lane / narrow * narrow + row % 2 * narrow / 2 + lane % narrow / 2;
      });
    }
  }
  for (int size = narrow; size < side; size *= 2) {
    const std::vector<Var> old = rows;
    for (int row = 0; row < side; ++row) {
      rows[row] = shuffle(old[row & ~size], old[row | size], [&](int lane) {
        return ((lane & size) != 0 ? lanes : 0) + (lane & ~size) + (row & size);
      });
    }
  }
}

}  // namespace tensir::lower
