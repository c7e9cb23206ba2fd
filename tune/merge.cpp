#include "tune/merge.h"

#include <fmt/format.h>

#include <algorithm>

namespace tensir::tune {
namespace {

// Besides a shard's winner, those that might pass it on another node.
constexpr std::size_t most_runners_up = 2;
constexpr double runner_up_ratio = 1.03;

// The winner first.
std::vector<const Candidate*> finalists_in(const Records& records) {
  const Candidate* winner = best_candidate(records);
  if (winner == nullptr) return {};
  std::vector<const Candidate*> finalists;
  for (const Candidate& candidate : records.candidates) {
    if (&candidate != winner && !is_rejected(candidate) && candidate.cost < runner_up_ratio * winner->cost)
      finalists.push_back(&candidate);
  }
  std::ranges::stable_sort(finalists, {}, &Candidate::cost);
  if (finalists.size() > most_runners_up)
    finalists.erase(finalists.begin() + most_runners_up, finalists.end());
  finalists.insert(finalists.begin(), winner);
  return finalists;
}

// Nothing if the schedule does not apply here, as one for another version of the function.
std::optional<BuiltCandidate> generate_here(const Builder& builder, const plan::Plan& plan,
                                            const std::string& text) {
  lower::Schedule schedule;
  try {
    schedule = lower::parse_schedule({"", text});
    lower::require_made_for(schedule, builder.module, builder.function);
  } catch (const ir::Error&) {
    return {};
  }
  // What is verified must be what is written.
  if (builder.settings.kept_host_part) {
    std::vector<lower::DeviceStep> device_steps = std::move(schedule.device_steps);
    schedule = *builder.settings.kept_host_part;
    schedule.device_steps = std::move(device_steps);
  }
  BuiltCandidate built = builder.generate(plan, schedule);
  if (is_rejected(built.candidate)) return {};
  return built;
}

std::string difference_of(const Context& theirs, const Context& ours) {
  if (theirs.cpu != ours.cpu) return "ran on another CPU, " + theirs.cpu;
  if (theirs.cpu_features != ours.cpu_features)
    return "ran on another CPU, of this name but with other features";
  if (theirs.target != ours.target) return "had the target " + theirs.target;
  if (theirs.items != ours.items) return fmt::format("had --items {}", theirs.items);
  if (theirs.threads != ours.threads) return fmt::format("had --threads {}", theirs.threads);
  if (theirs.libraries != ours.libraries) return "had another --library";
  if (theirs.compiler != ours.compiler) return "had the compiler " + theirs.compiler;
  return "had another program, --arg, --backend or release of tensir";
}

std::vector<std::string> remarks_on(const ShardLog& log, const Context& context) {
  if (!log.failure.empty()) return {"left a log that is lost: " + log.failure};
  if (log.runs.empty()) return {"left no log: killed early, or not started yet"};
  std::vector<std::string> remarks;
  const LoggedRun& latest = log.runs.back();
  if (!latest.is_finished)
    remarks.emplace_back("did not finish: killed, or still running; what was logged is used");
  if (latest.context_id != id_of(context))
    remarks.push_back(difference_of(latest.context, context) + "; only finalists that apply here are used");
  return remarks;
}

}  // namespace

Merge merge_logs(const Builder& builder, const Context& context, const std::vector<ShardLog>& shards,
                 Log& log) {
  const std::string context_id = id_of(context);
  // All of these first, since any shard may have found a finalist of another to be wrong.
  for (const ShardLog& shard : shards) {
    for (const LoggedRun& run : shard.runs) {
      if (run.context_id != context_id) continue;
      const Records news = news_in(run.records, log.records());
      for (const Candidate& candidate : news.candidates) log.add(candidate);
      for (const Duplicate& duplicate : news.duplicates) log.add(duplicate);
    }
  }
  Merge merge;
  for (const ShardLog& shard : shards) {
    MergedShard& merged =
        merge.shards.emplace_back(MergedShard{.shard = shard.shard, .remarks = remarks_on(shard, context)});
    for (const LoggedRun& run : shard.runs) {
      merged.host = run.host;
      merged.candidates += run.records.candidates.size();
      bool has_winner = false;
      for (const Candidate* finalist : finalists_in(run.records)) {
        // In another context, a plan's numbers stand for other things.
        const plan::Plan plan =
            run.context_id == context_id ? finalist->plan : plan::Plan{.sketch = no_sketch};
        std::optional<BuiltCandidate> built = generate_here(builder, plan, finalist->schedule);
        if (!built) continue;
        if (const Candidate* logged = find_candidate(log.records(), built->candidate.id)) {
          if (logged->rejection.reason == reason::wrong_result) continue;
          built->candidate.plan = logged->plan;
        }
        if (!std::exchange(has_winner, true)) merged.winner_id = built->candidate.id;
        merge.finalists.push_back(std::move(*built));
      }
    }
  }
  return merge;
}

}  // namespace tensir::tune
