#include "backends/symbols.h"

#include <fmt/format.h>

#include <cctype>
#include <span>

#include "ir/printer.h"

namespace tensir::backends {
namespace {

bool mentions(const std::string& text, const std::string& name) {
  const std::string global = '@' + name;
  for (std::size_t at = text.find(global); at != std::string::npos; at = text.find(global, at + 1)) {
    const unsigned char next = text[at + global.size()];
    if (std::isalnum(next) == 0 && next != '_') return true;
  }
  return false;
}

}  // namespace

std::string identity_of(const ir::Module& module, const ir::Function& function) {
  // FNV-1a, which is the same on every machine.
  std::uint64_t hash = 0xcbf29ce484222325;
  const auto add = [&](const auto& values) {
    for (const std::byte byte : std::as_bytes(std::span(values)))
      hash = (hash ^ static_cast<std::uint64_t>(byte)) * 0x100000001b3;
  };
  const std::string text = ir::print_function(module, function);
  add(text);
  for (const ir::Constant& constant : module.constants) {
    if (mentions(text, constant.name)) add(constant.data.bytes());
  }
  for (const auto& pattern : module.patterns) {
    if (mentions(text, pattern->name)) add(pattern->entries);
  }
  return fmt::format("{:016x}", hash);
}

std::string include_guard(const std::string& macro, const std::string& symbol, const std::string& identity) {
  return fmt::format(R"(#if defined({0}) && {0} + 0 != 0x{2:0>1}u
#error "two different kernels are named {1}: give each a PREFIX in tensir_add_kernels, or a --prefix in tensir emit"
#endif
#ifndef {0}
#define {0} 0x{2:0>1}u
)",
                     macro, symbol, identity);
}

// A linker leaves out the parts of an archive that nothing asks for, and with them the clash.
std::string clash_marker(const std::string& symbol) {
  return fmt::format(R"(
extern "C" {{
__attribute__((visibility("hidden"), used)) char {}_is_defined_twice__give_each_a_PREFIX = 0;
#ifdef TENSIR_ANCHOR  // tensir_add_kernels asks the linker for it
__attribute__((visibility("hidden"), used)) char TENSIR_ANCHOR = 0;
#undef TENSIR_ANCHOR
#endif
}}
)",
                     symbol);
}

}  // namespace tensir::backends
