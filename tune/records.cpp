#include "tune/records.h"

#include <algorithm>
#include <limits>

namespace tensir::tune {

const Candidate* find_candidate(const Records& records, std::string_view id) {
  const auto found = std::find_if(records.candidates.begin(), records.candidates.end(),
                                  [&](const Candidate& candidate) { return candidate.id == id; });
  return found == records.candidates.end() ? nullptr : &*found;
}

void enter(Records& records, const Candidate& candidate) {
  if (const Candidate* known = find_candidate(records, candidate.id)) {
    records.candidates[known - records.candidates.data()] = candidate;
  } else {
    records.candidates.push_back(candidate);
  }
  if (candidate.promoted && !is_rejected(candidate)) records.incumbent = candidate.id;
}

const Candidate* best_candidate(const Records& records) {
  const Candidate* best = nullptr;
  for (const Candidate& candidate : records.candidates) {
    if (is_rejected(candidate)) continue;
    if (candidate.id == records.incumbent) return &candidate;
    if (best == nullptr || candidate.cost < best->cost) best = &candidate;
  }
  return best;
}

Records news_in(const Records& theirs, const Records& ours) {
  const auto is_wrong = [](const Candidate& candidate) {
    return candidate.rejection.reason == reason::wrong_result;
  };
  Records news;
  for (const Candidate& candidate : theirs.candidates) {
    const Candidate* known = find_candidate(ours, candidate.id);
    if (known == nullptr || (is_wrong(candidate) && !is_wrong(*known)))
      news.candidates.emplace_back(candidate).promoted = false;
  }
  for (const Duplicate& duplicate : theirs.duplicates) {
    if (std::ranges::count(ours.duplicates, duplicate.plan, &Duplicate::plan) == 0)
      news.duplicates.push_back(duplicate);
  }
  return news;
}

History history_of(const Records& records, const Space& space) {
  History history;
  const auto add = [&](const plan::Plan& plan, const Candidate* candidate) {
    if (candidate == nullptr || !contains(space, plan)) return;
    history.push_back(
        {trimmed(plan), is_rejected(*candidate) ? std::numeric_limits<double>::infinity() : candidate->cost});
  };
  for (const Candidate& candidate : records.candidates) add(candidate.plan, &candidate);
  for (const Duplicate& duplicate : records.duplicates)
    add(duplicate.plan, find_candidate(records, duplicate.id));
  return history;
}

}  // namespace tensir::tune
