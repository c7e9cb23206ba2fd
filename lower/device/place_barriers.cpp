#include "lower/device/phases.h"
#include "lower/loops/queries.h"

namespace tensir::lower {
namespace {

using Box = decltype(Touch::box);

bool intersect(const Box& a, const Box& b) {
  for (std::size_t mode = 0; mode < a.size(); ++mode) {
    if (a[mode].second <= b[mode].first || b[mode].second <= a[mode].first) return false;
  }
  return true;
}

// Whether every entry that both touch and one writes is touched by the same thread in both.
bool keeps_its_threads(const Phase& a, const Phase& b) {
  if (a.kind == Phase::Kind::serial) return b.kind == Phase::Kind::serial;
  if (&a != &b || a.kind != Phase::Kind::tiles) return false;
  const auto& nest = std::get<Nest>(a.statements[0]->node);
  bool fixed = true;
  for_each_access(nest, [&](const Access& access) {
    fixed = fixed && (!writes_to(nest, access.buffer) || is_static(access));
  });
  return fixed;
}

// The reads or the writes since the last barrier, by buffer and by address, so that a phase need not be
// compared with each before it.
class OpenTouches {
 public:
  void add(const Phase& phase, const Touch& touch, const DeviceArray* array) {
    const auto [found, is_new] = by_buffer_.try_emplace(touch.buffer, OfBuffer{touch.box});
    OfBuffer& own = found->second;
    own.boxes.emplace_back(&phase, &touch.box);
    for (std::size_t mode = 0; mode < touch.box.size(); ++mode) {
      own.hull[mode] = {std::min(own.hull[mode].first, touch.box[mode].first),
                        std::max(own.hull[mode].second, touch.box[mode].second)};
    }
    if (!is_new || array == nullptr) return;
    by_start_.emplace(array->start, array);
    longest_ = std::max(longest_, array->bytes);
  }

  // Whether another thread may have touched the same entries, or the same memory as another temporary.
  [[nodiscard]] bool meet(const Phase& phase, const Touch& touch, const DeviceArray* array) const {
    const auto own = by_buffer_.find(touch.buffer);
    const auto is_met = [&](const auto& earlier) {
      return intersect(*earlier.second, touch.box) && !keeps_its_threads(*earlier.first, phase);
    };
    if (own != by_buffer_.end() && intersect(own->second.hull, touch.box) &&
        std::ranges::any_of(own->second.boxes, is_met))
      return true;
    if (array == nullptr) return false;
    return std::any_of(by_start_.lower_bound(array->start - longest_),
                       by_start_.lower_bound(array->start + array->bytes), [&](const auto& entry) {
                         const DeviceArray& other = *entry.second;
                         return &other != array && other.space == array->space &&
                                array->start < other.start + other.bytes;
                       });
  }

 private:
  struct OfBuffer {
    Box hull;
    std::vector<std::pair<const Phase*, const Box*>> boxes{};
  };
  std::map<BufferId, OfBuffer> by_buffer_;
  std::multimap<std::int64_t, const DeviceArray*> by_start_;
  std::int64_t longest_ = 0;  // of those arrays
};

class BarrierPlacer {
 public:
  explicit BarrierPlacer(TeamPlan& plan) : plan_(plan) {}

  void run() {
    std::vector<std::size_t> open_loops;
    for (std::size_t i = 0; i < plan_.phases.size(); ++i) {
      visit(plan_.phases[i]);
      if (plan_.phases[i].kind == Phase::Kind::loop) open_loops.push_back(i);
      if (plan_.phases[i].kind != Phase::Kind::end_of_loop) continue;
      // Once more, for what one iteration leaves to the next.
      for (std::size_t again = open_loops.back(); again < i; ++again) visit(plan_.phases[again]);
      open_loops.pop_back();
    }
  }

 private:
  // Null until the temporary has its storage.
  [[nodiscard]] const DeviceArray* array_of(const Touch& touch) const {
    const auto found = plan_.storage.places.find(touch.buffer);
    return found == plan_.storage.places.end() ? nullptr : &found->second.array;
  }

  void visit(Phase& phase) {
    phase.after_barrier = phase.after_barrier || std::ranges::any_of(phase.touches, [&](const Touch& touch) {
                            return writes_.meet(phase, touch, array_of(touch)) ||
                                   (touch.writes && reads_.meet(phase, touch, array_of(touch)));
                          });
    if (phase.after_barrier) reads_ = writes_ = {};
    for (const Touch& touch : phase.touches) {
      if (!plan_.locals.contains(touch.buffer))
        (touch.writes ? writes_ : reads_).add(phase, touch, array_of(touch));
    }
  }

  TeamPlan& plan_;
  OpenTouches reads_;
  OpenTouches writes_;
};

}  // namespace

void place_barriers(TeamPlan& plan) { BarrierPlacer(plan).run(); }

}  // namespace tensir::lower
