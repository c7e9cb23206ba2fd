#include "runtime/compiler.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <iterator>
#include <map>
#include <mutex>
#include <sstream>

#include "ir/files.h"
#include "runtime/cache.h"
#include "runtime/host.h"
#include "runtime/process.h"
#include "runtime/stopwatch.h"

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

// The size and date of the program that a word of a command names, if any.
std::string stamp_of(const std::string& word) {
  std::istringstream folders(word.find('/') == std::string::npos ? environment_variable("PATH") : ".");
  for (std::string folder; std::getline(folders, folder, ':');) {
    struct stat facts {};
    if (stat((fs::path(folder) / word).c_str(), &facts) == 0 && S_ISREG(facts.st_mode))
      return fmt::format("{} {}.{}", facts.st_size, facts.st_mtim.tv_sec, facts.st_mtim.tv_nsec);
  }
  return "";
}

std::string stamped_command(const Compiler& compiler) {
  std::string text;
  for (const std::string& word : compiler.command) text += fmt::format("{}\n{}\n", word, stamp_of(word));
  return text;
}

// Loading many cached kernels in a row asks the compiler once. An answer lasts for a second, and only until
// something is compiled, or the environment changes, from which wrappers take their compiler.
class RecentVersions {
 public:
  std::string of(const Compiler& compiler) {
    std::string key = stamped_command(compiler);
    for (char** variable = environ; *variable != nullptr; ++variable) key += *variable;
    const std::lock_guard lock(mutex_);
    std::erase_if(answers_, [](const auto& entry) { return entry.second.age.seconds() > 1; });
    if (const auto known = answers_.find(key); known != answers_.end()) return known->second.text;
    // Not to be cancelled: that would read as a broken compiler.
    const ProcessResult result = run_compiler({.command = compiler.command}, {"--version"}, {"LC_ALL=C"});
    if (result.exit_status != 0) throw failure(compiler, result.ending + " when asked its version", result);
    answers_[key].text = result.output;
    return result.output;
  }

  void forget() {
    const std::lock_guard lock(mutex_);
    answers_.clear();
  }

 private:
  struct Answer {
    std::string text;
    Stopwatch age;
  };
  std::mutex mutex_;
  std::map<std::string, Answer> answers_;
};

RecentVersions& recent_versions() {
  static RecentVersions versions;
  return versions;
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
  const std::string key = fmt::format("{}\n\n{}\n\n{}\n\n{}", identity_of(compiler),
                                      fmt::join(library_flags, "\n"), cpu_features(), source);
  const LibraryMaker make = [&](const fs::path& folder) {
    const fs::path input = folder / "kernel.cpp";
    fs::path library = folder / "kernel.so";
    ir::write_files({{input, source}});
    // The flags come last, so that they may name libraries.
    std::vector<std::string> arguments = library_flags;
    arguments.insert(arguments.end(), {input.string(), "-o", library.string()});
    arguments.insert(arguments.end(), compiler.flags.begin(), compiler.flags.end());
    // A compiler that is killed leaves its temporary files, so they go into the folder.
    const ProcessResult result = run_compiler(compiler, arguments, {"TMPDIR=" + folder.string()});
    recent_versions().forget();
    if (result.exit_status != 0) throw failure(compiler, result.ending, result);
    if (!fs::exists(library)) throw failure(compiler, "wrote no library", result);
    return library;
  };
  return cached_library(key, make, compiler.cancelled);
}

std::string identity_of(const Compiler& compiler) {
  return fmt::format("{}\n{}\n\n{}", stamped_command(compiler), fmt::join(compiler.flags, "\n"),
                     recent_versions().of(compiler));
}

std::string describe(const Compiler& compiler) {
  const std::string version = recent_versions().of(compiler);
  return fmt::format("{} {} ({})", fmt::join(compiler.command, " "), fmt::join(compiler.flags, " "),
                     version.substr(0, version.find('\n')));
}

}  // namespace tensir::runtime
