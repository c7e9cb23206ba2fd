#include "conformance/case.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <set>

#include "ir/files.h"
#include "ir/rules.h"

namespace tensir::conformance {
namespace {

constexpr std::array<std::string_view, 4> kind_names{"malformed", "invalid", "faulting", "returning"};
constexpr std::string_view blanks = " \t\r\n";
constexpr std::int64_t most_items = 1 << 20;
constexpr std::int64_t most_skipped = std::int64_t{1} << 40;

// A line that starts with === or ---, and the lines up to the next such one.
struct Section {
  std::string_view head;
  std::string_view body;
};

bool starts_section(std::string_view text) { return text.starts_with("===") || text.starts_with("---"); }

std::string_view take_line(std::string_view& text) {
  const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
  const std::string_view line = text.substr(0, end + (text.substr(end).starts_with("\r\n") ? 2 : 1));
  text.remove_prefix(line.size());
  return line;
}

Section take_section(std::string_view& text) {
  const std::string_view head = take_line(text);
  const std::string_view rest = text;
  while (!text.empty() && !starts_section(text)) take_line(text);
  return {head, rest.substr(0, rest.size() - text.size())};
}

class Parser {
 public:
  explicit Parser(ir::Source source) : file_(std::make_shared<const ir::Source>(std::move(source))) {}

  std::vector<Case> parse() {
    std::string_view text = file_->text;
    read_version(take_section(text));
    std::vector<Case> cases;
    while (!text.empty()) {
      const Section section = take_section(text);
      if (section.head.starts_with("===")) {
        cases.push_back(read_case(section));
      } else if (cases.empty()) {
        fail(word_at(section.head.substr(0, 3)), "a directive must follow a case's program");
      } else {
        read_directive(section, cases.back());
      }
    }
    return cases;
  }

 private:
  [[noreturn]] void fail(const Word& word, const std::string& message) const {
    throw ir::Error(*file_, word.span, message);
  }

  [[nodiscard]] Word word_at(std::string_view text) const {
    const auto begin = static_cast<std::uint32_t>(text.data() - file_->text.data());
    return {std::string(text), {begin, begin + static_cast<std::uint32_t>(text.size())}};
  }

  // `=` and `:` are words of their own.
  [[nodiscard]] std::vector<Word> words_of(std::string_view text) const {
    std::vector<Word> words;
    while (!text.empty()) {
      if (text[0] == ';') {
        take_line(text);
        continue;
      }
      const std::string_view word =
          text.substr(0, std::max<std::size_t>(text.find_first_of(" \t\r\n;=:"), 1));
      if (blanks.find(text[0]) == std::string_view::npos) words.push_back(word_at(word));
      text.remove_prefix(word.size());
    }
    return words;
  }

  [[nodiscard]] std::int64_t number(const Word& word, std::int64_t lowest, std::int64_t highest) const {
    std::int64_t value = 0;
    const char* end = word.text.data() + word.text.size();
    const auto [stop, error] = std::from_chars(word.text.data(), end, value);
    if (error != std::errc{} || stop != end || value < lowest || value > highest) {
      fail(word, fmt::format("expected an integer from {} to {}", lowest, highest));
    }
    return value;
  }

  void read_version(const Section& section) const {
    const std::vector<Word> words = words_of(section.head);
    if (words.size() != 2 || words[0].text != "tensir-cases") {
      fail({}, "a case file starts with the line `tensir-cases 1`");
    }
    if (words[1].text != "1") fail(words[1], "this release reads version 1 of the case format");
    for (const Word& word : words_of(section.body)) fail(word, "expected `=== KIND NAME: RULE ...`");
  }

  Case read_case(const Section& section) {
    const std::vector<Word> words = words_of(section.head.substr(3));
    if (words.size() < 4 || words[2].text != ":") {
      fail(word_at(section.head.substr(0, 3)), "expected `=== KIND NAME: RULE ...`, with at least one rule");
    }
    const auto* const kind = std::ranges::find(kind_names, words[0].text);
    if (kind == kind_names.end())
      fail(words[0], fmt::format("the kinds are {}", fmt::join(kind_names, ", ")));
    if (!names_.insert(words[1].text).second) fail(words[1], "an earlier case has this name");
    Case result{file_, words[1].span, static_cast<CaseKind>(kind - kind_names.begin()), words[1].text};
    for (std::size_t i = 3; i < words.size(); ++i) {
      if (ir::find_rule(words[i].text) == nullptr)
        fail(words[i], "the specification has no rule with this id");
      result.rules.push_back(words[i].text);
    }
    result.program = section.body;
    return result;
  }

  [[nodiscard]] Values read_values(const std::vector<Word>& words) const {
    const bool is_memory = words.size() > 3 && words[1].text == "memory" && words[3].text == "=";
    const std::ptrdiff_t name = is_memory ? 2 : 1;
    if (std::ssize(words) < name + 3 || words[name + 1].text != "=") {
      fail(words[0], fmt::format("expected `{} ARG = VALUES`", words[0].text));
    }
    return {words[name], is_memory, {words.begin() + name + 2, words.end()}};
  }

  void read_directive(const Section& section, Case& to) const {
    const std::vector<Word> head = words_of(section.head.substr(3));
    if (head.empty()) fail(word_at(section.head.substr(0, 3)), "expected a directive");
    if (head[0].text == "file") {
      if (head.size() != 2 || head[1].text.find('/') != std::string::npos || head[1].text[0] == '.') {
        fail(head[0], "expected `file NAME`, with a name that has no folder");
      }
      if (head[1].text == program_file || head[1].text == exact_program_file)
        fail(head[1], "the runner writes the program under this name");
      if (!to.files.emplace(head[1].text, section.body).second)
        fail(head[1], "the case has this file already");
      return;
    }
    const std::vector<Word> words =
        words_of({section.head.data() + 3, section.body.data() + section.body.size()});
    const bool runs = to.kind == CaseKind::faulting || to.kind == CaseKind::returning;
    const bool returns = to.kind == CaseKind::returning;
    if ((!returns && read_about_error(words, section, to)) || (runs && read_about_call(words, to))) return;
    if (returns && words[0].text == "expect") {
      to.expected.push_back(read_values(words));
    } else if (returns && words[0].text == "skip" && words.size() == 2) {
      to.skip = number(words[1], 0, most_skipped);
    } else {
      fail(words[0],
           fmt::format("no directive of a {} case has this name and these operands", name_of(to.kind)));
    }
  }

  bool read_about_error(const std::vector<Word>& words, const Section& section, Case& to) const {
    if (words[0].text == "line" && words.size() == 2) {
      to.line = number(words[1], 1, INT32_MAX);
      return true;
    }
    if (words[0].text != "says") return false;
    const std::string_view text = section.head.substr(words[0].span.end - word_at(section.head).span.begin);
    const std::size_t begin = text.find_first_not_of(blanks);
    if (begin == std::string_view::npos) return false;
    to.says.emplace_back(text.substr(begin, text.find_last_not_of(blanks) + 1 - begin));
    return true;
  }

  bool read_about_call(const std::vector<Word>& words, Case& to) const {
    const std::string& verb = words[0].text;
    if (verb == "function" && words.size() == 2) {
      to.function = words[1].text;
    } else if (verb == "items" && words.size() == 2) {
      to.items = number(words[1], 1, most_items);
    } else if (verb == "items" && words.size() == 3) {
      to.items_of[words[1].text] = number(words[2], 1, most_items);
    } else if (verb == "range" && words.size() == 3) {
      to.first = number(words[1], 0, most_items);
      to.count = number(words[2], 0, most_items);
    } else if (verb == "given") {
      Values values = read_values(words);
      const auto is_same = [&](const Values& earlier) {
        return earlier.argument.text == values.argument.text && earlier.is_memory == values.is_memory;
      };
      if (std::ranges::any_of(to.given, is_same)) fail(values.argument, "this argument is given already");
      to.given.push_back(std::move(values));
    } else if (verb == "alias") {
      to.aliases.push_back(read_values(words));
    } else {
      return false;
    }
    return true;
  }

  std::shared_ptr<const ir::Source> file_;
  std::set<std::string> names_;
};

std::vector<std::filesystem::path> files_under(const std::filesystem::path& path) {
  if (!std::filesystem::is_directory(path)) return {path};
  std::vector<std::filesystem::path> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(path)) {
    if (entry.path().extension() == ".cases") files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

}  // namespace

std::string_view name_of(CaseKind kind) { return kind_names.at(static_cast<std::size_t>(kind)); }

std::vector<Case> parse_cases(ir::Source source) { return Parser(std::move(source)).parse(); }

std::vector<Case> load_cases(const std::vector<std::filesystem::path>& paths) {
  std::vector<Case> cases;
  for (const std::filesystem::path& path : paths) {
    const std::size_t before = cases.size();
    for (const std::filesystem::path& file : files_under(path)) {
      for (Case& one : parse_cases(ir::read_source(file))) cases.push_back(std::move(one));
    }
    if (cases.size() == before) throw ir::Error(fmt::format("{} holds no cases", path.string()));
  }
  return cases;
}

}  // namespace tensir::conformance
