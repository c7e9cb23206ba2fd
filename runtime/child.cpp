#include "runtime/child.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstring>
#include <string_view>
#include <thread>

#include "runtime/stopwatch.h"

namespace tensir::runtime {
namespace {

// For a child to remove its own files, before it is killed.
constexpr double grace_seconds = 0.5;
// Its input ends when we do, and then it kills its process group.
constexpr const char* watchdog_script = "trap '' TERM; read -r line; kill -s KILL 0";

std::vector<std::string> with_our_environment(const std::vector<std::string>& changes) {
  std::vector<std::string> all = changes;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::string_view name = text.substr(0, text.find('=') + 1);
    const auto replaces = [&](const std::string& change) { return change.starts_with(name); };
    if (std::none_of(changes.begin(), changes.end(), replaces)) all.emplace_back(text);
  }
  return all;
}

std::vector<char*> null_terminated(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

// Into the process group, or a new one for 0. Standard input is empty unless it is redirected.
pid_t spawn(const std::string& program, std::vector<std::string> arguments,
            std::vector<std::string> variables, const std::vector<Child::Redirection>& redirections,
            pid_t group) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const Child::Redirection& redirection : redirections) {
    posix_spawn_file_actions_adddup2(&actions, redirection.ours, redirection.theirs);
  }
  if (std::ranges::count(redirections, STDIN_FILENO, &Child::Redirection::theirs) == 0)
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setpgroup(&attributes, group);
  // The application may have blocked or ignored SIGTERM.
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigaddset(&signals, SIGTERM);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  pid_t id = 0;
  const int code = posix_spawnp(&id, program.c_str(), &actions, &attributes,
                                null_terminated(arguments).data(), null_terminated(variables).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (code != 0) throw system_error(fmt::format("cannot start '{}'", program), code);
  return id;
}

// Leaves its status for waitpid(), so that the id stays ours.
bool has_exited(pid_t id) {
  siginfo_t info{};
  return waitid(P_PID, id, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

}  // namespace

Child::Child(const std::string& program, std::vector<std::string> arguments,
             const std::vector<std::string>& environment, const std::vector<Redirection>& redirections) {
  Pipe pipe = make_pipe();
  watchdog_input_ = std::move(pipe.writing);
  const auto deferred = ir::defer_termination();
  group_ = spawn("/bin/sh", {"sh", "-c", watchdog_script}, {}, {{pipe.reading.get(), STDIN_FILENO}}, 0);
  ending_.emplace([this] { end_group(); });
  id_ = spawn(program, std::move(arguments), with_our_environment(environment), redirections, group_);
}

bool Child::has_ended() const { return !ending_ || has_exited(id_); }

int Child::finish() {
  ending_.reset();
  return status_;
}

void Child::end_group() {
  kill(-group_, SIGTERM);
  for (const Stopwatch watch; id_ != 0 && !has_exited(id_) && watch.seconds() < grace_seconds;) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  kill(-group_, SIGKILL);
  if (id_ != 0) {
    kill(id_, SIGKILL);  // it may have left the group, as `timeout` does
    while (waitpid(id_, &status_, 0) < 0 && errno == EINTR) {
    }
  }
  while (waitpid(-group_, nullptr, 0) > 0 || errno == EINTR) {
  }
}

std::string describe_ending(int status) {
  if (WIFEXITED(status)) return fmt::format("exited with status {}", WEXITSTATUS(status));
  return fmt::format("was killed by signal {} ({})", WTERMSIG(status), strsignal(WTERMSIG(status)));
}

}  // namespace tensir::runtime
