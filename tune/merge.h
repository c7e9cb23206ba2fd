// From the logs of a kernel's shards to one log, and the finalists that are to race on this node.
#pragma once

#include <string>
#include <vector>

#include "tune/builder.h"
#include "tune/shard_logs.h"

namespace tensir::tune {

struct MergedShard {
  Shard shard;
  std::string host{};
  std::size_t candidates = 0;
  std::string winner_id{};             // empty if it has none that applies here
  double seconds = 0;                  // of its winner, in the merge's final timing; 0 if that was rejected
  std::vector<std::string> remarks{};  // each goes on from "shard 2/4", as "left no log"
};

struct Merge {
  std::vector<MergedShard> shards;
  std::vector<BuiltCandidate> finalists;  // neither compiled nor timed; some may be the same
};

// The log takes the records of its own context that it lacks. Shards of other contexts give only finalists.
Merge merge_logs(const Builder& builder, const Context& context, const std::vector<ShardLog>& shards,
                 Log& log);

}  // namespace tensir::tune
