// The results of a conformance run, for people and for CI servers.
#pragma once

#include <string>
#include <vector>

#include "conformance/runner.h"

namespace tensir::conformance {

// A row for each rule that a case cites, in the specification's order.
std::string table_by_rule(const std::vector<CaseResult>& results);
// Each failed case with its place, its rules and the reason; empty if there is none.
std::string failures(const std::vector<CaseResult>& results);
// "412 cases: 400 passed, 0 failed, 12 skipped"
std::string summary(const std::vector<CaseResult>& results);

std::string junit_xml(const std::vector<CaseResult>& results, const std::string& implementation);

}  // namespace tensir::conformance
