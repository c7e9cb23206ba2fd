// What to measure. docs/benchmarks.md explains each flag.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ir/settings.h"

namespace tensir::bench {

struct Options {
  std::vector<std::string> files;
  ir::Settings settings;
  std::vector<std::string> baselines;  // none, or one for each file
  std::vector<std::string> functions;  // none means all
  std::vector<std::string> backends{"cpu"};
  bool all = false;  // every back end that can be used, on our own workloads besides the files
  std::string schedules;
  std::string target;
  std::int64_t items = 64;
  std::int64_t items_per_call = 0;  // 0 means all
  int threads = 1;
  double seconds = 1;  // for each kernel
  bool skip_verification = false;
  std::string directory;  // -o
  std::string ahead_of_time;
  int device_schedules = 2;  // for each mapping
};

}  // namespace tensir::bench
