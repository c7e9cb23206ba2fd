// Running another program, without a shell.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace tensir::runtime {

struct ProcessOptions {
  double time_limit = 120;               // seconds
  std::function<bool()> cancelled;       // asked many times a second; true acts like the time limit
  std::vector<std::string> environment;  // NAME=VALUE, on top of ours
};

struct ProcessResult {
  int exit_status = -1;  // -1 unless it exited
  bool timed_out = false;
  std::string ending;  // "exited with status 1", "was killed by signal 11 (Segmentation fault)", ...
  std::string output;  // the first 16 MiB of standard output
  std::string errors;  // and of standard error
};

// command[0] is looked up on PATH; throws an ir::Error if it cannot be started. Standard input is empty. At
// the time limit the program is killed together with its children. Thread-safe.
ProcessResult run_process(const std::vector<std::string>& command, const ProcessOptions& options = {});

// The cores that this process may run on.
int available_cores();

}  // namespace tensir::runtime
