#include "tune/shard.h"

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <cstdint>
#include <random>

#include "ir/diagnostic.h"
#include "runtime/host.h"

namespace tensir::tune {
namespace {

std::optional<int> natural_number(std::string_view text) {
  int number = 0;
  const auto [end, code] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (code != std::errc() || end != text.data() + text.size() || number < 0) return {};
  return number;
}

std::optional<Shard> shard_in(std::string_view text, std::string_view separator) {
  const std::size_t at = text.find(separator);
  if (at == std::string_view::npos) return {};
  const Shard shard{natural_number(text.substr(0, at)).value_or(0),
                    natural_number(text.substr(at + separator.size())).value_or(0)};
  if (!is_valid(shard)) return {};
  return shard;
}

bool is_set(const char* variable) { return !runtime::environment_variable(variable).empty(); }

int number_from(const char* variable) {
  const std::string text = runtime::environment_variable(variable);
  if (const std::optional<int> number = natural_number(text)) return *number;
  throw ir::Error(fmt::format("--shard auto: {} is {}, which is no count", variable, ir::in_quotes(text)));
}

struct Position {
  std::int64_t index = 0;
  std::int64_t count = 1;
};

std::optional<Position> position_among_ranks() {
  // mpirun comes first, since it may start its daemons with srun. A batch script has SLURM_PROCID and
  // SLURM_NTASKS though it is one process, so only the size of a step tells of srun.
  constexpr std::array<std::array<const char*, 2>, 3> launchers{
      {{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
       {"PMI_RANK", "PMI_SIZE"},
       {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}}};
  for (const auto& [rank, size] : launchers) {
    if (!is_set(size)) continue;
    const Position position{number_from(rank), number_from(size)};
    if (position.index >= position.count)
      throw ir::Error(fmt::format("--shard auto: {} is not below {}", rank, size));
    return position;
  }
  return {};
}

std::optional<Position> position_in_job_array() {
  if (!is_set("SLURM_ARRAY_TASK_ID")) return {};
  const std::int64_t first = number_from("SLURM_ARRAY_TASK_MIN");
  const Position position{number_from("SLURM_ARRAY_TASK_ID") - first, number_from("SLURM_ARRAY_TASK_COUNT")};
  if (number_from("SLURM_ARRAY_TASK_MAX") - first + 1 != position.count || position.index < 0 ||
      position.index >= position.count) {
    throw ir::Error("--shard auto: the indices of the job array have gaps; give --shard K/N");
  }
  return position;
}

Shard shard_from_environment() {
  const std::optional<Position> ranks = position_among_ranks();
  const std::optional<Position> array = position_in_job_array();
  if (!ranks && !array)
    throw ir::Error("--shard auto needs mpirun, srun or a job array of Slurm; elsewhere give --shard K/N");
  const Position rank = ranks.value_or(Position{});
  const Position job = array.value_or(Position{});
  if (job.count * rank.count > most_shards)
    throw ir::Error(fmt::format("--shard auto: there are more than {} shards", most_shards));
  return {static_cast<int>(job.index * rank.count + rank.index + 1),
          static_cast<int>(job.count * rank.count)};
}

}  // namespace

std::string name_of(Shard shard) { return fmt::format("{}/{}", shard.number, shard.count); }

Shard parse_shard(const std::string& text) {
  if (text == "auto") return shard_from_environment();
  if (const std::optional<Shard> shard = shard_in(text, "/")) return *shard;
  throw ir::Error(fmt::format("--shard takes auto, or K/N with K from 1 to N and N at most {}, not {}",
                              most_shards, ir::in_quotes(text)));
}

std::vector<Shard> shards_of(int kernel, int kernels, int count) {
  std::vector<Shard> shards;
  for (int index = kernel % count; index < count; index += kernels) shards.push_back({index + 1, count});
  return shards;
}

std::vector<Shard> team_of(const Share& share) {
  return shards_of((share.shard.number - 1) % share.kernels, share.kernels, share.shard.count);
}

bool owns(const Share& share, std::string_view schedule) {
  const std::vector<Shard> team = team_of(share);
  // The standard fixes both, so shards agree whatever built them.
  std::seed_seq seeds(schedule.begin(), schedule.end());
  return team[std::mt19937(seeds)() % team.size()] == share.shard;
}

std::filesystem::path log_name_of(Shard shard) {
  return fmt::format("{}-of-{}.jsonl", shard.number, shard.count);
}

std::optional<Shard> shard_of_log(const std::filesystem::path& log) {
  const std::optional<Shard> shard = shard_in(log.stem().string(), "-of-");
  return shard && log_name_of(*shard) == log.filename() ? shard : std::nullopt;
}

}  // namespace tensir::tune
