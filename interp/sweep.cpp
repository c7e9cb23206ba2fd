#include "interp/sweep.h"

#include <algorithm>
#include <span>

namespace tensir::interp {

// A sparse matrix counts as the list of its entries.
std::int64_t Sweep::extent() const {
  return view_.type->pattern || view_.type->extents.empty() ? ir::span(*view_.type)
                                                            : view_.type->extents[mode_];
}

std::int64_t Sweep::next(Random& random) {
  constexpr std::int64_t end_length = 64;
  constexpr std::int64_t prime = 2654435761;  // above every extent, so its multiples meet each index once
  const std::int64_t n = done_++;
  const std::int64_t from_ends = n % 2 == 0 ? extent() - 1 - n / 2 : n / 2;
  const std::int64_t index =
      n < 2 * end_length ? from_ends : end_length + n * prime % (extent() - 2 * end_length);
  const ir::MemrefType& type = *view_.type;
  std::int64_t offset = type.pattern ? index : 0;
  for (std::size_t mode = 0; mode < type.extents.size() && !type.pattern; ++mode) {
    const std::int64_t last = type.extents[mode] - 1;
    const std::int64_t other =
        others_ == Others::random ? random.between(0, last) : (others_ == Others::last ? last : 0);
    offset += type.strides[mode] * (mode == mode_ ? index : other);
  }
  return view_.start + view_.step * offset;
}

std::vector<Sweep> sweeps_over(std::vector<View> views, Random& random) {
  if (views.size() > 2) {
    std::swap(views[1], views.back());
    std::span inner = std::span(views).subspan(2);
    random.shuffle(inner);
  }
  std::vector<Sweep> sweeps;
  for (const View& view : views) {
    const std::size_t modes = view.type->pattern ? 1 : std::max<std::size_t>(view.type->extents.size(), 1);
    for (const auto others : {Sweep::Others::last, Sweep::Others::first, Sweep::Others::random}) {
      for (std::size_t mode = 0; mode < modes; ++mode) sweeps.emplace_back(view, mode, others);
      if (modes == 1) break;
    }
  }
  std::erase_if(sweeps, [](const Sweep& sweep) { return sweep.is_done(); });
  return sweeps;
}

}  // namespace tensir::interp
