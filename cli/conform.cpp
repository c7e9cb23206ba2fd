#include <fmt/format.h>

#include "cli/commands.h"
#include "conformance/report.h"
#include "ir/files.h"

namespace tensir::cli {
namespace {

conformance::Implementation implementation_of(const ConformOptions& options) {
  if (!options.adapter.empty()) return conformance::adapter(options.adapter);
  if (options.backend == "interp") return conformance::interpreter();
  return conformance::backend(
      backends::find_backend(options.backend),
      options.target.empty() ? lower::host_target() : lower::find_target(options.target));
}

}  // namespace

int conform(const ConformOptions& options) {
  const std::vector<conformance::Case> cases =
      conformance::load_cases({options.paths.begin(), options.paths.end()});
  const std::vector<conformance::CaseResult> results =
      conformance::run_cases(cases, implementation_of(options));
  const std::string name = options.adapter.empty() ? options.backend : options.adapter;
  const std::string failures = conformance::failures(results);
  fmt::print("{}\n{}{}: {}\n", conformance::table_by_rule(results), failures, name,
             conformance::summary(results));
  if (!options.junit.empty()) ir::write_files({{options.junit, conformance::junit_xml(results, name)}});
  return failures.empty() ? 0 : 1;
}

}  // namespace tensir::cli
