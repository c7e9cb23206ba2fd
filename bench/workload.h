// One function of one file: its emitted kernel, and the best times seen for it.
#pragma once

#include <cmath>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "bench/baseline.h"
#include "bench/options.h"
#include "ir/module.h"
#include "runtime/kernel.h"

namespace tensir::bench {

// The minima so far, for one item. Infinite where nothing was measured.
struct Seconds {
  double kernel = INFINITY;
  double in_cache = INFINITY;  // the same kernel on few items, beside a large batch
  double baseline = INFINITY;
};

struct Workload {
  std::filesystem::path file;
  std::shared_ptr<const ir::Module> module;
  const ir::Function* function = nullptr;
  std::optional<Baseline> baseline;
  std::int64_t items = 1;
  std::int64_t items_per_call = 1;
  bool exceeds_cache = false;
  ir::ScalarType precision = ir::ScalarType::f64;  // whose peak it is compared with

  // Set by prepare().
  std::optional<runtime::LoadedKernel> kernel;
  std::string error;
  double useful_flops = 0;  // these three are for one item
  double executed_flops = 0;
  double bytes = 0;
  bool is_tuned = false;
  bool is_verified = false;

  Seconds seconds;
};

// The best rates that the probes reached anywhere in the run.
struct Limits {
  double f32_flops = 0;
  double f64_flops = 0;
  double bytes_per_second = 0;
};

std::string name_of(const Workload& workload);  // "file/function"
double peak_flops(const Workload& workload, const Limits& limits);

// Throws an ir::Error for a bad program or baseline, and for a function that no file has.
std::vector<Workload> load_workloads(const Options& options);

}  // namespace tensir::bench
