// Reading what shards have logged. Each writes only its own file, so none of this needs a lock.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "tune/log.h"
#include "tune/shard.h"

namespace tensir::tune {

struct ShardLog {
  Shard shard;
  std::vector<LoggedRun> runs{};  // none if it logged nothing
  std::string failure{};          // why it cannot be read
};

// From a folder for each kernel, with an entry for each shard that should have a log there. Throws an
// ir::Error if no shard has run on this model of CPU, since a merge would then pick the kernels for the wrong
// one.
std::vector<std::vector<ShardLog>> read_shard_logs(const std::vector<std::filesystem::path>& folders);

// Adds what the rest of the team has logged in the same context so far, so that all refine the best of all.
void learn_from_team(Records& records, const Share& share, const std::filesystem::path& folder,
                     const Context& context);

}  // namespace tensir::tune
