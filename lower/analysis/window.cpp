#include "lower/analysis/window.h"

#include "lower/loops/queries.h"

namespace tensir::lower {
namespace {

// How far the coordinate could move on and still stay within its mode.
std::int64_t room_in(const Program& program, const Access& access, std::size_t mode) {
  const Coordinate& coordinate = access.coordinates[mode];
  std::int64_t last = coordinate.offset;
  for (const auto& term : coordinate.axes) last += (program.extents[term.first] - 1) * term.second;
  return program.buffers[access.buffer].extents[mode] - 1 - last;
}

}  // namespace

Access with_index_values(Access access, const IndexValues& values) {
  for (Coordinate& coordinate : access.coordinates) {
    std::erase_if(coordinate.scalars, [&](const auto& term) {
      const auto value = std::ranges::find(values, term.first, &IndexValues::value_type::first);
      if (value != values.end()) coordinate.offset += value->second * term.second;
      return value != values.end();
    });
  }
  return access;
}

bool is_within(const Program& program, const Access& access) {
  for (std::size_t mode = 0; mode < access.coordinates.size(); ++mode) {
    if (room_in(program, access, mode) < 0) return false;
  }
  return true;
}

std::optional<std::vector<IndexValues>> index_values_of(const Program& program, const Access& access,
                                                        std::int64_t most) {
  // An index lies within the mode of some view, so it is never negative.
  IndexValues highest;
  for (std::size_t mode = 0; mode < access.coordinates.size(); ++mode) {
    for (const auto& term : access.coordinates[mode].scalars) {
      auto known = std::ranges::find(highest, term.first, &IndexValues::value_type::first);
      if (known == highest.end()) known = highest.emplace(known, term.first, INT64_MAX);
      known->second = std::min(known->second, room_in(program, access, mode) / term.second);
    }
  }
  std::vector<IndexValues> choices{{}};
  for (const auto& index : highest) {
    if (index.second >= most / std::max<std::int64_t>(std::ssize(choices), 1)) return std::nullopt;
    std::vector<IndexValues> longer;
    for (const IndexValues& shorter : choices) {
      for (std::int64_t value = 0; value <= index.second; ++value) {
        IndexValues values = shorter;
        values.emplace_back(index.first, value);
        if (is_within(program, with_index_values(access, values))) longer.push_back(std::move(values));
      }
    }
    choices = std::move(longer);
  }
  return choices;
}

Window::Window(const Program& program, const Access& access)
    : axes_(axes_of(access)), strides_(axes_.size()) {
  constexpr std::int64_t most_values = 256;
  constexpr std::int64_t most_visits = 1 << 22;
  std::int64_t points = 1;
  for (const AxisId axis : axes_) points *= extents_.emplace_back(program.extents[axis]);
  const std::vector<IndexValues> choices =
      index_values_of(program, access, std::min(most_values, most_visits / points))
          .value_or(std::vector<IndexValues>{});
  origins_.resize(choices.size());
  std::int64_t stride = 1;
  for (std::size_t mode = 0; mode < access.coordinates.size(); ++mode) {
    for (std::size_t i = 0; i < choices.size(); ++i)
      origins_[i] += with_index_values(access, choices[i]).coordinates[mode].offset * stride;
    for (const auto& term : access.coordinates[mode].axes)
      strides_[std::ranges::find(axes_, term.first) - axes_.begin()] += term.second * stride;
    stride *= program.buffers[access.buffer].extents[mode];
  }
}

Mask Window::gather(const Bits& entries) const {
  if (origins_.empty()) return Mask(true);
  Bits bits;
  for (const std::int64_t origin : origins_) {
    for_each_point(extents_, strides_, origin, [&](std::size_t n, std::int64_t entry) {
      if (n == bits.size()) bits.push_back(0);
      bits[n] |= entries[entry];
    });
  }
  return {axes_, extents_, std::move(bits)};
}

void Window::scatter(const Mask& mask, Bits& entries, bool keeps_old) const {
  if (origins_.empty()) std::ranges::fill(entries, 1);
  const Bits bits = mask.spread(axes_, extents_);
  for (const std::int64_t origin : origins_) {
    for_each_point(extents_, strides_, origin, [&](std::size_t n, std::int64_t entry) {
      entries[entry] = keeps_old ? entries[entry] | bits[n] : bits[n];
    });
  }
}

}  // namespace tensir::lower
