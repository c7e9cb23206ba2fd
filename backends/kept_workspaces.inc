R"tensir(#ifndef TENSIR_WORKSPACES_1
#define TENSIR_WORKSPACES_1
#ifdef __linux__
#include <sched.h>
#endif

// Memory that all kernels of a program or a shared library borrow for one call. It belongs to no thread, so
// calls may nest, fibres may move, and a thread that ends leaves nothing behind.
namespace TensirWorkspaces1 {

struct alignas(128) Slot {
  void* memory;
  size_t bytes;
  bool is_taken;
};
// Each CPU has one for what its cache can hold. The others serve whichever call comes first.
constexpr unsigned cpu_slots = 1024, all_slots = cpu_slots + 256;
constexpr size_t most_cached_bytes = size_t(2) << 20, most_kept_bytes = size_t(64) << 20;
extern Slot slots[all_slots];
__attribute__((weak, visibility("hidden"))) Slot slots[all_slots];

struct Loan {
  void* memory;  // null if there is not enough
  Slot* slot;
};

static inline bool take(Slot& slot) {
  return !__atomic_load_n(&slot.is_taken, __ATOMIC_RELAXED) && !__atomic_exchange_n(&slot.is_taken, true, __ATOMIC_ACQUIRE);
}

static inline void resize(Slot& slot, size_t bytes) {
  __builtin_free(slot.memory);
  slot.memory = bytes ? __builtin_malloc(bytes) : nullptr;
  __atomic_store_n(&slot.bytes, slot.memory ? bytes : 0, __ATOMIC_RELAXED);
}

static __attribute__((noinline, unused)) Loan borrow(size_t bytes, size_t most_kept = most_kept_bytes) {
#ifdef __linux__
  Slot* slot = slots + (unsigned)sched_getcpu() % cpu_slots;
#else
  Slot* slot = slots;
#endif
  if (bytes > most_kept) return {__builtin_malloc(bytes), nullptr};
  if (bytes > most_cached_bytes || !take(*slot)) {
    for (slot = slots + cpu_slots; !take(*slot);) {
      if (++slot == slots + all_slots) return {__builtin_malloc(bytes), nullptr};
    }
  }
  if (slot->bytes < bytes) resize(*slot, bytes);
  return {slot->memory, slot};
}

static inline void give_back(Loan loan) {
  if (loan.slot) __atomic_store_n(&loan.slot->is_taken, false, __ATOMIC_RELEASE);
  else __builtin_free(loan.memory);
}

// At exit and at dlclose. Other threads may still be in a call.
__attribute__((destructor)) static void free_all() {
  for (Slot& slot : slots) {
    if (__atomic_load_n(&slot.bytes, __ATOMIC_RELAXED) == 0 || !take(slot)) continue;
    resize(slot, 0);
    give_back({nullptr, &slot});
  }
}

}  // namespace TensirWorkspaces1
#endif
)tensir"
