#include "conformance/random/program.h"

#include <fmt/format.h>

#include "conformance/random/generator.h"
#include "ir/parser.h"
#include "ir/verifier.h"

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
  ir::Module module = ir::parse_module({"random.tir", to_text(program)});
  ir::verify(module);
  return module;
}

RandomProgram random_program(std::uint64_t seed, const ProgramOptions& options) {
  return Generator(seed, options).generate();
}

}  // namespace tensir::conformance
