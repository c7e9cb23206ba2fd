#include "algebra/view.h"

namespace tensir::algebra {

View whole_view(const Program& program, BufferId id, const ir::MemrefType& type) {
  const Buffer& buffer = program.buffers[id];
  const bool flat = buffer.extents != type.extents;
  View view{{id, std::vector<Coordinate>(buffer.extents.size())}, {}};
  for (std::size_t mode = 0; mode < type.extents.size(); ++mode) {
    view.modes.push_back(
        {type.extents[mode], flat ? 0 : static_cast<int>(mode), flat ? type.strides[mode] : 1});
  }
  return view;
}

void advance(View& view, std::size_t mode, const Coordinate& position) {
  const std::int64_t factor = view.modes[mode].factor;
  Coordinate& coordinate = view.origin.coordinates[view.modes[mode].buffer_mode];
  coordinate.offset += position.offset * factor;
  for (const auto& term : position.axes) coordinate.axes.emplace_back(term.first, term.second * factor);
  for (const auto& term : position.scalars) coordinate.scalars.emplace_back(term.first, term.second * factor);
}

Access access_at(View view, const std::vector<Coordinate>& positions) {
  for (std::size_t mode = 0; mode < positions.size(); ++mode) advance(view, mode, positions[mode]);
  return view.origin;
}

}  // namespace tensir::algebra
