#include "backends/symbols.h"

#include <fmt/format.h>

#include <algorithm>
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

// FNV-1a, which is the same on every machine.
class IdentityHash {
 public:
  void add(const auto& values) {
    for (const std::byte byte : std::as_bytes(std::span(values)))
      state_ = (state_ ^ static_cast<std::uint64_t>(byte)) * 0x100000001b3;
  }
  [[nodiscard]] std::string digits() const { return fmt::format("{:016x}", state_); }

 private:
  std::uint64_t state_ = 0xcbf29ce484222325;
};

}  // namespace

std::string identity_of(const ir::Module& module, const ir::Function& function) {
  IdentityHash hash;
  const std::string text = ir::print_function(module, function);
  hash.add(text);
  for (const ir::Constant& constant : module.constants) {
    if (mentions(text, constant.name)) hash.add(constant.data.bytes());
  }
  for (const auto& pattern : module.patterns) {
    if (mentions(text, pattern->name)) hash.add(pattern->entries);
  }
  return hash.digits();
}

std::string identity_of(std::string_view text) {
  IdentityHash hash;
  hash.add(text);
  return hash.digits();
}

std::string c_member_name(const std::string& name) {
  const auto is_lower = [](unsigned char c) { return std::islower(c) != 0; };
  if (std::isdigit(static_cast<unsigned char>(name[0])) != 0) return "_" + name;
  const bool stays =
      !is_lower(name[0]) && (name.size() == 1 ? name != "I" : std::ranges::any_of(name, is_lower));
  return stays ? name : name + "_";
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
