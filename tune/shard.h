// How processes that never talk to each other share out the tuning of some kernels.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tensir::tune {

constexpr int most_shards = 1'000'000;

struct Shard {
  int number = 1;  // from 1
  int count = 1;
  // NOLINTNEXTLINE(modernize-use-nullptr): a false alarm
  auto operator<=>(const Shard&) const = default;
};

inline bool is_valid(Shard shard) {
  return shard.number >= 1 && shard.number <= shard.count && shard.count <= most_shards;
}

// "2/4"
std::string name_of(Shard shard);
// From "2/4", or for "auto" from the environment of mpirun, srun and Slurm's job arrays. Throws an ir::Error.
Shard parse_shard(const std::string& text);

// Those of `count` shards that tune the kernel, which counts from 0: one, unless there are more shards than
// kernels.
std::vector<Shard> shards_of(int kernel, int kernels, int count);

// What one shard does of a kernel's search.
struct Share {
  Shard shard;
  int kernels = 1;  // that all the shards tune
};

// The shards that search for the same kernel, this one among them.
std::vector<Shard> team_of(const Share& share);
// Exactly one of a team owns the text of each schedule.
bool owns(const Share& share, std::string_view schedule);

// "2-of-4.jsonl"
std::filesystem::path log_name_of(Shard shard);
std::optional<Shard> shard_of_log(const std::filesystem::path& log);

}  // namespace tensir::tune
