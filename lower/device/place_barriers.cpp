#include "lower/device/phases.h"
#include "lower/loops/queries.h"

namespace tensir::lower {
namespace {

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
  void visit(Phase& phase) {
    phase.after_barrier =
        phase.after_barrier || std::ranges::any_of(unsynchronized_, [&](const Phase* earlier) {
          return conflicts(*earlier, phase);
        });
    if (phase.after_barrier) unsynchronized_.clear();
    unsynchronized_.insert(&phase);
  }

  // Whether every entry that both touch and one writes is touched by the same thread in both.
  static bool keeps_its_threads(const Phase& a, const Phase& b) {
    if (a.kind == Phase::Kind::serial) return b.kind == Phase::Kind::serial;
    if (&a != &b || a.kind != Phase::Kind::tiles) return false;
    const auto& nest = std::get<Nest>(a.statements[0]->node);
    bool fixed = true;
    for_each_access(nest, [&](const Access& access) {
      fixed = fixed && (access.buffer != nest.result.buffer || is_static(access));
    });
    return fixed;
  }

  static bool intersect(const Touch& a, const Touch& b) {
    for (std::size_t mode = 0; mode < a.box.size(); ++mode) {
      if (a.box[mode].second <= b.box[mode].first || b.box[mode].second <= a.box[mode].first) return false;
    }
    return true;
  }

  [[nodiscard]] bool share_memory(BufferId a, BufferId b) const {
    const auto& places = plan_.storage.places;
    if (!places.contains(a) || !places.contains(b)) return false;
    const DeviceArray& x = places.at(a).array;
    const DeviceArray& y = places.at(b).array;
    return x.space == y.space && x.start < y.start + y.bytes && y.start < x.start + x.bytes;
  }

  [[nodiscard]] bool conflicts(const Phase& earlier, const Phase& later) const {
    const bool same_threads = keeps_its_threads(earlier, later);
    for (const Touch& a : earlier.touches) {
      if (plan_.locals.contains(a.buffer)) continue;
      for (const Touch& b : later.touches) {
        if (!a.writes && !b.writes) continue;
        if (a.buffer == b.buffer ? !same_threads && intersect(a, b) : share_memory(a.buffer, b.buffer))
          return true;
      }
    }
    return false;
  }

  TeamPlan& plan_;
  std::set<const Phase*> unsynchronized_;
};

}  // namespace

void place_barriers(TeamPlan& plan) { BarrierPlacer(plan).run(); }

}  // namespace tensir::lower
