// Building and verifying a workload's kernels.
#pragma once

#include "bench/workload.h"
#include "lower/schedule.h"

namespace tensir::bench {

// From the folder of --schedules.
std::optional<lower::Schedule> tuned_schedule(const Workload& workload, const Variant& variant,
                                              const Options& options);

// Does nothing if it was tried before. A failure goes to the variant's error.
void prepare(Workload& workload, const Options& options);
// On all cores, with progress on standard error.
void prepare_all(std::vector<Workload>& workloads, const Options& options);

// Runs a range in calls of workload.items_per_call, on one thread or on the workload's.
enum class Threads : bool { one, all };
runtime::Launch launcher(const Workload& workload, const Variant& variant, Threads threads);

}  // namespace tensir::bench
