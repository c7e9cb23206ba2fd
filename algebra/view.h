// A memref of the program, as a window on a buffer.
#pragma once

#include "algebra/operation.h"

namespace tensir::algebra {

struct View {
  struct Mode {
    std::int64_t extent = 1;
    int buffer_mode = 0;
    std::int64_t factor = 1;
  };
  Access origin;  // of the first entry
  std::vector<Mode> modes;
};

// The whole of a buffer that holds a tensor of this type, whether or not the buffer is flat.
View whole_view(const Program& program, BufferId id, const ir::MemrefType& type);
// Moves the origin by `position` along a mode.
void advance(View& view, std::size_t mode, const Coordinate& position);
// The entry at one position for each mode.
Access access_at(View view, const std::vector<Coordinate>& positions);

}  // namespace tensir::algebra
