// A GPU for tests that have none. A team's threads are coroutines, each of which runs alone up to a barrier.
#pragma once

#include <ucontext.h>

#include <cstdio>
#include <cstdlib>
#include <functional>
#include <memory>
#include <vector>

namespace simulated {

struct Position {
  unsigned x = 0;
};
inline Position thread, team, team_size, teams;

class Team {
 public:
  static void barrier() { swapcontext(&threads_[thread.x].context, &scheduler_); }

  // The threads take turns in both orders, so that a missing barrier shows.
  static void run(const std::function<void()>& body) {
    body_ = &body;
    if (threads_.size() < team_size.x) threads_ = std::vector<Thread>(team_size.x);
    for (unsigned n = 0; n < team_size.x; ++n) threads_[n].start();
    is_backwards_ = !is_backwards_;
    for (ended_ = 0; ended_ == 0;) {
      for (unsigned n = 0; n < team_size.x; ++n) {
        thread.x = is_backwards_ ? team_size.x - 1 - n : n;
        swapcontext(&scheduler_, &threads_[thread.x].context);
      }
    }
    if (ended_ == team_size.x) return;
    std::fputs("only some threads of a team came to a barrier\n", stderr);
    std::abort();
  }

 private:
  struct Thread {
    static constexpr std::size_t stack_bytes = 1 << 20;
    ucontext_t context;
    std::unique_ptr<char[]> stack;

    void start() {
      if (!stack) stack.reset(new char[stack_bytes]);
      getcontext(&context);
      context.uc_stack = {stack.get(), 0, stack_bytes};
      context.uc_link = &scheduler_;
      makecontext(
          &context, [] { (*body_)(), ++ended_; }, 0);
    }
  };

  static inline std::vector<Thread> threads_;
  static inline ucontext_t scheduler_;
  static inline const std::function<void()>* body_;
  static inline unsigned ended_;
  static inline bool is_backwards_;
};

// False for a shape that devices refuse.
inline bool launch(unsigned count, unsigned size, const std::function<void()>& body) {
  if (count == 0 || size == 0 || size > 1024) return false;
  teams.x = count, team_size.x = size;
  for (team.x = 0; team.x < count; ++team.x) Team::run(body);
  return true;
}

template <class T>
T exchange(T* address, T seen, T wanted) {
  const T found = *address;
  if (found == seen) *address = wanted;
  return found;
}

}  // namespace simulated
