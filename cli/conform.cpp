#include <fmt/format.h>

#include "cli/commands.h"
#include "cli/devices.h"
#include "cli/outputs.h"
#include "conformance/random/kernel_batch.h"
#include "conformance/report.h"
#include "ir/files.h"
#include "runtime/device/program.h"

namespace tensir::cli {
namespace {

conformance::Implementation implementation_of(const ConformOptions& options) {
  if (!options.adapter.empty()) return conformance::adapter(options.adapter);
  if (options.backend == "interp") return conformance::interpreter();
  const lower::Target target = target_to_run(options.backend, options.target);
  return conformance::backend(
      backend_to_run(options.backend, target, options.mappings, {"host", "thread", "team"}), target);
}

}  // namespace

int conform(const ConformOptions& options) {
  const std::vector<conformance::Case> cases =
      conformance::load_cases({options.paths.begin(), options.paths.end()});
  if (!options.junit.empty()) require_replaceable_junit(options.junit);
  if (!options.ahead_of_time.empty()) runtime::require_carried_folder(options.ahead_of_time);
  const runtime::Compiler compiler = options.flags == default_compiler_flags
                                         ? runtime::Compiler{}
                                         : conformance::compiler_with(options.flags);
  const std::vector<conformance::CaseResult> results =
      conformance::run_cases(cases, implementation_of(options), compiler, options.ahead_of_time);
  const std::string name = options.adapter.empty() ? options.backend : options.adapter;
  const std::string failures = conformance::failures(results);
  if (options.ahead_of_time.empty()) {
    fmt::print("{}\n{}{}: {}\n", conformance::table_by_rule(results), failures, name,
               conformance::summary(results));
  } else {
    fmt::print("{0}Wrote {1}. Carry the folder to where it is to run, and start {1}/run.\n", failures,
               options.ahead_of_time);
  }
  if (!options.junit.empty()) ir::write_files({{options.junit, conformance::junit_xml(results, name)}});
  return failures.empty() ? 0 : 1;
}

}  // namespace tensir::cli
