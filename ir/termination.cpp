#include "ir/termination.h"

#include <semaphore.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <map>
#include <thread>

namespace tensir::ir {
namespace {

struct PendingCleanups {
  std::recursive_mutex mutex;
  std::map<std::uint64_t, std::function<void()>*, std::greater<>> actions;
  std::uint64_t count = 0;
  sem_t signalled{};
};

// Null unless signals are handled. Never destroyed, since a signal may come during exit().
PendingCleanups* pending_cleanups = nullptr;
std::atomic<bool> has_cleanup_thread = false;
std::atomic<int> fatal_signal = 0;
std::atomic<bool> survives_interrupt = false;
std::atomic<bool> has_been_interrupted = false;

void die_of(int signal) {
  std::signal(signal, SIG_DFL);
  raise(signal);
}

void on_signal(int signal) {
  if (signal == SIGINT && survives_interrupt && !has_been_interrupted.exchange(true)) return;
  if (!has_cleanup_thread) return die_of(signal);
  fatal_signal = signal;
  sem_post(&pending_cleanups->signalled);
}

void handle_signal(int signal) {
  struct sigaction action {};
  action.sa_handler = on_signal;
  action.sa_flags = SA_RESTART;
  sigaction(signal, &action, nullptr);
}

void clean_up_when_signalled() {
  while (sem_wait(&pending_cleanups->signalled) != 0) {
  }
  // For good, so that the other threads stop before they make anything more.
  pending_cleanups->mutex.lock();
  // Our children's children become ours, so that a cleanup can wait for them too.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  for (const auto& [number, action] : pending_cleanups->actions) (*action)();
  die_of(fatal_signal);
  _exit(128 + fatal_signal);  // the first process of a container cannot kill itself
}

}  // namespace

void clean_up_on_signals() {
  pending_cleanups = new PendingCleanups;
  sem_init(&pending_cleanups->signalled, 0, 0);
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU}) {
    // One that is ignored, as under nohup, stays so.
    struct sigaction before {};
    sigaction(signal, nullptr, &before);
    if (before.sa_handler != SIG_IGN) handle_signal(signal);
  }
  std::signal(SIGXFSZ, SIG_IGN);
}

void survive_first_interrupt() {
  survives_interrupt = true;
  handle_signal(SIGINT);
}

bool was_interrupted() { return has_been_interrupted; }

std::unique_lock<std::recursive_mutex> defer_termination() {
  if (pending_cleanups == nullptr) return {};
  std::unique_lock lock(pending_cleanups->mutex);
  // Not sooner, since a second thread makes malloc() slower.
  if (!has_cleanup_thread) {
    std::thread(clean_up_when_signalled).detach();
    has_cleanup_thread = true;
  }
  return lock;
}

Cleanup::Cleanup(std::function<void()> action) : action_(std::move(action)) {
  if (const auto deferred = defer_termination()) {
    number_ = ++pending_cleanups->count;
    pending_cleanups->actions.emplace(number_, &action_);
  }
}

Cleanup::~Cleanup() {
  std::unique_lock<std::recursive_mutex> deferred;
  if (number_ != 0) {
    deferred = std::unique_lock(pending_cleanups->mutex);
    pending_cleanups->actions.erase(number_);
  }
  action_();
}

}  // namespace tensir::ir
