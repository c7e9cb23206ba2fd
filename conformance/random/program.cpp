#include "conformance/random/program.h"

#include <fmt/format.h>

#include <cctype>

#include "ir/parser.h"

namespace tensir::conformance {

std::string to_text(const RandomProgram& program) {
  std::string text;
  for (const std::string& line : program.globals) text += line + "\n";
  text += fmt::format("define @f({}) {{\n", fmt::join(program.arguments, ",\n          "));
  std::size_t depth = 1;
  for (const std::string& line : program.body) {
    if (line.starts_with('}')) --depth;
    text += std::string(2 * depth, ' ') + line + "\n";
    if (line.ends_with('{')) ++depth;
  }
  return text + "}\n";
}

ir::Module to_module(const RandomProgram& program) {
  return ir::parse_module({"random.tir", to_text(program)});
}

std::vector<std::string> names_in(const std::string& line) {
  std::vector<std::string> names;
  for (std::size_t begin = line.find_first_of("%@"); begin != std::string::npos;) {
    std::size_t end = begin + 1;
    while (end < line.size() && std::isalnum(static_cast<unsigned char>(line[end])) != 0) ++end;
    names.push_back(line.substr(begin, end - begin));
    begin = line.find_first_of("%@", end);
  }
  return names;
}

std::size_t last_line(const std::vector<std::string>& body, std::size_t first) {
  int depth = 0;
  for (std::size_t n = first;; ++n) {
    depth += (body[n].ends_with('{') ? 1 : 0) - (body[n].starts_with('}') ? 1 : 0);
    if (depth == 0) return n;
  }
}

}  // namespace tensir::conformance
