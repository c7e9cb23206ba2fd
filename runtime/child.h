// A child process that does not outlive its owner.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "ir/termination.h"
#include "runtime/descriptor.h"

namespace tensir::runtime {

// How long a wait goes without asking whether it is cancelled.
constexpr int poll_milliseconds = 20;

// It has a process group of its own. So Ctrl-C reaches only us, and ending it ends its children. They end
// with us too, however we die, and with no signal handler: the library must install none.
class Child {
 public:
  struct Redirection {
    int ours = 0;
    int theirs = 0;
  };

  // `program` is looked up on PATH, and `arguments` starts with its name. Throws an ir::Error.
  Child(const std::string& program, std::vector<std::string> arguments,
        const std::vector<std::string>& environment, const std::vector<Redirection>& redirections);

  [[nodiscard]] bool has_ended() const;
  // Ends what is left of its group, and returns its status as waitpid() has it.
  int finish();

 private:
  void end_group();

  pid_t group_ = 0;  // the id of the watchdog that leads it
  pid_t id_ = 0;
  int status_ = 0;
  Descriptor watchdog_input_;
  std::optional<ir::Cleanup> ending_;
};

// "exited with status 1", "was killed by signal 11 (Segmentation fault)"
std::string describe_ending(int status);

}  // namespace tensir::runtime
