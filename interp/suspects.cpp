#include "interp/suspects.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <set>

namespace tensir::interp {
namespace {

class Ranking {
 public:
  Ranking(std::size_t count, const std::function<bool(Place)>& is_settled)
      : count_(count), is_settled_(is_settled) {}

  void offer(double score, Place place) {
    if (score <= least_ || is_settled_(place)) return;
    best_.emplace(score, place);
    if (best_.size() > count_) best_.erase(best_.begin());
    if (best_.size() == count_) least_ = best_.begin()->first;
  }

  // The highest score first.
  [[nodiscard]] std::vector<Place> places() const {
    std::vector<Place> places;
    for (auto entry = best_.rbegin(); entry != best_.rend(); ++entry) places.push_back(entry->second);
    return places;
  }

 private:
  std::size_t count_;
  const std::function<bool(Place)>& is_settled_;
  std::set<std::pair<double, Place>> best_;
  double least_ = -1;
};

// Calls visit(place, a's value, b's value, whether their bits are the same).
template <class Visit>
void for_each_pair(const Stretch& stretch, const ir::Call& a, const ir::Call& b, Visit visit) {
  const auto pairs_of = [&]<class Scalar>(Scalar x) {
    for (std::int64_t position = stretch.begin; position < stretch.end; ++position) {
      Scalar y{};
      std::memcpy(&x, &a.arguments[stretch.argument].bytes[position * sizeof x], sizeof x);
      std::memcpy(&y, &b.arguments[stretch.argument].bytes[position * sizeof y], sizeof y);
      visit(Place{stretch.argument, position}, static_cast<double>(x), static_cast<double>(y),
            std::memcmp(&x, &y, sizeof x) == 0);
    }
  };
  if (stretch.type == ir::ScalarType::f32) return pairs_of(float{});
  if (stretch.type == ir::ScalarType::f64) return pairs_of(double{});
  const int size = ir::size_of(stretch.type);
  if (size == 1) return pairs_of(std::int8_t{});
  if (size == 2) return pairs_of(std::int16_t{});
  return size == 4 ? pairs_of(std::int32_t{}) : pairs_of(std::int64_t{});
}

}  // namespace

std::vector<Place> most_different(const std::vector<Stretch>& written, const ir::Call& a, const ir::Call& b,
                                  std::size_t count, const std::function<bool(Place)>& is_settled) {
  constexpr double highest = std::numeric_limits<double>::infinity();
  Ranking absolute(count / 2, is_settled);
  Ranking relative(count / 2, is_settled);
  for (const Stretch& stretch : written) {
    for_each_pair(stretch, a, b, [&](Place place, double x, double y, bool is_same) {
      if (is_same || (std::isnan(x) && std::isnan(y))) return;
      const double difference = std::abs(x - y);
      absolute.offer(std::isfinite(difference) ? difference : highest, place);
      if (difference > 0 && std::isfinite(difference))
        relative.offer(difference / std::max(std::abs(x), std::abs(y)), place);
    });
  }
  std::vector<Place> places = absolute.places();
  std::size_t slot = 1;
  for (const Place& place : relative.places()) {
    places.insert(places.begin() + static_cast<std::ptrdiff_t>(std::min(slot, places.size())), place);
    slot += 2;
  }
  return places;
}

std::vector<Place> seemingly_skipped(const std::vector<Stretch>& written, const ir::Call& before,
                                     const ir::Call& after, std::size_t count,
                                     const std::function<bool(Place)>& is_settled) {
  Ranking ranking(count, is_settled);
  for (const Stretch& stretch : written) {
    for_each_pair(stretch, before, after, [&](Place place, double /*old*/, double value, bool is_same) {
      if (is_same || std::isnan(value)) ranking.offer(std::isnan(value) ? 1 : 0, place);
    });
  }
  return ranking.places();
}

}  // namespace tensir::interp
