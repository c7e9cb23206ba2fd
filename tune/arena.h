// Where compiled candidates are verified and timed, and the best few are kept.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/worker.h"
#include "tune/builder.h"
#include "tune/log.h"
#include "tune/timed_shape.h"
#include "tune/verifier.h"

namespace tensir::tune {

struct Standing {
  Contender contender;
  double seconds = 0;  // for one item
};

struct PlayOff {
  std::vector<Standing> standings;  // the fastest first; the default wins a tie
  double peak_flops = 0;
};

class Arena {
 public:
  Arena(const Builder& builder, Log& log, Verifier verifier, std::string default_id, ir::Call call,
        TimedShape shape);

  // Verifies the contenders, races the new ones against the incumbent, and logs them. Once there is a
  // finalist, `cancelled` may stop it; those that are left go unrecorded.
  void assess(std::vector<Contender> contenders, const std::function<bool()>& cancelled);

  // Times the finalists and the FMA peak for about so long.
  PlayOff play_off(double seconds, ir::ScalarType peak);
  // Builds the contender for the module with small integers, where results are exact, and verifies that.
  bool passes_exact_trials(const Contender& contender);
  [[nodiscard]] bool has_exact_trials() const { return verifier_.integer_module() != nullptr; }

  // Verified in this run: the incumbent first, then its nearest rivals and the default.
  [[nodiscard]] const std::vector<Contender>& finalists() const { return finalists_; }
  // The incumbent's latest time for one item.
  [[nodiscard]] double best_seconds() const { return best_seconds_; }
  // The least that timing so many kernels takes.
  [[nodiscard]] double shortest_heat(std::size_t kernels) const;
  // What it takes beyond the length that is asked for.
  [[nodiscard]] double warming_up(std::size_t kernels) const;
  // For the latest candidate.
  [[nodiscard]] double verifying_seconds() const { return verifying_seconds_; }

 private:
  struct Cancelled {};
  struct Unfit {
    std::string id;
    Rejection rejection;
  };

  [[nodiscard]] bool is_cancelled() const { return cancelled_ && !finalists_.empty() && cancelled_(); }
  [[nodiscard]] int min_rounds() const;
  void reject(Candidate candidate, Rejection rejection);
  void verify_again(std::vector<Contender>& contenders);
  std::vector<Contender> verify(std::vector<Contender> contenders);
  runtime::Timings time(const std::vector<const Contender*>& entrants, double seconds,
                        std::optional<ir::ScalarType> peak = {});
  void race_against_incumbent(std::vector<Contender>& challengers);
  void remove(const Unfit& unfit, std::vector<Contender>& contenders);
  void choose_finalists();

  const Builder& builder_;
  Log& log_;
  Verifier verifier_;
  std::string default_id_;
  double items_;  // in one timed repeat
  std::function<bool()> cancelled_;
  runtime::Worker worker_;
  std::vector<Contender> finalists_;
  double best_seconds_ = 0;
  double verifying_seconds_ = 0;
  int refuted_references_ = 0;
};

}  // namespace tensir::tune
