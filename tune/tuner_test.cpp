#include "tune/tuner.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>

#include "backends/cpu.h"
#include "ir/parser.h"
#include "lower/lower.h"
#include "runtime/cache.h"
#include "runtime/test_support.h"
#include "tune/builder.h"
#include "tune/interpreter_work.h"
#include "tune/verifier.h"

namespace tensir::tune {
namespace {

using runtime::testing::contains;
using runtime::testing::error_of;

ir::Module parsed(const std::string& text) { return ir::parse_module({"test.tir", text}); }

const ir::Module& program() {
  static const ir::Module module = parsed(R"(
constant @K : memref<f32x3x3> = [0.3, 0.7, -1.1, 0.4, 0.9, 1.3, -0.6, 0.2, 0.8]
!tile = memref<f32x3x8>
define @f(%X: group<!tile,distance<24>>, %Y: group<!tile,distance<24>>) {
  %x = get_work_item %X : group<!tile,distance<24>>
  %y = get_work_item %Y : group<!tile,distance<24>>
  log {ik, kj to ij}, 1.0, @K, %x, 1.0, %y : memref<f32x3x3>, !tile to !tile
})");
  return module;
}

backends::Backend spelled_by(const std::function<backends::Emitted(const lower::Kernel&)>& spell) {
  backends::Backend backend = backends::find_backend("cpu");
  backend.emit = [spell](const auto& module, const auto& function, const auto& schedule, const auto& target,
                         const std::string&) {
    return spell(lower::lower(module, function, schedule, target));
  };
  return backend;
}

// The kernel, renamed, behind an entry point with this body.
backends::Emitted wrapped(const lower::Kernel& kernel, const std::string& body) {
  lower::Kernel inner = kernel;
  inner.name = "inner";
  backends::Emitted emitted = backends::emit_cpu(inner);
  emitted.source += fmt::format(
      "extern \"C\" int tensir_f(int64_t first, int64_t count, const float* X, float* Y) {{ {}; return 0; "
      "}}\n",
      body);
  return emitted;
}
const std::string call_inner = "tensir_inner(first, count, X, Y);";

bool is_default(const lower::Kernel& kernel) {
  static const std::string source = [] {
    const ir::Function& function = program().functions[0];
    const lower::Target& target = lower::host_target();
    return backends::emit_cpu(
               lower::lower(program(), function, plan::default_schedule(program(), function, target), target))
        .source;
  }();
  return backends::emit_cpu(kernel).source == source;
}

// A run that ends after a number of candidates, and not by the clock.
struct Run {
  runtime::testing::Folder folder;
  std::atomic<int> tried = 0;
  int enough = 3;
  Settings settings{.log = folder.path() / "f.jsonl",
                    .budget = 1000,
                    .compiler = {.flags = {"-O1"}},
                    .interrupted = [this] { return tried >= enough; },
                    .on_progress = [this](const Progress& progress) { tried = progress.tried; }};

  Result tune() {
    tried = 0;
    return tensir::tune::tune(program(), program().functions[0], settings).value();
  }
};

TEST_CASE("a merge verifies the shards' winners again, and believes any shard that found one wrong") {
  Run shard;
  shard.enough = 2;
  shard.settings.log = shard.folder.path() / "f" / log_name_of({1, 2});
  shard.settings.share = {{1, 2}, 1};
  shard.settings.backend = spelled_by([](const lower::Kernel& kernel) { return backends::emit_cpu(kernel); });
  const Result searched = shard.tune();
  Candidate claimed = searched.records.candidates.at(1);
  claimed.cost = 0.01;
  claimed.promoted = true;
  Log(shard.settings.log, searched.context, searched.facts).add(claimed);

  Run merge;
  merge.enough = 1000;
  merge.settings.backend = shard.settings.backend;
  merge.settings.budget = 1;
  SECTION("it is wrong only here") {
    merge.settings.backend = spelled_by([&](const lower::Kernel& kernel) {
      const backends::Emitted emitted = backends::emit_cpu(kernel);
      return runtime::digest(emitted.source) == claimed.id ? wrapped(kernel, "/* writes nothing */")
                                                           : emitted;
    });
  }
  SECTION("it was wrong only there") {
    Candidate wrong = claimed;
    wrong.rejection = {"wrong result", "once"};
    Log(shard.folder.path() / "f" / log_name_of({2, 2}), searched.context, {}).add(wrong);
  }
  merge.settings.merged = read_shard_logs({shard.folder.path() / "f"}).at(0);
  const Result merged = merge.tune();
  CHECK(merged.winner.schedule != claimed.schedule);
  CHECK(std::ranges::any_of(merged.records.candidates, [&](const Candidate& logged) {
    return logged.schedule == claimed.schedule && logged.rejection.reason == "wrong result";
  }));
  // The claim is not the measure of the others.
  CHECK(merged.winner.cost > 0.1);
}

TEST_CASE("the tuner rejects bad candidates, and goes on") {
  const std::vector<std::pair<std::string, std::string>> faults = {
      {"/* writes nothing */", "wrong result"},
      {call_inner + "if (count > 0) Y[24 * first] -= 0.3f * X[24 * first] /* drops a term */",
       "wrong result"},
      {"tensir_inner(first, count + 1, X, Y) /* writes outside its range */", "stray access"},
      {call_inner + "Y[-1] = 0", "stray access"},
      {"__builtin_trap()", "crashed"},
      {"for (volatile int on = 1; on;) {}", "hung"},
      {"if (count == 64) __builtin_trap(); /* only when it is timed */" + call_inner, "crashed"},
      {"no C++", "compile error"}};
  Run run;
  run.enough = static_cast<int>(faults.size()) + 1;
  std::atomic<std::size_t> next = 0;
  std::vector<std::string> sources(faults.size());
  run.settings.backend = spelled_by([&](const lower::Kernel& kernel) {
    // The winner is built once more after the search, for the exact trials.
    if (is_default(kernel) || run.tried >= run.enough) return backends::emit_cpu(kernel);
    const std::size_t index = next++;
    backends::Emitted emitted = wrapped(kernel, faults[index % faults.size()].first);
    if (index < faults.size()) sources[index] = emitted.source;
    return emitted;
  });
  const Result result = run.tune();
  CHECK(result.winner.id == result.default_id);
  for (std::size_t index = 0; index < faults.size(); ++index) {
    INFO(faults[index].first);
    const Candidate* candidate = find_candidate(result.records, runtime::digest(sources[index]));
    REQUIRE(candidate != nullptr);
    CHECK(candidate->rejection.reason == faults[index].second);
  }
}

// The default is made slow, so that the order of the times is beyond doubt.
const std::string dawdle = "for (volatile int n = 0; n < 1000000;) n = n + 1;";

TEST_CASE("a faster candidate wins, and a later run resumes from the log") {
  Run run;
  run.settings.backend = spelled_by([&](const lower::Kernel& kernel) {
    return wrapped(kernel, (is_default(kernel) ? dawdle : "") + call_inner);
  });
  const Result first = run.tune();
  CHECK(first.winner.id != first.default_id);
  CHECK(first.seconds < first.default_seconds);
  CHECK(first.resumed == 0);

  run.enough = static_cast<int>(first.records.candidates.size()) + 1;
  const Result second = run.tune();
  CHECK(second.resumed == std::ssize(first.records.candidates));
  CHECK(second.records.candidates.size() > first.records.candidates.size());
  CHECK(second.winner.id != second.default_id);

  // A default that was once wrong gets no second chance.
  Log(run.settings.log, second.context, {})
      .add(Candidate{.id = second.default_id, .rejection = {"wrong result", ""}});
  run.enough = static_cast<int>(second.records.candidates.size()) + 1;
  const Result third = run.tune();
  CHECK(is_rejected(*find_candidate(third.records, third.default_id)));
  CHECK(third.default_seconds == 0);
}

TEST_CASE("an existing schedule competes, with or without a log, and only a faster one replaces it") {
  const ir::Function& function = program().functions[0];
  Run run;
  // No steps at all, which no plan gives.
  const lower::Schedule plain{.function = "f",
                              .fingerprint = lower::fingerprint_of(program(), function),
                              .vector_bytes = run.settings.target.vector_bytes};
  const std::string source =
      backends::emit_cpu(lower::lower(program(), function, plain, run.settings.target)).source;
  const bool is_fastest = GENERATE(true, false);
  run.settings.backend = spelled_by([&](const lower::Kernel& kernel) {
    const bool is_existing = backends::emit_cpu(kernel).source == source;
    return wrapped(kernel, (is_existing == is_fastest ? "" : dawdle) + call_inner);
  });
  // A log that lacks it, or none; and then one that has it.
  run.enough = 2;
  if (is_fastest) run.tune();
  run.settings.existing = plain;
  run.settings.interrupted = [] { return false; };
  run.settings.budget = 0.001;
  for (int runs = 0; runs < 2; ++runs) {
    const Result result = run.tune();
    CHECK(result.existing_seconds > 0);
    CHECK((result.winner.id == result.existing_id) == is_fastest);
  }
}

TEST_CASE("a winner that fails the exact trial gives way to the next best") {
  Run run;
  std::atomic<bool> is_searching = true;
  std::atomic<int> exact_builds = 0;
  run.settings.on_progress = [&](const Progress& progress) {
    run.tried = progress.tried;
    if (progress.activity == "timing the finalists") is_searching = false;
  };
  run.settings.backend = spelled_by([&](const lower::Kernel& kernel) {
    if (is_searching) return wrapped(kernel, (is_default(kernel) ? dawdle : "") + call_inner);
    // One unit in the last place: within every bound, but not exact.
    const std::string nudge = "if (count > 0) Y[24 * first] = __builtin_nextafterf(Y[24 * first], 1e9f)";
    return wrapped(kernel, call_inner + (exact_builds++ == 0 ? nudge : ""));
  });
  const Result result = run.tune();
  CHECK(exact_builds == 2);
  CHECK(result.winner.id != result.default_id);
  const std::vector<Candidate>& candidates = result.records.candidates;
  const auto rejected = std::find_if(candidates.begin(), candidates.end(), is_rejected);
  REQUIRE(rejected != candidates.end());
  CHECK(contains(rejected->rejection.detail, "small integers"));
  CHECK(rejected->id != result.winner.id);
}

TEST_CASE("there is no result when no candidate is right") {
  Run run;
  run.settings.backend = spelled_by([](const lower::Kernel& kernel) { return wrapped(kernel, ""); });
  CHECK(contains(error_of([&] { run.tune(); }), "no kernel for @f passed verification"));
}

TEST_CASE("a function whose data is too large for the budget is refused") {
  const ir::Module module = parsed(R"(!m = memref<f64x32768x32768>
define @gemm(%A: !m, %B: !m, %C: !m) { log {ik, kj to ij}, 1.0, %A, %B, 1.0, %C : !m, !m to !m })");
  CHECK(contains(error_of([&] { tune(module, module.functions[0], {}); }), "@gemm is too large to tune"));
}

TEST_CASE("sampled trials run a range of several items in every placement") {
  const ir::Function& function = program().functions[0];
  Run run;
  run.settings.backend = spelled_by([](const lower::Kernel& kernel) {
    return wrapped(kernel, call_inner + "if (count > 1 && (unsigned long)Y % 8) Y[24 * first] += 1");
  });
  const Builder builder{program(), function, run.settings};
  BuiltCandidate built =
      builder.generate({}, plan::default_schedule(program(), function, run.settings.target));
  builder.compile(built, run.settings.compiler.time_limit);
  REQUIRE(built.candidate.rejection.detail == "");
  const interp::TrialOptions sampled{.replace_constants = false, .sampling = interp::SampleEffort{}};
  Verifier verifier(function, interp::make_trials(program(), function, {}, sampled), 1);
  runtime::Worker worker;
  CHECK(verifier.check(worker, built.binary).reason == "wrong result");
}

TEST_CASE("a large first kernel that is wrong outside the sample is found out by a later one") {
  const ir::Module module = parsed(R"(!c = memref<f32x200x200>
!k = memref<f32x200x8>
define @f(%A: !k, %B: !k, %C: !c) {
  for i32 %n = 0 to 300 { log {ik, jk to ij}, 1.0, %A, %B, 0.0, %C : !k, !k to !c }
})");
  REQUIRE(affordable_trials(module, module.functions[0], 30).sampling);
  Run run;
  run.enough = 2;
  run.settings.budget = 100;
  run.settings.threads = 2;
  std::atomic<int> emitted = 0;
  run.settings.backend = spelled_by([&](const lower::Kernel&) {
    const int number = emitted++;
    return backends::Emitted{.source = fmt::format(R"(// {}
extern "C" int tensir_f(const float* A, const float* B, float* C) {{
  for (int n = 0; n < 40000; ++n) {{
    C[n] = 0;
    for (int k = 0; k < 1600; k += 200) C[n] += A[k + n % 200] * B[k + n / 200];
  }}
  {};
  return 0;
}})",
                                                   number, number == 0 ? "C[77 + 200 * 131] += 1" : "")};
  });
  const Result result = tune(module, module.functions[0], run.settings).value();
  CHECK(result.winner.id != result.default_id);
  const Rejection& rejection = find_candidate(result.records, result.default_id)->rejection;
  CHECK(rejection.reason == "wrong result");
  CHECK(contains(rejection.detail, "entry [77, 131]"));
}

}  // namespace
}  // namespace tensir::tune
