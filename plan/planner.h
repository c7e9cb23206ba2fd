// The schedules that are worth trying for a function, as a space of numbered choices.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "lower/library/libraries.h"
#include "lower/schedule.h"
#include "lower/target.h"
#include "plan/namespace.h"

namespace tensir::plan {

struct Knob {
  std::string name;
  int choices = 0;    // in the order in which the cost model likes them
  double weight = 0;  // the share of the run time that it acts on, from 0 to 1
};

// A plan picks one sketch (how to vectorize and what to fuse), and then a choice for each of that sketch's
// knobs.
struct Plan {
  int sketch = 0;
  std::vector<int> choices;  // those left out are 0
  // NOLINTNEXTLINE(modernize-use-nullptr): a false alarm
  auto operator<=>(const Plan&) const = default;
};

// Works lazily, so it serves one thread at a time. The module must outlive it.
class Planner {
 public:
  Planner(const ir::Module& module, const ir::Function& function, const Target& target, std::int64_t items,
          const Libraries& libraries = {});
  ~Planner();
  Planner(const Planner&) = delete;
  Planner& operator=(const Planner&) = delete;

  // In the order in which the cost model likes them, so Plan{} is the default schedule.
  [[nodiscard]] int sketches();
  [[nodiscard]] std::vector<Knob> knobs(int sketch);
  // Always legal. Two plans may give the same schedule.
  [[nodiscard]] Schedule schedule(const Plan& plan);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

constexpr std::int64_t default_items = 64;

Schedule default_schedule(const ir::Module& module, const ir::Function& function, const Target& target,
                          std::int64_t items = default_items, const Libraries& libraries = {});

}  // namespace tensir::plan
