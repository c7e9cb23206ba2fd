// For tests that build programs as a user does.
#pragma once

#include <fmt/format.h>

#include "runtime/process.h"
#include "runtime/test_support.h"

namespace tensir::conformance::embedding {

using runtime::testing::contains;
using runtime::testing::Folder;
using Words = std::vector<std::string>;

inline const std::string own_folder = TENSIR_SOURCE_DIR "/conformance/embedding";

// Runs a shell command in the folder, with the program in $tensir. Gives all that it prints.
inline std::string run_in(const Folder& folder, const std::string& command, bool succeeds = true) {
  const runtime::ProcessResult result = runtime::run_process(
      {"sh", "-ec", "cd \"$1\"\n" + command, "sh", folder.path()},
      {.time_limit = 600, .environment = {"tensir=" TENSIR_PROGRAM, "own=" + own_folder}});
  INFO(command << "\n" << result.ending << "\n" << result.output << result.errors);
  REQUIRE((result.exit_status == 0) == succeeds);
  return result.output + result.errors;
}

// GCC and Clang, as far as they are installed.
inline Words installed_compilers() {
  Words found;
  for (const char* name : {"g++", "clang++"}) {
    if (runtime::run_process({"sh", "-c", fmt::format("command -v {}", name)}).exit_status == 0)
      found.emplace_back(name);
  }
  REQUIRE(!found.empty());
  return found;
}

}  // namespace tensir::conformance::embedding
