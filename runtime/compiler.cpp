#include "runtime/compiler.h"

#include <fmt/format.h>

#include <fstream>
#include <iterator>
#include <map>
#include <mutex>
#include <sstream>

#include "runtime/cache.h"
#include "runtime/descriptor.h"
#include "runtime/host.h"
#include "runtime/process.h"

namespace tensir::runtime {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t quoted_output_bytes = 4000;

ProcessResult run_compiler(const Compiler& compiler, const std::vector<std::string>& arguments,
                           std::vector<std::string> environment = {}) {
  std::vector<std::string> command = compiler.command;
  command.insert(command.end(), arguments.begin(), arguments.end());
  try {
    return run_process(command, {compiler.time_limit, compiler.cancelled, std::move(environment)});
  } catch (const ir::Error& error) {
    throw ir::Error(fmt::format("{}\ntensir needs a C++ compiler: install g++ or clang, or name one in CXX",
                                error.what()));
  }
}

CompileError failure(const Compiler& compiler, const std::string& ending, const ProcessResult& result) {
  std::string output = result.errors + result.output;
  if (output.size() > quoted_output_bytes) output = output.substr(0, quoted_output_bytes) + "\n[...]";
  output.erase(output.find_last_not_of('\n') + 1);
  return {fmt::format("the compiler '{}' {}{}{}", fmt::join(compiler.command, " "), ending,
                      output.empty() ? "" : ":\n", output),
          result.timed_out};
}

std::string version_of(const Compiler& compiler) {
  static std::mutex mutex;
  static std::map<std::vector<std::string>, std::string> versions;
  const std::lock_guard lock(mutex);
  auto known = versions.find(compiler.command);
  if (known == versions.end()) {
    const ProcessResult result = run_compiler(compiler, {"--version"}, {"LC_ALL=C"});
    if (result.exit_status != 0) throw failure(compiler, result.ending + " when asked its version", result);
    known = versions.emplace(compiler.command, result.output).first;
  }
  return known->second;
}

}  // namespace

std::vector<std::string> default_compiler_command() { return compiler_command(environment_variable("CXX")); }

std::vector<std::string> compiler_command(const std::string& setting) {
  if (std::error_code ignored; fs::is_regular_file(setting, ignored)) return {setting};  // may hold spaces
  std::istringstream text(setting);
  const std::vector<std::string> words(std::istream_iterator<std::string>{text}, {});
  return words.empty() ? std::vector<std::string>{"c++"} : words;
}

fs::path compile(const std::string& text, const Compiler& compiler) {
  const std::string source = compiler.program_prologue + text;
  // With default visibility the loader would merge the inline variables of different kernels.
  std::vector<std::string> library_flags = {"-fPIC", "-shared", "-fvisibility=hidden"};
  if (!compiler.program_prologue.empty()) library_flags.clear();
  const std::string key =
      fmt::format("{}\n\n{}\n\n{}\n\n{}\n\n{}\n\n{}", fmt::join(compiler.command, "\n"), version_of(compiler),
                  fmt::join(compiler.flags, "\n"), fmt::join(library_flags, "\n"), cpu_features(), source);
  const LibraryMaker make = [&](const fs::path& folder) {
    const fs::path input = folder / "kernel.cpp";
    fs::path library = folder / "kernel.so";
    if (!(std::ofstream(input, std::ios::binary) << source << std::flush)) {
      throw system_error("cannot write " + input.string());
    }
    // The flags come last, so that they may name libraries.
    std::vector<std::string> arguments = library_flags;
    arguments.insert(arguments.end(), {input.string(), "-o", library.string()});
    arguments.insert(arguments.end(), compiler.flags.begin(), compiler.flags.end());
    // A compiler that is killed leaves its temporary files, so they go into the folder.
    const ProcessResult result = run_compiler(compiler, arguments, {"TMPDIR=" + folder.string()});
    if (result.exit_status != 0) throw failure(compiler, result.ending, result);
    if (!fs::exists(library)) throw failure(compiler, "wrote no library", result);
    return library;
  };
  return cached_library(key, make, compiler.cancelled);
}

std::string describe(const Compiler& compiler) {
  const std::string version = version_of(compiler);
  return fmt::format("{} {} ({})", fmt::join(compiler.command, " "), fmt::join(compiler.flags, " "),
                     version.substr(0, version.find('\n')));
}

}  // namespace tensir::runtime
