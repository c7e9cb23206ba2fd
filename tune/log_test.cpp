#include "tune/log.h"

#include <algorithm>
#include <cmath>

#include "ir/files.h"
#include "runtime/test_support.h"

namespace tensir::tune {
namespace {

namespace fs = std::filesystem;
using runtime::testing::contains;
using runtime::testing::error_of;
using runtime::testing::Folder;

Context context() { return {"f", "program", "avx2", "some CPU", "features", "c++", 64}; }

Candidate accepted(const std::string& id, plan::Plan plan, double cost, bool promoted = false) {
  return {.id = id,
          .plan = std::move(plan),
          .schedule = "a\n\"b\"\n",
          .cost = cost,
          .seconds = 1e-7,
          .promoted = promoted};
}

void write_run(const fs::path& path) {
  Log log(path, context(), {});
  log.add(accepted("first", {}, 1, true));
  log.add(accepted("better", {0, {1}}, 0.9, true));
  log.add(Candidate{.id = "wrong", .plan = {1, {}}, .rejection = {"wrong result", "not UTF-8: \xff"}});
  log.add(Duplicate{{0, {0, 1}}, "better"});
}

TEST_CASE("a strategy goes on from a log as it would have without the break") {
  const Folder folder;
  const fs::path path = folder.path() / "new" / "f.jsonl";
  const Space space{3, [](int) { return std::vector<plan::Knob>(4, {"", 5, 0.25}); }};
  const Strategy strategy = find_strategy(GENERATE("guided", "random", "exhaustive"));
  History unbroken;
  for (int step = 0; step < 12; ++step) {
    Log log(path, context(), {});
    const plan::Plan plan = strategy(space, history_of(log.records(), space), 7).value();
    CHECK(plan == strategy(space, unbroken, 7));
    unbroken.push_back({plan, 1 + std::sin(step) / 10});
    log.add(accepted(std::to_string(step), plan, *unbroken.back().cost));
  }
}

TEST_CASE("a log that is cut anywhere keeps its whole records, and takes more") {
  const Folder folder;
  const fs::path path = folder.path() / "f.jsonl";
  write_run(path);
  const std::string whole = ir::read_file(path);
  for (std::size_t length = 1; length <= whole.size(); length += length < 40 ? 9 : 47) {
    const std::string torn = whole.substr(0, length);
    CAPTURE(torn);
    (void)folder.file("f.jsonl", torn);
    Log(path, context(), {}).add(accepted("later", {2, {}}, 2));
    const Records records = Log(path, context(), {}).records();
    const auto whole_lines = std::count(torn.begin(), torn.end(), '}');
    CHECK(std::ssize(records.candidates) + std::ssize(records.duplicates) == std::max<long>(whole_lines, 1));
    CHECK(records.candidates.back().id == "later");
    CHECK(ir::read_file(path).starts_with(torn));
  }
}

TEST_CASE("a log serves only its own context, and keeps the others") {
  const Folder folder;
  const fs::path path = folder.path() / "f.jsonl";
  write_run(path);
  std::vector<Context> others(9, context());
  others[0].function = others[1].program = others[2].target = others[3].cpu = "other";
  others[4].cpu_features = others[5].compiler = "other";
  others[6].items = 1;
  others[7].threads = 2;
  others[8].libraries = {"eigen"};
  for (const Context& other : others) {
    Log log(path, other, {});
    CHECK(log.records().candidates.empty());
    log.add(accepted("foreign", {}, 0.1, true));
  }
  const Records records = Log(path, context(), {"random", 5, 1}).records();
  CHECK(records.candidates.size() == 3);
  CHECK(best_candidate(records)->id == "better");
  CHECK(best_candidate(records)->schedule == "a\n\"b\"\n");
}

TEST_CASE("later records overrule earlier ones") {
  const Folder folder;
  const fs::path path = folder.path() / "f.jsonl";
  write_run(path);
  const auto best = [&] { return best_candidate(Log(path, context(), {}).records())->id; };
  Log(path, context(), {}).add_result("first", 1, 1);
  CHECK(best() == "first");
  Log(path, context(), {}).add(Candidate{.id = "first", .rejection = {"wrong result", ""}});
  CHECK(best() == "better");
}

TEST_CASE("a candidate that the compiler failed on, as on a full disk, is tried again") {
  const Folder folder;
  const fs::path path = folder.path() / "f.jsonl";
  Log(path, context(), {}).add(Candidate{.id = "x", .rejection = {std::string(reason::compile_error), ""}});
  CHECK(Log(path, context(), {}).records().candidates.empty());
}

TEST_CASE("a log leaves alone what is not its own") {
  const Folder folder;
  const std::string foreign = folder.file("notes.jsonl", "{\"mine\": 1}\n");
  CHECK(contains(error_of([&] { Log(foreign, context(), {}); }), "is not a tuning log"));
  CHECK(ir::read_file(foreign) == "{\"mine\": 1}\n");
  const fs::path path = folder.path() / "f.jsonl";
  {
    const Log open(path, context(), {});
    CHECK(contains(error_of([&] { Log(path, context(), {}); }), "another run"));
  }
  CHECK(!fs::exists(path));
}

}  // namespace
}  // namespace tensir::tune
