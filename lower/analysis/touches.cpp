#include "lower/analysis/touches.h"

#include "lower/loops/queries.h"

namespace tensir::lower {

std::pair<std::int64_t, std::int64_t> hull_along(const Program& program, const Mask& mask, AxisId axis) {
  if (mask.is_empty()) return {0, 0};
  const std::int64_t extent = program.extents[axis];
  if (!contains(mask.axes(), axis)) return {0, extent};
  const std::vector<std::uint8_t> bits = mask.onto({axis}).spread({axis}, {extent});
  return {std::ranges::find(bits, 1) - bits.begin(), bits.rend() - std::find(bits.rbegin(), bits.rend(), 1)};
}

void TouchFinder::add(const Nest& nest, const NestZeros& zeros) {
  if (zeros.demand.is_empty()) return;
  for_each_result(nest, [&](const Access& result) { add(result, zeros.demand, true); });
  const auto* sum = std::get_if<SumBody>(&nest.body);
  for_each_input(nest, [&](const Access& input) {
    if (sum == nullptr || input.coordinates.empty()) add(input, zeros.demand, false);
  });
  for (std::size_t term = 0; sum != nullptr && term < sum->terms.size(); ++term) {
    const Mask live = live_products(zeros, term);
    for (const Access& input : sum->terms[term].inputs) add(input, live, false);
  }
}

std::vector<Touch> TouchFinder::touches() const {
  std::vector<Touch> all;
  for (const auto& touch : touches_) all.push_back(touch.second);
  return all;
}

void TouchFinder::add(const Access& access, const Mask& live, bool writes) {
  const Buffer& buffer = program_.buffers[access.buffer];
  if (live.is_empty()) return;
  if (buffer.item != none) read_scalar(buffer.item);
  Touch touch{access.buffer, writes, {}};
  for (const Coordinate& coordinate : access.coordinates) {
    std::pair range(coordinate.offset, coordinate.offset + 1);
    for (const auto& term : coordinate.axes) {
      const auto hull = hull_along(program_, live, term.first);
      range.first += hull.first * term.second;
      range.second += (hull.second - 1) * term.second;
    }
    for (const auto& term : coordinate.scalars) {
      if (!program_.buffers[term.first].is_lookup) read_scalar(term.first);
    }
    if (!coordinate.scalars.empty()) range = {INT64_MIN, INT64_MAX};
    touch.box.push_back(range);
  }
  Touch& all = touches_.try_emplace({access.buffer, writes}, touch).first->second;
  for (std::size_t mode = 0; mode < touch.box.size(); ++mode) {
    all.box[mode] = {std::min(all.box[mode].first, touch.box[mode].first),
                     std::max(all.box[mode].second, touch.box[mode].second)};
  }
}

void cover(const Program& program, const Touch& touch, TouchedExtents& extents) {
  const Buffer& buffer = program.buffers[touch.buffer];
  if (buffer.home != Home::temporary) return;
  std::vector<std::int64_t>& own = extents.try_emplace(touch.buffer, buffer.extents.size(), 1).first->second;
  for (std::size_t mode = 0; mode < touch.box.size(); ++mode)
    own[mode] = std::clamp(touch.box[mode].second, own[mode], buffer.extents[mode]);
}

TouchedExtents touched_extents(const Program& program, const Zeros& zeros) {
  TouchFinder finder(program);
  std::set<BufferId> whole;
  for_each_statement(program.body, [&](const Statement& statement) {
    const auto* nest = std::get_if<Nest>(&statement.node);
    if (nest != nullptr && !nest->call)
      return finder.add(*nest, widened(zeros.nests.at(statement.id), *nest));
    Effects effects = own_effects(program, statement);
    whole.merge(effects.reads);
    whole.merge(effects.writes);
  });
  TouchedExtents extents;
  for (const Touch& touch : finder.touches()) {
    if (!whole.contains(touch.buffer)) cover(program, touch, extents);
  }
  return extents;
}

}  // namespace tensir::lower
