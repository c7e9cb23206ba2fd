// A solver as a program on all ranks: its start, its errors and its timings.
#pragma once

#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

namespace common {

// Thrown by every rank at once, so rank 0 speaks for all. Any other exception aborts the job.
struct ErrorOfAllRanks : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct UsageError : ErrorOfAllRanks {
  using ErrorOfAllRanks::ErrorOfAllRanks;
};

// For main(). `succeeds` runs on each rank, and only rank 0 has a standard output. Returns the exit status.
int run_on_ranks(const char* name, int argc, char** argv, bool (*succeeds)(int argc, char** argv));

// "1 rank", "4 ranks"
std::string ranks_text();

// Throws unless each node has room for its ranks' share of `bytes`, and rank 0 for `setup_bytes` more.
void require_memory(int cells, double bytes, double setup_bytes);

// The time that the slowest rank takes.
double seconds_on_ranks(const std::function<void()>& work);
double median(std::vector<double> values);

}  // namespace common
