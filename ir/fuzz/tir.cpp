// Any text is refused with a place and a rule, or is a program that survives printing.
#include <fmt/format.h>

#include "ir/layout.h"
#include "ir/parser.h"
#include "ir/printer.h"
#include "ir/rules.h"
#include "ir/verifier.h"

namespace {

using namespace tensir::ir;

// No path that the fuzzer makes up reaches the file system.
std::string read_sample(const std::filesystem::path& path) {
  if (path != "m.mtx") throw Error("no such file");
  return "%%MatrixMarket matrix coordinate real symmetric\n2 2 2\n1 1 1.5\n2 1 -3\n";
}

Module load(std::string text) {
  Module module = parse_module({"fuzz.tir", std::move(text)}, read_sample);
  verify(module);
  return module;
}

void require(bool holds, std::string_view what) {
  if (!holds) throw std::logic_error(fmt::format("violated: {}", what));
}

std::string meaning(Module module) {
  module.layout = nullptr;
  return print_module(module);
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  Module module;
  try {
    module = load(std::string(data, data + size));
  } catch (const Error& error) {
    require(error.has_place() && find_rule(error.rule()) != nullptr, "an error has a place and a rule");
    return 0;
  }
  for (const Function& function : module.functions) written_arguments(function);
  const std::string formatted = print_module(module);
  const Module again = load(formatted);
  require(print_module(again) == formatted, "formatting twice changes nothing");
  require(again.layout->comments.size() == module.layout->comments.size(), "formatting keeps every comment");
  const std::string expanded = meaning(module);
  require(meaning(again) == expanded, "formatting keeps the meaning");
  require(meaning(load(expanded)) == expanded, "printing from the data keeps the meaning");
  return 0;
}
