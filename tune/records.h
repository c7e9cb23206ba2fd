// All that a search has found out.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tune/strategy.h"

namespace tensir::tune {

// Why a candidate is rejected, besides the names of runtime::Outcome::Kind.
namespace reason {
constexpr std::string_view not_lowered = "not lowered";
constexpr std::string_view compile_error = "compile error";
constexpr std::string_view compile_time = "compile time";
constexpr std::string_view wrong_result = "wrong result";
}  // namespace reason

struct Rejection {
  std::string reason;  // empty if there is none
  std::string detail;
};

// The sketch of a schedule that no plan gave, as one written by hand.
constexpr int no_sketch = -1;

struct Candidate {
  std::string id;  // a digest of its source
  plan::Plan plan;
  std::string schedule;
  Rejection rejection;
  // Its time as a multiple of the first accepted candidate's. It is made of ratios between kernels that were
  // timed in turn, so it does not depend on how busy the machine was.
  double cost = 0;
  double seconds = 0;     // for one item, as measured
  bool promoted = false;  // it became the incumbent
  double build_seconds = 0;
  double executed_flops = 0;
};

inline bool is_rejected(const Candidate& candidate) { return !candidate.rejection.reason.empty(); }

// A plan that gave the schedule or the source of the candidate `id`.
struct Duplicate {
  plan::Plan plan;
  std::string id;
};

struct Records {
  std::vector<Candidate> candidates;  // in the order in which they were tried
  std::vector<Duplicate> duplicates;
  std::string incumbent;  // the id of the latest to be promoted or to win the final timing
};

// Null if there is none.
const Candidate* find_candidate(const Records& records, std::string_view id);
// Replaces the candidate with the same id, if there is one.
void enter(Records& records, const Candidate& candidate);
// The incumbent, or the cheapest candidate if that was rejected later. Null if none is accepted.
const Candidate* best_candidate(const Records& records);
// What another shard's records add to ours: the candidates and plans that we lack, and wrong results, which
// are final. Its incumbent is not ours, so none is promoted.
Records news_in(const Records& theirs, const Records& ours);
// Leaves out plans that the space lacks, as those of another release may be.
History history_of(const Records& records, const Space& space);

}  // namespace tensir::tune
