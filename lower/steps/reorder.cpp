#include "lower/steps/request.h"

namespace tensir::lower {

void reorder(Request& request) {
  const Site moved = request.nest();
  const bool after = request.accept("after");
  if (!after) request.expect("before");
  const Site other = request.nest();
  // The statements that hold the two, in the innermost list that has both.
  std::size_t depth = 0;
  const std::size_t depths = std::min(moved.path.size(), other.path.size());
  while (depth + 1 < depths && &moved.path[depth].statement() == &other.path[depth].statement()) ++depth;
  const Site::Place from = moved.path[depth];
  if (from.list != other.path[depth].list || from.index == other.path[depth].index) {
    refuse("{} and {} are not two statements of one region", moved.nest().name, other.nest().name);
  }
  const auto source = from.iterator();
  const auto target = other.path[depth].iterator() + (after ? 1 : 0);
  if (source < target) {
    require_independent(request.program, *source, source + 1, target);
    std::rotate(source, source + 1, target);
  } else {
    require_independent(request.program, *source, target, source);
    std::rotate(target, source, source + 1);
  }
}

}  // namespace tensir::lower
