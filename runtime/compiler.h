// Turning C++ source into a shared library, through the disk cache.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "ir/diagnostic.h"

namespace tensir::runtime {

// From the path of a program, or from several words; c++ if there are none.
std::vector<std::string> compiler_command(const std::string& setting);
// From $CXX.
std::vector<std::string> default_compiler_command();

struct Compiler {
  std::vector<std::string> command = default_compiler_command();
  std::vector<std::string> flags = {"-O3", "-march=native"};  // those for a shared library are added
  double time_limit = 300;                                    // seconds
  std::function<bool()> cancelled;                            // true acts like the time limit
  std::string program_prologue{};  // if set, it comes before the source, and the result is a program
};

// The compiler ran, and failed or took too long. what() quotes its output.
class CompileError : public ir::Error {
 public:
  CompileError(const std::string& message, bool timed_out) : ir::Error(message), timed_out_(timed_out) {}
  [[nodiscard]] bool timed_out() const { return timed_out_; }

 private:
  bool timed_out_;
};

// The library's path in the cache. It exports only what the source gives default visibility. Throws a
// CompileError, or a plain ir::Error for a missing compiler or an unusable cache. Thread-safe.
std::filesystem::path compile(const std::string& text, const Compiler& compiler = {});

// All that tells one compiler from another: the command, its programs' sizes and dates, the flags, and its
// answer to --version, which comes through wrappers such as mpicxx and ccache. Throws as compile() does.
std::string identity_of(const Compiler& compiler);

// The command, the flags and the first line of --version.
std::string describe(const Compiler& compiler);

}  // namespace tensir::runtime
