#include "backends/threaded_entry.h"

#include <fmt/format.h>

#include "lower/vector/vector_walk.h"

namespace tensir::backends {

const std::string_view threads_type = R"(#ifndef TENSIR_THREADS_DEFINED
#define TENSIR_THREADS_DEFINED
struct TensirThreads {
  int count;
  /* Calls task(closure, i) once for each i from 0 to tasks - 1, on any threads, and returns when all have. */
  void (*parallel_for)(void* context, int tasks, void (*task)(void* closure, int i), void* closure);
  void* context;
};
#endif
)";

const std::string_view spread_function = R"(
// Each task starts on the same range in every call, which its cache may hold. Then it takes ever shorter ones
// from what is left, so that a slow thread holds up no other.
template <class Work>
static void spread(const TensirThreads* threads, int64_t count, Work work) {
  const int64_t tasks = !threads ? 1 : threads->count < count ? threads->count : count;
  if (tasks <= 1) return work(0, 0, count);
  const int64_t opening = count / 2 < tasks ? 1 : count / 2 / tasks;
  struct Job { Work& work; int64_t count, tasks, opening, next; } job{work, count, tasks, opening, tasks * opening};
  threads->parallel_for(threads->context, (int)tasks, [](void* closure, int task) {
    Job& j = *(Job*)closure;
    for (int64_t size = j.opening, from = task * size; from < j.count;) {
      j.work(task, from, size < j.count - from ? from + size : j.count);
      size = (j.count - __atomic_load_n(&j.next, __ATOMIC_RELAXED)) / 2 / j.tasks;
      if (size < 1) size = 1;
      from = __atomic_fetch_add(&j.next, size, __ATOMIC_RELAXED);
    }
#if TENSIR_GCC_X86 && defined(__AVX__)
    __builtin_ia32_vzeroupper();
#endif
  }, &job);
}
)";

namespace {

// CPUs fetch cache lines in pairs, so what two threads write lies two lines apart.
std::int64_t kept_apart(std::int64_t bytes) {
  constexpr std::int64_t gap = 128;
  return bytes == 0 ? 0 : (bytes + 2 * gap - 1) / gap * gap;
}

// The ranges end where the blocks of one whole call would, so each item meets the same code.
std::string spread_items(const lower::Kernel& kernel, const std::string& arguments) {
  return fmt::format(
      R"(  const int64_t start = first{2}, end = count > 0 ? first + count : start;
  const int64_t blocks = (end - start + {1} - 1) / {1};
  {3}Tensir_{0}::spread(threads, blocks, [&](int task, int64_t from, int64_t to) {{
    from = from == 0 ? first : start + from * {1};
    to = to == blocks ? end : start + to * {1};
    Tensir_{0}::run(memory + task * (int64_t){4}{5}, from, to - from{6});
  }});
)",
      kernel.name, kernel.block_items,
      kernel.in_place.empty() ? "" : fmt::format(" / {0} * {0}", kernel.block_items),
      has_spread_loop(kernel.body)
          ? fmt::format("if (threads && blocks < threads->count) Tensir_{}::run(memory, threads, "
                        "first, count{});\n  else ",
                        kernel.name, arguments)
          : "",
      kept_apart(kernel.workspace_bytes), has_spread_loop(kernel.body) ? ", nullptr" : "", arguments);
}

}  // namespace

bool is_spread(const lower::For& loop) { return loop.parallel && lower::trips(loop) > 1; }

bool has_spread_loop(const lower::Block& block) {
  bool found = false;
  lower::for_each_op(block, [&](const lower::Op& op) {
    const auto* loop = std::get_if<lower::For>(&op.node);
    found = found || (loop != nullptr && is_spread(*loop));
  });
  return found;
}

std::string own_memory(const lower::Kernel& kernel) {
  if (kernel.own_bytes == 0) return "workspace";
  return fmt::format("task == 0 ? workspace : workspace + ({} + (task - 1) * (int64_t){})",
                     kept_apart(kernel.workspace_bytes), kept_apart(kernel.own_bytes));
}

std::string threaded_entry(const lower::Kernel& kernel, const std::vector<std::string>& parameters) {
  const bool has_items = kernel.block_items > 0;
  std::string declarations;
  std::string arguments;  // without the range
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    declarations += ", " + parameters[i];
    if (i >= 2 || !has_items) arguments += ", " + parameters[i].substr(parameters[i].rfind(' ') + 1);
  }
  const std::string work = has_items
                               ? spread_items(kernel, arguments)
                               : fmt::format("  (void)threads;\n  Tensir_{}::run(memory{}{});\n", kernel.name,
                                             has_spread_loop(kernel.body) ? ", threads" : "", arguments);
  const std::int64_t for_one = kept_apart(kernel.workspace_bytes);
  return fmt::format(R"(
#define TENSIR_{0}_TAKES_THREADS

extern "C" size_t tensir_{0}_workspace_bytes_with_threads(int threads) {{
  return {1} + (size_t)(threads > 1 ? threads - 1 : 0) * {2};
}}

extern "C" int tensir_{0}_with_threads(const TensirThreads* threads, void* workspace{3}) {{
  const size_t bytes = tensir_{0}_workspace_bytes_with_threads(threads ? threads->count : 1);
  void* allocated = nullptr;
  if (!workspace && bytes > 0 && !(workspace = allocated = __builtin_malloc(bytes))) return 1;
  char* memory = (char*)(((uintptr_t)workspace + 63) & ~(uintptr_t)63);
{4}  __builtin_free(allocated);
  return 0;
}}
)",
                     kernel.name, for_one, has_items ? for_one : kept_apart(kernel.own_bytes), declarations,
                     work);
}

}  // namespace tensir::backends
