R"tensir(#ifndef TENSIR_STACK_1
#define TENSIR_STACK_1
// For frames that a small stack cannot hold.
namespace TensirStack1 {

#ifdef __OPTIMIZE__
__attribute__((unused)) constexpr bool is_optimized = true;
#else
__attribute__((unused)) constexpr bool is_optimized = false;
#endif

// The frame pointer lets a debugger find the callers.
static __attribute__((unused)) void switch_and_call(void* closure, void (*function)(void*), char* top) {
#if defined(__x86_64__)
  __asm__ volatile("xchg %%rbx, %%rsp\n\tcall *%%rsi\n\txchg %%rbx, %%rsp"
                   : "+D"(closure), "+S"(function), "+b"(top) : "r"(__builtin_frame_address(0))
                   : "rax", "rcx", "rdx", "r8", "r9", "r10", "r11", "cc", "memory");
#elif defined(__aarch64__)
  __asm__ volatile("mov x0, %0\n\tmov x19, sp\n\tmov sp, %2\n\tblr %1\n\tmov sp, x19"
                   : : "r"(closure), "r"(function), "r"(top), "r"(__builtin_frame_address(0))
                   : "x0", "x1", "x2", "x3", "x4", "x5", "x6", "x7", "x8", "x9", "x10", "x11", "x12", "x13", "x14",
                     "x15", "x16", "x17", "x18", "x19", "x30", "cc", "memory");
#else
  (void)top, function(closure);
#endif
}

template <class Work>
static void on_stack(char* top, Work work) {
  // Through a pointer, so that the compiler expects all that a call may do to the vector registers.
  auto* volatile call = switch_and_call;
  call(&work, [](void* closure) { (*(Work*)closure)(); }, top);
}

}  // namespace TensirStack1
#define TENSIR_ON_STACK(bytes, top, ...) ((bytes) == 0 ? __VA_ARGS__ : TensirStack1::on_stack(top, [&] { __VA_ARGS__; }))
#endif
)tensir"
