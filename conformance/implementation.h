// What the runner needs from an implementation that compiles programs.
#pragma once

#include <filesystem>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include "backends/backend.h"

namespace tensir::conformance {

struct Program {
  std::filesystem::path path;  // of its text, in a folder where more may be written
  const ir::Module* module = nullptr;
  const ir::Function* function = nullptr;
};

// The implementation says that it does not cover this program.
class Unsupported : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Both are called from several threads. Any other exception fails the case.
struct Implementation {
  // Empty for an implementation that shares tensir's parser and verifier.
  std::function<bool(const std::filesystem::path& program)> accepts;
  // C++ that defines tensir_<name>. Empty for the interpreter.
  std::function<std::string(const Program& program, const std::string& name)> source;
  // What those sources need.
  std::vector<std::string> packages;
  // As in backends::Backend.
  std::vector<std::string> variants;
};

inline Implementation interpreter() { return {}; }
// With its default schedule.
Implementation backend(const backends::Backend& chosen, const lower::Target& target);
// A program that follows the protocol of docs/conformance.md.
Implementation adapter(const std::string& command);

}  // namespace tensir::conformance
