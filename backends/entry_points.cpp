#include "backends/entry_points.h"

#include <fmt/format.h>

#include "backends/c_interface.h"
#include "backends/threaded_entry.h"

namespace tensir::backends {

// A workspace holds: stacks, the temporaries, and for each further thread a stack and temporaries of its own.
// The first task of a spread loop has a stack besides the caller's, since it may run on another thread.
std::string entry_points(const lower::Kernel& kernel, const StackPlan& stack, const SharedFolds& folds) {
  const bool spreads_loops = has_spread_loop(kernel.body);
  const std::string parameters = after_commas(c_parameters(kernel));
  const std::string arguments = after_commas(c_arguments(kernel));
  // Aligning the stack shows in the time of a small kernel.
  const std::string on_stack = fmt::format(
      "  if (below == 0) {{\n    {};\n    return start(workspace, nullptr{}), 0;\n  }}\n",
      folds.workspace_bytes() == 0 ? "char* workspace = nullptr"
                                   : fmt::format("alignas(64) char workspace[{}]", folds.workspace_bytes()),
      arguments);
  return fmt::format(
      R"(
constexpr int64_t below = {stacks} * stack_bytes;
constexpr int64_t per_thread = {per_thread};

static inline char* temporaries_in(void* workspace) {{ return (char*)(((uintptr_t)workspace + 63) & ~(uintptr_t)63) + below; }}

static inline void resume(char* memory, const TensirThreads* threads{parameters}) {{
  (void)threads;
  {run}
}}

static inline void start(char* memory, const TensirThreads* threads{parameters}) {{
{own_everything}  resume(memory, threads{arguments});
}}

static inline size_t entry_workspace_bytes() {{ return below + {bytes} == 0 ? 0 : below + {bytes} + 63; }}

static inline int entry_with_workspace(void* workspace{parameters}) {{
  if (!workspace && entry_workspace_bytes() > 0) return 1;
  return start(temporaries_in(workspace), nullptr{arguments}), 0;
}}

static inline int entry({plain_parameters}) {{
{on_stack}  const TensirWorkspaces1::Loan loan = TensirWorkspaces1::borrow(entry_workspace_bytes());
  const int status = entry_with_workspace(loan.memory{arguments});
  TensirWorkspaces1::give_back(loan);
  return status;
}}

static inline size_t entry_workspace_bytes_with_threads(int threads) {{
  return (below == 0 ? 0 : below + 63) + {for_one} + (size_t)(threads > 1 ? threads - 1 : 0) * per_thread;
}}

static inline int entry_with_threads(const TensirThreads* threads, void* workspace{parameters}) {{
  const size_t bytes = entry_workspace_bytes_with_threads(threads ? threads->count : 1);
  const bool borrows = !workspace && bytes > 0;
  const TensirWorkspaces1::Loan loan = borrows ? TensirWorkspaces1::borrow(bytes) : TensirWorkspaces1::Loan{{workspace, nullptr}};
  char* memory = temporaries_in(loan.memory);
  if (loan.memory || !borrows) {{
{threaded_work}  }}
  if (borrows) TensirWorkspaces1::give_back(loan);
  return borrows && !loan.memory;
}}
)",
      fmt::arg("stacks", spreads_loops ? 2 : 1),
      fmt::arg("per_thread", kernel.block_items > 0
                                 ? fmt::format("below + {}", kept_apart(folds.bytes_with_logs()))
                             : spreads_loops ? fmt::format("stack_bytes + {}", kept_apart(kernel.own_bytes))
                                             : "0"),
      fmt::arg("parameters", parameters), fmt::arg("arguments", arguments),
      fmt::arg("plain_parameters", fmt::format("{}", fmt::join(c_parameters(kernel), ", "))),
      fmt::arg("run",
               stack.call("memory - (below - stack_bytes)",
                          fmt::format("run(memory{}{})", spreads_loops ? ", threads" : "", arguments))),
      fmt::arg("bytes", folds.workspace_bytes()), fmt::arg("own_everything", folds.own_everything()),
      fmt::arg("on_stack", stack.holds_temporaries() ? on_stack : ""),
      fmt::arg("for_one", kept_apart(folds.bytes_with_logs())),
      fmt::arg("threaded_work", threaded_work(kernel, folds)));
}

}  // namespace tensir::backends
