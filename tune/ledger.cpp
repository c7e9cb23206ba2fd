#include "tune/ledger.h"

#include <algorithm>
#include <limits>

namespace tensir::tune {

const Candidate* find_candidate(const Ledger& ledger, std::string_view id) {
  const auto found = std::find_if(ledger.candidates.begin(), ledger.candidates.end(),
                                  [&](const Candidate& candidate) { return candidate.id == id; });
  return found == ledger.candidates.end() ? nullptr : &*found;
}

void enter(Ledger& ledger, const Candidate& candidate) {
  if (const Candidate* known = find_candidate(ledger, candidate.id)) {
    ledger.candidates[known - ledger.candidates.data()] = candidate;
  } else {
    ledger.candidates.push_back(candidate);
  }
  if (candidate.promoted && !is_rejected(candidate)) ledger.incumbent = candidate.id;
}

const Candidate* best_candidate(const Ledger& ledger) {
  const Candidate* best = nullptr;
  for (const Candidate& candidate : ledger.candidates) {
    if (is_rejected(candidate)) continue;
    if (candidate.id == ledger.incumbent) return &candidate;
    if (best == nullptr || candidate.cost < best->cost) best = &candidate;
  }
  return best;
}

History history_of(const Ledger& ledger, const Space& space) {
  History history;
  const auto add = [&](const plan::Plan& plan, const Candidate* candidate) {
    if (candidate == nullptr || !contains(space, plan)) return;
    history.push_back(
        {trimmed(plan), is_rejected(*candidate) ? std::numeric_limits<double>::infinity() : candidate->cost});
  };
  for (const Candidate& candidate : ledger.candidates) add(candidate.plan, &candidate);
  for (const Duplicate& duplicate : ledger.duplicates)
    add(duplicate.plan, find_candidate(ledger, duplicate.id));
  return history;
}

}  // namespace tensir::tune
