#include "ir/rules.h"

#include <set>
#include <string>

#include "ir/files.h"
#include "ir/testing.h"

namespace tensir::ir {
namespace {

const std::filesystem::path project_folder = TENSIR_SOURCE_DIR;

// The texts between `open` and `close` that look like ids.
void collect_ids(const std::string& text, std::string_view open, std::string_view close,
                 std::multiset<std::string>& ids) {
  for (std::size_t at = text.find(open); at != std::string::npos; at = text.find(open, at + 1)) {
    const std::size_t begin = at + open.size();
    const std::size_t end = text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_.", begin);
    const std::string word = text.substr(begin, end - begin);
    const std::size_t dot = word.find('.');
    if (dot > 0 && dot < word.size() && word[0] >= 'a' && text.compare(end, close.size(), close) == 0)
      ids.insert(word);
  }
}

TEST_CASE("the specification states each rule once, and no other") {
  std::multiset<std::string> stated;
  for (const char* page : {"language.md", "instructions.md", "files.md"}) {
    collect_ids(read_file(project_folder / "docs" / page), "\n| `", "` |", stated);
  }
  for (const Rule& rule : all_rules()) {
    INFO(rule.id);
    CHECK(stated.erase(std::string(rule.id)) == 1);
  }
  CHECK(stated == std::multiset<std::string>{});
}

TEST_CASE("the parser and the verifier cite every constraint, and no unknown id") {
  std::multiset<std::string> cited;
  for (const auto& file : std::filesystem::directory_iterator(project_folder / "ir")) {
    const std::string name = file.path().filename();
    if (name.ends_with(".cpp") && !name.ends_with("_test.cpp") && name != "rules.cpp") {
      collect_ids(read_file(file), "\"", "\"", cited);
    }
  }
  for (const Rule& rule : all_rules()) {
    INFO(rule.id);
    const bool is_constraint = rule.kind == RuleKind::malformed || rule.kind == RuleKind::invalid;
    CHECK((cited.erase(std::string(rule.id)) > 0) == is_constraint);
  }
  CHECK(cited == std::multiset<std::string>{});
}

}  // namespace
}  // namespace tensir::ir
