// What to measure. docs/benchmarks.md explains each flag.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace tensir::bench {

struct Options {
  std::vector<std::string> files;
  std::vector<std::string> baselines;  // none, or one for each file
  std::vector<std::string> functions;  // none means all
  std::string backend = "cpu";
  std::string schedules;
  std::string target;
  std::int64_t items = 64;
  std::int64_t items_per_call = 0;  // 0 means all
  double seconds = 1;               // for each kernel
  bool skip_verification = false;
};

}  // namespace tensir::bench
