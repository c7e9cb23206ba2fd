#include "conformance/report.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "ir/rules.h"

namespace tensir::conformance {
namespace {

using Status = CaseResult::Status;

struct Counts {
  int passed = 0;
  int failed = 0;
  int skipped = 0;
};

// An empty rule counts every case.
Counts count(const std::vector<CaseResult>& results, std::string_view rule = {}) {
  Counts counts;
  for (const CaseResult& result : results) {
    if (!rule.empty() && std::ranges::count(result.of->rules, rule) == 0) continue;
    counts.passed += result.status == Status::passed ? 1 : 0;
    counts.failed += result.status == Status::failed ? 1 : 0;
    counts.skipped += result.status == Status::skipped ? 1 : 0;
  }
  return counts;
}

// A reason can quote a malformed program or a compiler's output, and XML takes only well-formed UTF-8.
std::string valid_utf8(const std::string& bytes) {
  using nlohmann::json;
  return json::parse(json(bytes).dump(-1, ' ', false, json::error_handler_t::replace)).get<std::string>();
}

std::string escaped(const std::string& text) {
  std::string result;
  for (const unsigned char byte : valid_utf8(text)) {
    if (std::string_view("<>&\"\n\t").find(static_cast<char>(byte)) != std::string_view::npos) {
      result += fmt::format("&#{};", byte);
    } else {
      result += byte < ' ' ? '?' : static_cast<char>(byte);
    }
  }
  return result;
}

}  // namespace

std::string table_by_rule(const std::vector<CaseResult>& results) {
  constexpr std::string_view row = "{:24} {:>7} {:>7} {:>7}{}\n";
  std::string text = fmt::format(row, "rule", "passed", "failed", "skipped", "");
  for (const ir::Rule& rule : ir::all_rules()) {
    const Counts counts = count(results, rule.id);
    if (counts.passed + counts.failed + counts.skipped == 0) continue;
    text += fmt::format(row, rule.id, counts.passed, counts.failed, counts.skipped,
                        counts.failed > 0 ? fmt::format("  FAILED: {}", rule.summary) : "");
  }
  return text;
}

std::string failures(const std::vector<CaseResult>& results) {
  std::string text;
  for (const CaseResult& result : results) {
    if (result.status != Status::failed) continue;
    const Case& one = *result.of;
    text += fmt::format("{}: {} case {} failed [{}]\n{}\n\n", ir::place_of(*one.file, one.span),
                        name_of(one.kind), one.name, fmt::join(one.rules, " "), result.reason);
  }
  return text;
}

std::string summary(const std::vector<CaseResult>& results) {
  const Counts counts = count(results);
  return fmt::format("{} cases: {} passed, {} failed, {} skipped", results.size(), counts.passed,
                     counts.failed, counts.skipped);
}

std::string junit_xml(const std::vector<CaseResult>& results, const std::string& implementation) {
  const Counts counts = count(results);
  std::string xml = fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="{}" tests="{}" failures="{}" errors="0" skipped="{}">
)",
                                escaped(implementation), results.size(), counts.failed, counts.skipped);
  for (const CaseResult& result : results) {
    const Case& one = *result.of;
    xml += fmt::format(R"(    <testcase classname="{}" name="{}" file="{}">)",
                       escaped(std::filesystem::path(one.file->path).stem()), escaped(one.name),
                       escaped(one.file->path));
    if (result.status == Status::failed) {
      xml += fmt::format(R"(<failure message="{}">{}</failure>)", fmt::join(one.rules, " "),
                         escaped(result.reason));
    } else if (result.status == Status::skipped) {
      xml += fmt::format(R"(<skipped message="{}"/>)", escaped(result.reason));
    }
    xml += "</testcase>\n";
  }
  return xml + "  </testsuite>\n</testsuites>\n";
}

}  // namespace tensir::conformance
