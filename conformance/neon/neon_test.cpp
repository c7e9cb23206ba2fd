// The output of --target neon, built for AArch64 and run under qemu.
#include "backends/compiler_flags.h"
#include "conformance/random/compare.h"
#include "conformance/report.h"
#include "ir/testing.h"
#include "runtime/worker.h"

namespace tensir::conformance {
namespace {

runtime::Compiler cross_compiler() {
  runtime::set_worker_program(TENSIR_NEON_WORKER);
  return {{TENSIR_NEON_COMPILER}, backends::compiler_flags(lower::find_target("neon"))};
}

void check_cases(const std::string& path) {
  const std::vector<Case> cases = load_cases({TENSIR_SOURCE_DIR "/conformance/cases/" + path});
  const Implementation neon = backend(backends::find_backend("cpu"), lower::find_target("neon"));
  REQUIRE(cases.size() >= 20);
  for (const CaseResult& result : run_cases(cases, neon, cross_compiler())) {
    INFO(failures({result}));
    CHECK(result.status == CaseResult::Status::passed);
  }
}

TEST_CASE("the known pitfalls pass on AArch64") { check_cases("returning/pitfalls.cases"); }

TEST_CASE("the whole suite passes on AArch64", "[.whole]") { check_cases("returning"); }

TEST_CASE("random programs agree with the interpreter on AArch64", "[.whole][.random]") {
  std::vector<Subject> subjects;
  for (std::uint64_t seed = 1; seed <= 100; ++seed) {
    subjects.push_back({random_program(seed, {}), seed, &lower::find_target("neon"),
                        seed % 2 == 0 ? Subject::Scheduling::at_random : Subject::Scheduling::by_default});
  }
  std::uint64_t seed = 0;
  for (const Comparison& comparison : compare(subjects, cross_compiler())) {
    INFO("seed " << ++seed << ": " << comparison.message);
    CHECK(comparison.kind == Comparison::Kind::agrees);
  }
}

}  // namespace
}  // namespace tensir::conformance
