// Any text is refused with a place and a rule, or is a program that survives formatting and printing.
#include <fmt/format.h>

#include "ir/parser.h"
#include "ir/printer.h"
#include "ir/program_parser.h"
#include "ir/rules.h"

namespace {

using namespace tensir::ir;

// No path that the fuzzer makes up reaches the file system.
std::string read_sample(const std::filesystem::path& path) {
  if (path != "m.mtx") throw Error("no such file");
  return "%%MatrixMarket matrix coordinate real symmetric\n2 2 2\n1 1 1.5\n2 1 -3\n";
}

Module load(std::string text) { return parse_module({"fuzz.tir", std::move(text)}, {}, read_sample); }

std::string formatted(std::string text) {
  return format_source({"fuzz.tir", std::move(text)}, {}, read_sample);
}

std::size_t comment_count(std::string text) {
  return parse_program({"fuzz.tir", std::move(text)}).comments.size();
}

void require(bool holds, std::string_view what) {
  if (!holds) throw std::logic_error(fmt::format("violated: {}", what));
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string text(data, data + size);
  Module module;
  try {
    module = load(text);
  } catch (const Error& error) {
    require(error.has_place() && find_rule(error.rule()) != nullptr, "an error has a place and a rule");
    return 0;
  }
  for (const Function& function : module.functions) written_arguments(function);
  const std::string once = formatted(text);
  require(formatted(once) == once, "formatting twice changes nothing");
  require(comment_count(once) == comment_count(text), "formatting keeps every comment");
  const std::string instance = print_module(module);
  require(print_module(load(once)) == instance, "formatting keeps the meaning");
  require(print_module(load(instance)) == instance, "a printed instance is its own instance");
  return 0;
}
