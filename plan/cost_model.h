// Estimates of run time, in cycles. They only have to rank schedules; the tuner measures.
#pragma once

#include <array>

#include "lower/analysis/zeros.h"
#include "lower/target.h"
#include "lower/vector/vector_form.h"
#include "plan/namespace.h"

namespace tensir::plan {

enum class Event : std::uint8_t {
  pipeline_cycle,
  load,
  store,
  lookup,
  decoded_op,
  spill,
  moved_line,
  wait_for_l2
};

struct EventCost {
  std::string_view name;
  double cycles = 0;
};

// In the order of Event. `tensir-bench --model` fits them to tuning logs.
constexpr std::array<EventCost, 8> event_costs{{{"cycle of an ideal pipeline", 1},
                                                {"load", 0.12},
                                                {"store", 0.7},
                                                {"address from a table", 1.7},
                                                {"op to decode", 0.06},
                                                {"cycle times missing registers", 0.1},
                                                {"line into or out of L1", 0.04},
                                                {"cycle in which only L2 is busy", 0.3}}};

// How often each happens.
struct Events {
  std::array<double, event_costs.size()> counts{};

  double& operator[](Event event) { return counts.at(static_cast<std::size_t>(event)); }
  Events& add(const Events& other, double times);
  [[nodiscard]] double cycles() const;
  bool operator==(const Events&) const = default;
};

// Adds lines that move while the core does what it has counted so far.
void add_moved_lines(Events& events, double lines);

// For one run, with all data in L1 and none of the code decoded.
Events core_events(const Block& block, const Target& target);
// The time to compile one nest grows faster than its length. This factor on its cycles is 1 up to a limit,
// and past it so large that such code is taken only if there is no shorter.
double penalty_for_length(const Block& block, const Target& target, bool has_large_matrix);
// To bring the nest's operands into L1, as often as its loop order makes necessary. It needs no expansion.
double fetched_lines(const Program& program, const Nest& nest, const NestZeros& zeros, const Target& target);

}  // namespace tensir::plan
