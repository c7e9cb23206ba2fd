#include <map>

#include "lower/device/phases.h"
#include "lower/device/team_zeros.h"
#include "lower/loops/queries.h"

namespace tensir::lower {
namespace {

class TouchFinder {
 public:
  explicit TouchFinder(const Program& program) : program_(program) {}

  void read_scalar(BufferId id) { add({id, {}}, Mask(true), false); }

  void add(const Nest& nest, const NestZeros& zeros) {
    if (zeros.demand.is_empty()) return;
    add(nest.result, zeros.demand, true);
    const auto* sum = std::get_if<SumBody>(&nest.body);
    for_each_input(nest, [&](const Access& input) {
      if (sum == nullptr || input.coordinates.empty()) add(input, zeros.demand, false);
    });
    for (std::size_t term = 0; sum != nullptr && term < sum->terms.size(); ++term) {
      const Mask live = live_products(zeros, term);
      for (const Access& input : sum->terms[term].inputs) add(input, live, false);
    }
  }

  [[nodiscard]] std::vector<Touch> touches() const {
    std::vector<Touch> all;
    for (const auto& touch : touches_) all.push_back(touch.second);
    return all;
  }

 private:
  void add(const Access& access, const Mask& live, bool writes) {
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
      for (const auto& term : coordinate.scalars) read_scalar(term.first);
      if (!coordinate.scalars.empty()) range = {INT64_MIN, INT64_MAX};
      touch.box.push_back(range);
    }
    Touch& all = touches_.try_emplace({access.buffer, writes}, touch).first->second;
    for (std::size_t mode = 0; mode < touch.box.size(); ++mode) {
      all.box[mode] = {std::min(all.box[mode].first, touch.box[mode].first),
                       std::max(all.box[mode].second, touch.box[mode].second)};
    }
  }

  const Program& program_;
  std::map<std::pair<BufferId, bool>, Touch> touches_;
};

}  // namespace

std::vector<Touch> find_touches(const Program& program, const Zeros& zeros, const Phase& phase) {
  TouchFinder finder(program);
  for (const Guard& guard : phase.guards) finder.read_scalar(guard.condition);
  for (const Statement* outer : phase.statements) {
    walk(*outer, [&](const Statement& statement) {
      if (const auto* nest = std::get_if<Nest>(&statement.node))
        finder.add(*nest, zeros.nests.at(statement.id));
      if (const auto* branch = std::get_if<Branch>(&statement.node)) finder.read_scalar(branch->condition);
    });
  }
  return finder.touches();
}

}  // namespace tensir::lower
