// Where compiled candidates are verified and timed, and the best few are kept.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "runtime/worker.h"
#include "tune/builder.h"
#include "tune/log.h"
#include "tune/timed_shape.h"
#include "tune/verifier.h"

namespace tensir::tune {

struct TimedCandidate {
  BuiltCandidate built;
  double seconds = 0;  // for one item
};

struct FinalTimings {
  std::vector<TimedCandidate> ranking;  // the fastest first; a tie goes to a baseline
  double peak_flops = 0;
};

// The ids of the candidates that every other is held against. They stay finalists however slow they are.
struct Baselines {
  std::string default_id;
  std::string existing_id;  // empty if there is none
  std::set<std::string> shards_winners{};
};

class Evaluator {
 public:
  Evaluator(const Builder& builder, Log& log, Verifier verifier, Baselines baselines, ir::Call call,
            TimedShape shape);

  // Verifies the candidates, races the new ones against the incumbent, and logs them. Once there is a
  // finalist, `cancelled` may stop it; those that are left go unrecorded.
  void evaluate(std::vector<BuiltCandidate> candidates, const std::function<bool()>& cancelled);

  // Times the finalists and the FMA peak for about so long.
  FinalTimings time_finalists(double seconds, ir::ScalarType peak);
  // Builds the built for the module with small integers, where results are exact, and verifies that.
  bool passes_exact_trials(const BuiltCandidate& built);
  [[nodiscard]] bool has_exact_trials() const { return verifier_.integer_module() != nullptr; }

  // Verified in this run: the incumbent first, then its nearest rivals and the baselines.
  [[nodiscard]] const std::vector<BuiltCandidate>& finalists() const { return finalists_; }
  // The incumbent's latest time for one item.
  [[nodiscard]] double best_seconds() const { return best_seconds_; }
  // The least that timing so many kernels takes.
  [[nodiscard]] double shortest_measurement(std::size_t kernels) const;
  // What it takes beyond the length that is asked for.
  [[nodiscard]] double warming_up(std::size_t kernels) const;
  // For the latest candidate.
  [[nodiscard]] double verifying_seconds() const { return verifying_seconds_; }

 private:
  struct Cancelled {};
  struct TimingFailure {
    std::string id;
    Rejection rejection;
  };

  [[nodiscard]] bool is_cancelled() const { return cancelled_ && !finalists_.empty() && cancelled_(); }
  [[nodiscard]] int min_rounds() const;
  void reject(Candidate candidate, Rejection rejection);
  void verify_again(std::vector<BuiltCandidate>& candidates);
  std::vector<BuiltCandidate> verify(std::vector<BuiltCandidate> candidates);
  runtime::Timings time(const std::vector<const BuiltCandidate*>& kernels, double seconds,
                        std::optional<ir::ScalarType> peak = {});
  void race_against_incumbent(std::vector<BuiltCandidate>& challengers);
  void remove(const TimingFailure& failure, std::vector<BuiltCandidate>& candidates);
  void choose_finalists();

  const Builder& builder_;
  Log& log_;
  Verifier verifier_;
  Baselines baselines_;
  double items_;  // in one timed repeat
  std::function<bool()> cancelled_;
  runtime::Worker worker_;
  std::vector<BuiltCandidate> finalists_;
  double best_seconds_ = 0;
  double verifying_seconds_ = 0;
  int refuted_references_ = 0;
};

}  // namespace tensir::tune
