// The entry of an emitted kernel that runs on the caller's threads. docs/kernels.md describes it.
#pragma once

#include <string>
#include <string_view>

#include "backends/shared_folds.h"

namespace tensir::backends {

// Defines spread(threads, count, work), which calls work(task, from, to) for ranges that cover 0 to count.
extern const std::string_view spread_function;

// Whether threads can share the loop.
bool is_spread(const lower::For& loop);
bool has_spread_loop(const lower::Block& block);
// The memory of the task `task` within such a loop, as a char*.
std::string own_memory(const lower::Kernel& kernel);

// The room for one thread's temporaries.
std::int64_t kept_apart(std::int64_t bytes);

// The statements of entry_with_threads() that share a call among `threads`, with start() of entry_points.h.
std::string threaded_work(const lower::Kernel& kernel, const SharedFolds& folds);

}  // namespace tensir::backends
