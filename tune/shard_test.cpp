#include "tune/shard.h"

#include <algorithm>
#include <list>
#include <map>

#include "runtime/host.h"
#include "runtime/test_support.h"
#include "tune/shard_logs.h"

namespace tensir::tune {
namespace {

TEST_CASE("every kernel has a team, every shard has work, and every schedule has one owner") {
  for (int kernels = 1; kernels <= 7; ++kernels) {
    for (int count = 1; count <= 9; ++count) {
      CAPTURE(kernels, count);
      std::map<Shard, int> kernels_of;
      for (int kernel = 0; kernel < kernels; ++kernel) {
        const std::vector<Shard> team = shards_of(kernel, kernels, count);
        std::map<Shard, int> owned;
        for (int factor = 0; factor < 8 * std::ssize(team); ++factor) {
          const auto is_owner = [&](Shard shard) {
            return owns({shard, kernels}, "tile " + std::to_string(factor));
          };
          REQUIRE(std::ranges::count_if(team, is_owner) == 1);
          ++owned[*std::ranges::find_if(team, is_owner)];
        }
        CHECK(owned.size() == team.size());
        for (const Shard shard : team) ++kernels_of[shard];
      }
      CHECK(std::ssize(kernels_of) == count);
      for (const auto& [shard, own] : kernels_of) CHECK(own <= (kernels + count - 1) / count);
    }
  }
}

TEST_CASE("a shard is K/N, or follows from the launcher") {
  using runtime::testing::contains;
  CHECK(parse_shard("4/4") == Shard{4, 4});
  for (const char* bad : {"", "0/4", "5/4", "-1/4", "1/0", "1", "/4", "1/4/2", "1/4 ", "1/99999999999"})
    CHECK(contains(runtime::testing::error_of([&] { parse_shard(bad); }), "K from 1 to N"));

  using Variables = std::vector<std::pair<const char*, const char*>>;
  const auto under = [](const Variables& variables) {
    std::list<runtime::testing::Setting> settings;
    // The tests themselves may run in a job.
    for (const char* name :
         {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS", "SLURM_ARRAY_TASK_ID"})
      settings.emplace_front(name, "");
    for (const auto& [name, value] : variables) settings.emplace_front(name, value);
    try {
      return name_of(parse_shard("auto"));
    } catch (const ir::Error& error) {
      return std::string(error.what());
    }
  };
  const auto with = [](Variables first, const Variables& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
  };
  const Variables script{{"SLURM_PROCID", "0"}, {"SLURM_NTASKS", "8"}};
  const Variables step{{"SLURM_PROCID", "1"}, {"SLURM_STEP_NUM_TASKS", "2"}};
  const Variables array{{"SLURM_ARRAY_TASK_ID", "12"},
                        {"SLURM_ARRAY_TASK_MIN", "10"},
                        {"SLURM_ARRAY_TASK_MAX", "14"},
                        {"SLURM_ARRAY_TASK_COUNT", "5"}};
  CHECK(under(step) == "2/2");
  CHECK(under({{"PMI_RANK", "0"}, {"PMI_SIZE", "3"}}) == "1/3");
  CHECK(under(with(step, {{"OMPI_COMM_WORLD_RANK", "6"}, {"OMPI_COMM_WORLD_SIZE", "16"}})) == "7/16");
  CHECK(under(with(array, script)) == "3/5");
  CHECK(under(with(array, step)) == "6/10");
  CHECK(contains(under(script), "needs mpirun, srun or a job array"));
  CHECK(contains(under(with(array, {{"SLURM_ARRAY_TASK_COUNT", "3"}})), "gaps"));
  CHECK(contains(under({{"PMI_RANK", "3"}, {"PMI_SIZE", "3"}}), "PMI_RANK is not below PMI_SIZE"));
  CHECK(contains(under({{"PMI_RANK", "x"}, {"PMI_SIZE", "3"}}), "PMI_RANK is 'x'"));
}

TEST_CASE(
    "a shard learns from its team's logs of the same context, and a merge misses those that are absent") {
  const runtime::testing::Folder folder;
  const Context context{.function = "f", .cpu = runtime::cpu_name()};
  Context elsewhere = context;
  elsewhere.cpu = "another";
  const auto log = [&](int number, const Context& where, const std::string& id) {
    const Share share{{number, 8}, 2};
    Log(folder.path() / "f" / log_name_of(share.shard), where, {.share = share})
        .add(Candidate{.id = id, .cost = 1, .promoted = true});
  };
  log(3, context, "alike");
  log(5, elsewhere, "foreign");
  Records records;
  learn_from_team(records, {{1, 8}, 2}, folder.path() / "f", context);
  REQUIRE(records.candidates.size() == 1);
  CHECK(records.candidates[0].id == "alike");
  CHECK(records.incumbent.empty());

  const auto absent = [](const std::vector<ShardLog>& logs) {
    std::string names;
    for (const ShardLog& each : logs) names += each.runs.empty() ? name_of(each.shard) + " " : "";
    return names;
  };
  const auto logs = read_shard_logs({folder.path() / "f", folder.path() / "g"});
  CHECK(absent(logs[0]) == "1/8 7/8 ");
  CHECK(absent(logs[1]) == "2/8 4/8 6/8 8/8 ");
  CHECK(absent(read_shard_logs({folder.path() / "f"})[0]) == "1/8 7/8 ");
}

}  // namespace
}  // namespace tensir::tune
