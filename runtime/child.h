// A child process that does not outlive its owner.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

namespace tensir::runtime {

// How long a wait goes without asking whether it is cancelled.
constexpr int poll_milliseconds = 20;

// It leads a process group of its own. So Ctrl-C reaches only us, and killing it kills its children.
class Child {
 public:
  struct Redirection {
    int ours = 0;
    int theirs = 0;
  };

  // `program` is looked up on PATH, and `arguments` starts with its name. Throws an ir::Error.
  Child(const std::string& program, std::vector<std::string> arguments,
        const std::vector<std::string>& environment, const std::vector<Redirection>& redirections);
  ~Child();
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  [[nodiscard]] bool has_ended() const;
  // Kills what is left of its group, and returns its status as waitpid() has it.
  int finish();

 private:
  pid_t id_ = 0;
  std::optional<int> status_;
};

// "exited with status 1", "was killed by signal 11 (Segmentation fault)"
std::string describe_ending(int status);

}  // namespace tensir::runtime
