// The case format, the runner's verdicts and the reports, on small cases that are wrong on purpose.
#include <algorithm>
#include <set>

#include "conformance/report.h"
#include "ir/rules.h"
#include "ir/testing.h"

namespace tensir::conformance {
namespace {

using Status = CaseResult::Status;

const std::string version = "tensir-cases 1\n";
const std::string doubling = R"(
define @f(%x: memref<f64x2>, %y: memref<f64x2>) {
  axpby {i to i}, 2.0, %x, %y : memref<f64x2> to memref<f64x2>
}
)";
const std::string returning = "=== returning c: axpby.result" + doubling + "--- given x = 1 -3\n";
const std::string undefined_name = "\ndefine @f() {\n  %a = neg %b : f64\n}\n";

bool contains(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

std::string parse_error(const std::string& text) {
  try {
    parse_cases({"a.cases", text});
  } catch (const ir::Error& error) {
    return error.what();
  }
  return {};
}

std::string failure_of(const std::string& text, const Implementation& implementation = interpreter()) {
  return failures(run_cases(parse_cases({"a.cases", version + text}), implementation));
}

// An implementation of `doubling` that has these statements for a body.
Implementation kernel(const std::string& body) {
  return {.source = [body](const Program& /*program*/, const std::string& name) {
    return "extern \"C\" int tensir_" + name + "(const double* x, double* y) { " + body + " return 0; }\n";
  }};
}

TEST_CASE("every rule has a case of its kind") {
  std::set<std::pair<std::string, CaseKind>> covered;
  for (const Case& one : load_cases({TENSIR_SOURCE_DIR "/conformance/cases"})) {
    // An error cites one rule, so only a returning case tests more than its first.
    const std::size_t tested = one.kind == CaseKind::returning ? one.rules.size() : 1;
    for (std::size_t i = 0; i < tested; ++i) covered.emplace(one.rules[i], one.kind);
  }
  const std::map<ir::RuleKind, CaseKind> kind_for{{ir::RuleKind::malformed, CaseKind::malformed},
                                                  {ir::RuleKind::invalid, CaseKind::invalid},
                                                  {ir::RuleKind::meaning, CaseKind::returning},
                                                  {ir::RuleKind::fault, CaseKind::faulting}};
  for (const ir::Rule& rule : ir::all_rules()) {
    INFO("no " << std::string(name_of(kind_for.at(rule.kind))) << " case cites " << std::string(rule.id));
    CHECK(covered.contains({std::string(rule.id), kind_for.at(rule.kind)}));
  }
}

TEST_CASE("a mistake in a case file is named with its place") {
  CHECK(contains(parse_error(""), "starts with the line"));
  CHECK(contains(parse_error("tensir-cases 2\n"), "a.cases:1:14: error: this release reads version 1"));
  CHECK(contains(parse_error(version + "=== returning c:\n"), "at least one rule"));
  CHECK(contains(parse_error(version + "=== returning c: log.result log.0\n"),
                 "a.cases:2:29: error: the spec"));
  CHECK(contains(parse_error(version + "=== passing c: log.result\n"), "the kinds are"));
  CHECK(contains(parse_error(version + returning + returning), "an earlier case"));
  CHECK(contains(parse_error(version + "--- items 2\n"), "must follow"));
  CHECK(
      contains(parse_error(version + returning + "--- expects y = 2\n"), "a.cases:7:5: error: no directive"));
  CHECK(contains(parse_error(version + returning + "--- line 2\n"), "no directive of a returning case"));
  CHECK(contains(parse_error(version + returning + "--- items -1\n"), "expected an integer"));
  CHECK(contains(parse_error(version + returning + "--- file ../K.mtx\n"), "no folder"));
  CHECK(contains(parse_error(version + returning + "--- file program.tir\n"), "under this name"));
  CHECK(contains(parse_error(version + returning + "--- file K\n--- file K\n"),
                 "a.cases:8:10: error: the case has"));
  CHECK(contains(parse_error(version + returning + "--- given x = 2 2\n"), "given already"));
  CHECK(contains(failure_of(returning + "--- expect z = 2"), "no argument %z"));
  CHECK(contains(failure_of(returning + "--- expect y = 2"), "2 values are needed"));
  CHECK(contains(failure_of(returning + "--- expect y = 2 six"), "a.cases:7:18: error: this is no value"));
  CHECK(contains(failure_of(returning + "--- expect y = 99999999999*2"), "a list holds"));
}

TEST_CASE("a case file with CRLF or CR reads like a clean one") {
  const std::string line_end = GENERATE("\r\n", "\r");
  std::string text;
  for (const char c : returning + "--- expect y=2 ; the first\n -6\n=== invalid d: name.1" + undefined_name +
                          "--- line 2\n--- says %b \n") {
    text += c == '\n' ? line_end : std::string(1, c);
  }
  CHECK(parse_cases({"a.cases", version + text}).size() == 2);
  CHECK(failure_of(text).empty());
}

TEST_CASE("a case fails when the outcome is not the one that it states") {
  CHECK(failure_of(returning + "--- expect y = ~2 ?").empty());
  CHECK(contains(failure_of(returning + "--- expect y = 2 6"), "entry 1 of %y is -6, and should be 6"));
  CHECK(contains(failure_of(returning + "--- expect y = ~2.00000001 ?"), "should be about"));
  CHECK(contains(failure_of("=== invalid c: name.1" + doubling), "was accepted"));
  CHECK(contains(failure_of("=== faulting c: fault.index" + doubling), "no fault"));
  CHECK(contains(failure_of("=== invalid c: name.2" + undefined_name), "should cite name.2"));
  CHECK(contains(failure_of("=== invalid c: name.1" + undefined_name + "--- line 1"), "point at line 1"));
  CHECK(contains(failure_of("=== invalid c: name.1" + undefined_name + "--- says f64"), "should say"));
}

TEST_CASE("the runner catches a compiled kernel that is wrong in any way") {
  const std::string right = "y[0] = 2 * x[0]; y[1] = 2 * x[1];";
  CHECK(failure_of(returning, kernel(right)).empty());
  CHECK(contains(failure_of(returning, kernel("y[0] = 2 * x[0];")), "on the case's data"));
  CHECK(!failure_of(returning, kernel("y[0] = 2; y[1] = -6;")).empty());
  CHECK(!failure_of(returning, kernel("y[0] = 2 * x[0] + 0 * y[0]; y[1] = 2 * x[1];")).empty());
  CHECK(
      contains(failure_of(returning, kernel(right + "(void)((const volatile double*)x)[2];")), "ending at"));
  CHECK(contains(failure_of(returning, kernel(right + "if ((unsigned long)x % 16) y[0] = 0;")),
                 "off alignment"));
  CHECK(contains(failure_of(returning, kernel("no C++")), "error"));
}

TEST_CASE("skipped items expose an offset that wraps at 2 GiB") {
  const std::string far = R"(=== returning c: type.distance
define @f(%X: group<memref<f64>,distance<1024>>) {
  %x = get_work_item %X : group<memref<f64>,distance<1024>>
  axpby {_ to _}, 2.0, %x, %x : memref<f64> to memref<f64>
}
--- items 2
--- skip 262143
)";
  const auto with_offsets_in = [](const std::string& type) {
    return Implementation{.source = [type](const Program& /*program*/, const std::string& name) {
      return "#include <stdint.h>\nextern \"C\" int tensir_" + name +
             "(int64_t first, int64_t count, double* X) { for (int64_t n = first; n < first + count; ++n) "
             "*(double*)((char*)X + (" +
             type + ")(n * 8192)) *= 2; return 0; }\n";
    }};
  };
  CHECK(failure_of(far, with_offsets_in("int64_t")).empty());
  CHECK(contains(failure_of(far, with_offsets_in("int32_t")), "on the case's data"));
}

TEST_CASE("the reports count by rule, and keep any text well-formed") {
  const std::vector<Case> cases = parse_cases(
      {"a.cases", version + "=== returning a<b: log.result log.batch\n=== returning c: log.result\n"});
  const std::vector<CaseResult> results{{cases.data(), Status::failed, "\"x\" & \x01\xff"}, {&cases[1]}};
  CHECK(summary(results) == "2 cases: 1 passed, 1 failed, 0 skipped");
  CHECK(contains(table_by_rule(results), "log.result                     1       1       0  FAILED"));
  CHECK(contains(table_by_rule(results), "log.batch                      0       1       0  FAILED"));
  const std::string xml = junit_xml(results, "cpu");
  CHECK(contains(xml, R"(tests="2" failures="1")"));
  CHECK(contains(xml, "name=\"a&#60;b\""));
  CHECK(contains(xml, "message=\"log.result log.batch\">&#34;x&#34; &#38; ?\xef\xbf\xbd</failure>"));
}

}  // namespace
}  // namespace tensir::conformance
