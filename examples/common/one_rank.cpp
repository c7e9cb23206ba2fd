// In place of mpi_ranks.cpp and metis_cut.cpp: one rank has the whole mesh, and no neighbours.
#include <cstdlib>

#include "parts.h"
#include "ranks.h"

namespace common {

void start_ranks(int& /*argc*/, char**& /*argv*/) {}
void stop_ranks() {}
void abort_ranks() { std::abort(); }

int rank() { return 0; }
int ranks() { return 1; }
int ranks_on_this_node() { return 1; }

void wait_for_ranks() {}
double over_ranks(Fold /*fold*/, double value) { return value; }

std::vector<std::byte> scatter(const void* records, std::size_t record_bytes,
                               const std::vector<int>& counts) {
  const auto* bytes = static_cast<const std::byte*>(records);
  return {bytes, bytes + counts[0] * record_bytes};
}

struct Exchange::Requests {};
Exchange::Exchange(const std::vector<Neighbor>& /*neighbors*/, const double* /*outgoing*/,
                   double* /*incoming*/) {}
Exchange::~Exchange() = default;
void Exchange::make_progress() {}
void Exchange::wait() {}

std::vector<int> cut(int elements, const FaceNeighbors& /*neighbors_of*/) {
  return std::vector<int>(elements);
}

}  // namespace common
