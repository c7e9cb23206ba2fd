// One function of one file: its kernel from each back end, and the best times seen for them.
#pragma once

#include <cmath>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "bench/baseline.h"
#include "bench/options.h"
#include "ir/call.h"
#include "runtime/kernel.h"

namespace tensir::bench {

// Flops and bytes are for one item. So are seconds, which are the minima so far, and infinite where nothing
// was measured.
struct Variant {
  enum class Verified : std::uint8_t { no, by_sample, wholly };

  std::string backend;
  std::optional<runtime::LoadedKernel> kernel{};
  std::string error{};
  double executed_flops = 0;
  bool is_tuned = false;
  Verified verified = Verified::no;

  double seconds = INFINITY;
  double one_thread_seconds = INFINITY;  // beside a run on more
  double in_cache_seconds = INFINITY;    // on few items, beside a large batch
};

struct Workload {
  std::filesystem::path file;
  std::shared_ptr<const ir::Module> module;
  const ir::Function* function = nullptr;
  std::optional<Baseline> baseline;
  std::int64_t items = 1;
  std::int64_t items_per_call = 1;
  int threads = 1;
  bool exceeds_cache = false;
  ir::ScalarType precision = ir::ScalarType::f64;  // whose peak it is compared with
  std::vector<Variant> variants;                   // the same back ends in every workload

  // Set by prepare().
  std::optional<ir::Call> call;  // of a few items, which stand for all
  double useful_flops = 0;
  double bytes = 0;

  double baseline_seconds = INFINITY;
  double memcpy_seconds = INFINITY;  // for as many bytes, where it only moves data
};

// The best rates that the probes reached anywhere in the run, on so many cores.
struct Limits {
  int cores = 1;
  double f32_flops = 0;
  double f64_flops = 0;
  double bytes_per_second = 0;
};

std::string name_of(const Workload& workload);  // "file/function"
double peak_flops(const Workload& workload, const Limits& limits);
inline bool only_moves_data(const Workload& workload) { return workload.useful_flops == 0; }

// Throws an ir::Error for a bad program or baseline, and for a function that no file has.
std::vector<Workload> load_workloads(const Options& options);

}  // namespace tensir::bench
