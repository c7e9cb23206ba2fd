#include "program.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>

#include "ranks.h"

namespace common {
namespace {

int status_of(const char* name, const std::function<bool()>& succeeds) try {
  if (rank() != 0 && std::freopen("/dev/null", "w", stdout) == nullptr)
    throw std::runtime_error("no /dev/null");
  std::setvbuf(stdout, nullptr, _IONBF, 0);  // progress shows in a log file too
  return succeeds() ? 0 : 1;
} catch (const UsageError& error) {
  if (rank() != 0) return 2;
  if (*error.what() != '\0') std::fprintf(stderr, "%s: %s\n", name, error.what());
  std::fprintf(stderr, "%s --help lists the flags.\n", name);
  return 2;
} catch (const std::exception& error) {
  if (ranks() > 1 && dynamic_cast<const ErrorOfAllRanks*>(&error) == nullptr) {
    std::fprintf(stderr, "%s: rank %d: %s\n", name, rank(), error.what());
    abort_ranks();  // the others would wait for ever
  }
  if (rank() == 0) std::fprintf(stderr, "%s: %s\n", name, error.what());
  return 1;
}

}  // namespace

int run_on_ranks(const char* name, int argc, char** argv, bool (*succeeds)(int argc, char** argv)) {
  start_ranks(argc, argv);
  const int status = status_of(name, [&] { return succeeds(argc, argv); });
  stop_ranks();
  return status;
}

std::string ranks_text() { return std::to_string(ranks()) + (ranks() == 1 ? " rank" : " ranks"); }

void require_memory(int cells, double bytes, double setup_bytes) {
  const double needed = bytes * ranks_on_this_node() / ranks() + (rank() == 0 ? setup_bytes : 0);
  const double present =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  if (on_all_ranks(needed <= present)) return;
  const auto gigabytes = [](Fold fold, double own) {
    return std::to_string(std::lround(over_ranks(fold, own) / 1e9));
  };
  const std::string most_needed = gigabytes(Fold::max, needed);
  throw ErrorOfAllRanks(std::to_string(cells) + " cells need about " + most_needed +
                        " GB of memory on one machine, which has " + gigabytes(Fold::min, present));
}

double seconds_on_ranks(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return over_ranks(Fold::max,
                    std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
}

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

}  // namespace common
