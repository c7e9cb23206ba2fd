// `tensir tune --shard` and `--merge`, as a user runs them.
#include <future>
#include <map>
#include <set>

#include "ir/files.h"
#include "runtime/host.h"
#include "runtime/process.h"
#include "runtime/test_support.h"
#include "tune/log.h"
#include "tune/plot.h"

namespace tensir::cli {
namespace {

using runtime::testing::contains;

struct Cluster {
  runtime::testing::Folder folder;
  std::string program = folder.file("a program.tir", R"(param $N = 6
!tile = memref<f64x4x$N>
define @f(%K: memref<f64x4x4>, %X: group<!tile,interleaved<8>>, %Y: group<!tile,interleaved<8>>) {
  %x = get_work_item %X : group<!tile,interleaved<8>>
  %y = get_work_item %Y : group<!tile,interleaved<8>>
  log {ik, kj to ij}, 1.0, %K, %x, 1.0, %y : memref<f64x4x4>, !tile to !tile
})");
  std::filesystem::path out = folder.path() / "out";

  [[nodiscard]] runtime::ProcessResult tune(const std::vector<std::string>& arguments,
                                            std::vector<std::string> wrapper = {}) const {
    wrapper.insert(wrapper.end(), {TENSIR_PROGRAM, "tune", program, "-o", out});
    wrapper.insert(wrapper.end(), arguments.begin(), arguments.end());
    return runtime::run_process(wrapper);
  }

  [[nodiscard]] std::filesystem::path log_of(int number, int count, const std::string& kernel = "f") const {
    return out / "shards" / kernel / tune::log_name_of({number, count});
  }

  // Gets the signal once its log holds two candidates, so that the clock decides nothing.
  [[nodiscard]] runtime::ProcessResult shard_until(const std::string& signal, int number) const {
    const std::string script = R"sh(log=$1 signal=$2; shift 2
(until [ "$(grep -s '"candidate"' "$log" | cut -d, -f3 | sort -u | wc -l)" -ge 2 ] || ! kill -0 $$; do sleep 0.05; done
kill -s "$signal" $$) &
exec "$@")sh";
    return tune({"--shard", std::to_string(number) + "/4", "--budget", "1000"},
                {"sh", "-c", script, "sh", log_of(number, 4), signal});
  }
};

void move_to_another_cpu(const std::filesystem::path& log) {
  const tune::LoggedRun run = tune::read_latest_run(log);
  tune::Context context = run.context;
  context.cpu = "Abacus <2>";
  std::filesystem::remove(log);
  tune::Log moved(log, context, {.share = run.share});
  for (const tune::Candidate& candidate : run.records.candidates) moved.add(candidate);
}

TEST_CASE("four shards try different candidates, and a kill and a second merge lose nothing") {
  const Cluster cluster;
  std::vector<std::future<runtime::ProcessResult>> shards;
  for (int number = 1; number <= 4; ++number) {
    shards.push_back(std::async(std::launch::async, [&, number] {
      return cluster.shard_until(number == 3 ? "KILL" : "INT", number);
    }));
  }
  for (int number = 1; number <= 4; ++number)
    REQUIRE(contains(shards[number - 1].get().ending, number == 3 ? "signal 9" : "status 0"));
  CHECK(std::distance(std::filesystem::directory_iterator(cluster.out), {}) == 1);
  std::ofstream(cluster.log_of(3, 4), std::ios::app) << R"({"type":"candidate","context":")";

  std::map<std::string, int> tries;
  std::set<std::string> ids;
  for (int number = 1; number <= 4; ++number) {
    const tune::Records records = tune::read_latest_run(cluster.log_of(number, 4)).records;
    CHECK(records.candidates.size() >= 2);
    for (const tune::Candidate& candidate : records.candidates) {
      ids.insert(candidate.id);
      // All are timed against the default.
      if (candidate.plan != plan::Plan{}) CHECK(++tries[candidate.schedule] == 1);
    }
  }

  const std::string killed_log = ir::read_file(cluster.log_of(3, 4));
  std::string earlier_log;
  for (int merges = 0; merges < 2; ++merges) {
    const runtime::ProcessResult merge = cluster.tune({"--merge", "--budget", "1"});
    REQUIRE(contains(merge.errors, "f: shard 3/4 on " + runtime::host_name() + " did not finish"));
    REQUIRE(merge.exit_status == 0);
    for (const std::string name : {"1/4", "2/4", "3/4", "4/4"})
      CHECK(contains(merge.output, "the best of shard " + name + " takes"));
    const tune::LoggedRun merged = tune::read_latest_run(cluster.out / "f.jsonl");
    CHECK(merged.is_finished);
    CHECK(merged.records.candidates.size() == ids.size());
    for (const std::string& id : ids) CHECK(find_candidate(merged.records, id) != nullptr);
    CHECK(ir::read_file(cluster.out / "f.schedule") == best_candidate(merged.records)->schedule);
    CHECK(ir::read_file(cluster.out / "f.jsonl").starts_with(earlier_log));
    earlier_log = ir::read_file(cluster.out / "f.jsonl");
    CHECK(ir::read_file(cluster.log_of(3, 4)) == killed_log);
    CHECK(std::distance(std::filesystem::directory_iterator(cluster.out), {}) == 6);
  }

  CHECK(contains(cluster.tune({"--shard", "3/4", "--budget", "0.001"}).output, "resumed from the log"));
  CHECK(cluster.tune({"--merge", "--budget", "1"}).errors.find("shard 3/4") == std::string::npos);
}

TEST_CASE("shards take turns at a family, and the merge names those that are absent or on another CPU") {
  const Cluster cluster;
  const auto tune = [&](std::vector<std::string> arguments, const std::vector<std::string>& wrapper = {}) {
    arguments.insert(arguments.end(), {"--set", "N=1,2,3,4", "--budget", "0.001"});
    return cluster.tune(arguments, wrapper);
  };
  CHECK(contains(tune({"--merge"}).errors, "no shard has logged anything"));
  CHECK(contains(tune({"--shard", ""}).errors, "K from 1 to N"));
  CHECK(contains(tune({"--shard", "1/3", "--merge"}).errors, "excludes"));

  REQUIRE(tune({"--shard", "2/3"}).exit_status == 0);
  move_to_another_cpu(cluster.log_of(2, 3, "f_N2"));
  const runtime::ProcessResult misplaced = tune({"--merge"});
  CHECK(contains(misplaced.errors, "the shards ran on Abacus <2>"));
  CHECK(misplaced.exit_status == 1);
  CHECK(std::distance(std::filesystem::directory_iterator(cluster.out), {}) == 1);

  REQUIRE(tune({"--shard", "auto"},
               {"env", "SLURM_ARRAY_TASK_ID=", "OMPI_COMM_WORLD_RANK=0", "OMPI_COMM_WORLD_SIZE=3"})
              .exit_status == 0);
  CHECK(std::filesystem::exists(cluster.log_of(1, 3, "f_N4")));
  const runtime::ProcessResult merge = tune({"--merge"});
  CHECK(merge.exit_status == 0);
  CHECK(contains(merge.errors,
                 "f_N2: shard 2/3 on " + runtime::host_name() + " ran on another CPU, Abacus <2>"));
  CHECK(contains(merge.output, "the best of shard 2/3 takes"));
  CHECK(contains(merge.errors, "f_N3: shard 3/3 left no log"));
  CHECK(merge.errors.find("shard 1/3") == std::string::npos);
  CHECK(contains(ir::read_file(cluster.out / "f_N2.html"), "Abacus " + tune::escaped("<2>")));
  for (const std::string kernel : {"f_N1", "f_N2", "f_N3", "f_N4"})
    CHECK(std::filesystem::exists(cluster.out / (kernel + ".cpp")));
}

}  // namespace
}  // namespace tensir::cli
