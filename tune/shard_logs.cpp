#include "tune/shard_logs.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "runtime/descriptor.h"
#include "runtime/host.h"

namespace tensir::tune {
namespace {

// Each shard reads so many logs in every round. All reading all would swamp a file server.
constexpr std::ptrdiff_t most_teammates = 32;

ShardLog read_shard_log(const std::filesystem::path& folder, Shard shard) {
  try {
    return {shard, read_runs(folder / log_name_of(shard))};
  } catch (const ir::Error& error) {
    return {.shard = shard, .failure = error.what()};
  }
}

std::map<Shard, ShardLog> logs_in(const std::filesystem::path& folder) {
  std::map<Shard, ShardLog> logs;
  std::error_code error;
  for (const std::filesystem::directory_entry& entry : std::filesystem::directory_iterator(folder, error)) {
    if (const std::optional<Shard> shard = shard_of_log(entry.path()))
      logs[*shard] = read_shard_log(folder, *shard);
  }
  if (error && error != std::errc::no_such_file_or_directory)
    throw runtime::system_error("cannot read " + folder.string(), error.value());
  return logs;
}

// The shards say who shared the search, since the merge may be of fewer kernels than they tuned.
std::set<Shard> teams_named_in(const std::map<Shard, ShardLog>& logs) {
  std::set<Shard> named;
  for (const auto& [shard, log] : logs) {
    if (named.contains(shard) || log.runs.empty() || !log.runs.back().share) continue;
    for (const Shard teammate : team_of(*log.runs.back().share)) named.insert(teammate);
  }
  return named;
}

}  // namespace

std::vector<std::vector<ShardLog>> read_shard_logs(const std::vector<std::filesystem::path>& folders) {
  std::vector<std::map<Shard, ShardLog>> found;
  std::set<std::string> cpus;
  std::set<int> counts;
  for (const std::filesystem::path& folder : folders) {
    for (const auto& [shard, log] : found.emplace_back(logs_in(folder))) {
      counts.insert(shard.count);
      for (const LoggedRun& run : log.runs) cpus.insert(run.context.cpu);
    }
  }
  if (cpus.empty()) {
    throw ir::Error(
        fmt::format("no shard has logged anything in {}{}; give --merge the files, --set, --func and -o "
                    "of the shards",
                    folders[0].string(), folders.size() > 1 ? " or for the other kernels" : ""));
  }
  if (!cpus.contains(runtime::cpu_name())) {
    throw ir::Error(
        fmt::format("the shards ran on {}, and this CPU is {}; the merge times their finalists, so "
                    "run it on a node like theirs",
                    fmt::join(cpus, " and "), runtime::cpu_name()));
  }
  const auto kernels = static_cast<int>(folders.size());
  std::vector<std::vector<ShardLog>> logs(kernels);
  for (int kernel = 0; kernel < kernels; ++kernel) {
    std::set<Shard> expected = teams_named_in(found[kernel]);
    if (expected.empty()) {
      for (const int count : counts) {
        for (const Shard shard : shards_of(kernel, kernels, count)) expected.insert(shard);
      }
    }
    for (const Shard shard : expected) found[kernel].try_emplace(shard, ShardLog{shard});
    for (auto& [shard, log] : found[kernel]) logs[kernel].push_back(std::move(log));
  }
  return logs;
}

void learn_from_team(Records& records, const Share& share, const std::filesystem::path& folder,
                     const Context& context) {
  const std::vector<Shard> team = team_of(share);
  const std::ptrdiff_t own = std::ranges::find(team, share.shard) - team.begin();
  const std::string context_id = id_of(context);
  for (std::ptrdiff_t step = 1; step < std::min(std::ssize(team), most_teammates); ++step) {
    for (const LoggedRun& run : read_shard_log(folder, team[(own + step) % team.size()]).runs) {
      if (run.context_id != context_id) continue;
      const Records news = news_in(run.records, records);
      for (const Candidate& candidate : news.candidates) enter(records, candidate);
      records.duplicates.insert(records.duplicates.end(), news.duplicates.begin(), news.duplicates.end());
    }
  }
}

}  // namespace tensir::tune
