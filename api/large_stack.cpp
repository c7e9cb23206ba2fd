// on_large_stack(). Another thread would not do: it could not load a kernel while the caller's is in dlopen.
#include <sys/mman.h>
#include <ucontext.h>

#include "api/boundary.h"

// Null unless the process runs under AddressSanitizer, which must be told of a change of stack.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" [[gnu::weak]] void __sanitizer_start_switch_fiber(void** saved, const void* bottom,
                                                             std::size_t size);
extern "C" [[gnu::weak]] void __sanitizer_finish_switch_fiber(void* saved, const void** bottom,
                                                              std::size_t* size);
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace tensir::api {
namespace {

// Only the pages that are used take memory.
constexpr std::size_t stack_bytes = 16 << 20;
constexpr std::size_t guard_bytes = 1 << 20;

struct StackCall {
  void (*action)(const void*);
  const void* closure;
  tir_error* error = nullptr;
};

thread_local StackCall* starting = nullptr;  // makecontext passes on nothing but integers

void run_starting_call() {
  StackCall& call = *starting;
  const void* callers_bottom = nullptr;
  std::size_t callers_size = 0;
  if (__sanitizer_finish_switch_fiber != nullptr)
    __sanitizer_finish_switch_fiber(nullptr, &callers_bottom, &callers_size);
  try {
    call.action(call.closure);
  } catch (...) {
    call.error = current_error();
  }
  if (__sanitizer_start_switch_fiber != nullptr)
    __sanitizer_start_switch_fiber(nullptr, callers_bottom, callers_size);
}

}  // namespace

tir_error* on_large_stack(void (*action)(const void* closure), const void* closure) noexcept {
  void* stack = mmap(nullptr, stack_bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (stack == MAP_FAILED) return &out_of_memory;
  mprotect(stack, guard_bytes, PROT_NONE);
  ucontext_t caller{};
  ucontext_t callee{};
  getcontext(&callee);
  callee.uc_stack = {.ss_sp = stack, .ss_flags = 0, .ss_size = stack_bytes};
  callee.uc_link = &caller;
  makecontext(&callee, run_starting_call, 0);
  StackCall call{action, closure};
  starting = &call;
  void* saved = nullptr;
  if (__sanitizer_start_switch_fiber != nullptr) __sanitizer_start_switch_fiber(&saved, stack, stack_bytes);
  swapcontext(&caller, &callee);
  if (__sanitizer_finish_switch_fiber != nullptr) __sanitizer_finish_switch_fiber(saved, nullptr, nullptr);
  starting = nullptr;
  munmap(stack, stack_bytes);
  return call.error;
}

}  // namespace tensir::api
