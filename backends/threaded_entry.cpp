#include "backends/threaded_entry.h"

#include <fmt/format.h>

#include "backends/c_interface.h"
#include "lower/vector/vector_walk.h"

namespace tensir::backends {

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

// CPUs fetch cache lines in pairs, so what two threads write lies two lines apart.
std::int64_t kept_apart(std::int64_t bytes) {
  constexpr std::int64_t gap = 128;
  return bytes == 0 ? 0 : (bytes + 2 * gap - 1) / gap * gap;
}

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
  return fmt::format(
      "task == 0 ? workspace : workspace + ({} + stack_bytes + (task - 1) * (stack_bytes + {}))",
      kept_apart(kernel.workspace_bytes), kept_apart(kernel.own_bytes));
}

// The ranges end where the blocks of one whole call would, so each item meets the same code.
std::string threaded_work(const lower::Kernel& kernel, const SharedFolds& folds) {
  const std::vector<std::string> arguments = c_arguments(kernel);
  const std::string whole = fmt::format("start(memory, threads{});\n", after_commas(arguments));
  if (kernel.block_items == 0) return "    " + whole;
  const std::string blocks = fmt::format(
      R"(    const int64_t begin = first{1}, end = count > 0 ? first + count : begin;
    const int64_t blocks = (end - begin + {0} - 1) / {0};
    )",
      kernel.block_items, kernel.in_place.empty() ? "" : fmt::format(" / {0} * {0}", kernel.block_items));
  const std::string work = fmt::format(R"([&](int task, int64_t from, int64_t to) {{
      from = from == 0 ? first : begin + from * {0};
      to = to == blocks ? end : begin + to * {0};
      resume(memory + task * per_thread, nullptr, from, to - from{1});
    }})",
                                       kernel.block_items, after_commas(std::span(arguments).subspan(2)));
  if (!folds.empty()) {
    const std::string shared = folds.on_threads(work);
    return fmt::format("{}\n      start(memory, nullptr{});\n", shared.empty() ? "" : blocks + shared,
                       after_commas(arguments));
  }
  return fmt::format(
      "{}{}spread(threads, blocks, {});\n", blocks,
      has_spread_loop(kernel.body) ? "if (threads && blocks < threads->count) " + whole + "    else " : "",
      work);
}

}  // namespace tensir::backends
