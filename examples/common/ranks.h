// All that the solvers ask of MPI. A build without it has one rank.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

namespace common {

void start_ranks(int& argc, char**& argv);
void stop_ranks();
[[noreturn]] void abort_ranks();

int rank();
int ranks();
int ranks_on_this_node();  // all must call it

void wait_for_ranks();

// Every rank calls these, and gets the same answer.
enum class Fold { sum, min, max };
double over_ranks(Fold fold, double value);
inline bool on_all_ranks(bool holds) { return over_ranks(Fold::min, holds ? 1 : 0) == 1; }

// Rank r gets the next counts[r] of rank 0's records.
std::vector<std::byte> scatter(const void* records, std::size_t record_bytes, const std::vector<int>& counts);

struct Neighbor {
  int rank = 0;
  int scalars = 0;  // each way
};

// Messages to and from the neighbours, which lie one after another in both buffers.
class Exchange {
 public:
  Exchange(const std::vector<Neighbor>& neighbors, const double* outgoing, double* incoming);
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;
  ~Exchange();

  // Most MPIs move a long message only while they are called.
  void make_progress();
  void wait();

 private:
  struct Requests;
  std::unique_ptr<Requests> requests_;
};

}  // namespace common
