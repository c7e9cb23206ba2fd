// Runs conformance cases on one implementation.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "conformance/case.h"
#include "conformance/implementation.h"
#include "runtime/compiler.h"

namespace tensir::conformance {

struct CaseResult {
  enum class Status : std::uint8_t { passed, failed, skipped };
  const Case* of = nullptr;
  Status status = Status::passed;
  std::string reason;  // why it failed or was skipped
};

// One result for each case. With a folder, the Kokkos programs are written there, and not run.
std::vector<CaseResult> run_cases(const std::vector<Case>& cases, const Implementation& implementation,
                                  const runtime::Compiler& compiler = {},
                                  const std::filesystem::path& ahead_of_time = {});

}  // namespace tensir::conformance
