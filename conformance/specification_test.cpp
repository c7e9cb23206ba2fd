// The examples in the specification are cases.
#include <fmt/format.h>

#include <algorithm>

#include "conformance/runner.h"
#include "ir/files.h"
#include "ir/testing.h"

namespace tensir::conformance {
namespace {

// Each `tir` block of the page, named after its line.
std::vector<Case> examples_of(const std::string& page) {
  const std::string text = ir::read_file(TENSIR_SOURCE_DIR "/docs/" + page);
  const std::string_view fence = "```tir\n";
  std::string cases = "tensir-cases 1\n";
  for (std::size_t at = text.find(fence); at != std::string::npos; at = text.find(fence, at)) {
    const auto line = std::ranges::count(std::string_view(text).substr(0, at), '\n') + 1;
    at += fence.size();
    cases += fmt::format("=== returning line-{}: syntax.text\n{}", line,
                         text.substr(at, text.find("```", at) - at));
  }
  return parse_cases({page, cases});
}

TEST_CASE("the specification's examples compute what they say") {
  for (const char* page : {"language.md", "instructions.md"}) {
    const std::vector<Case> examples = examples_of(page);
    REQUIRE_FALSE(examples.empty());
    for (const CaseResult& result : run_cases(examples, interpreter())) {
      INFO(page << ", " << result.of->name << ": " << result.reason);
      CHECK_FALSE(result.of->expected.empty());
      CHECK(result.status == CaseResult::Status::passed);
    }
  }
}

}  // namespace
}  // namespace tensir::conformance
