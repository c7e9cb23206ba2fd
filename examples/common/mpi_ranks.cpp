#include <mpi.h>

#include <cstdlib>
#include <numeric>

#include "ranks.h"

namespace common {

void start_ranks(int& argc, char**& argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
}

void stop_ranks() { MPI_Finalize(); }

void abort_ranks() {
  MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
  std::abort();
}

int rank() {
  int own = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &own);
  return own;
}

int ranks() {
  int count = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &count);
  return count;
}

int ranks_on_this_node() {
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  int count = 0;
  MPI_Comm_size(node, &count);
  MPI_Comm_free(&node);
  return count;
}

void wait_for_ranks() { MPI_Barrier(MPI_COMM_WORLD); }

double over_ranks(Fold fold, double value) {
  const MPI_Op operation = fold == Fold::sum ? MPI_SUM : fold == Fold::min ? MPI_MIN : MPI_MAX;
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, operation, MPI_COMM_WORLD);
  return value;
}

std::vector<std::byte> scatter(const void* records, std::size_t record_bytes,
                               const std::vector<int>& counts) {
  int count = 0;
  MPI_Scatter(counts.data(), 1, MPI_INT, &count, 1, MPI_INT, 0, MPI_COMM_WORLD);
  std::vector<int> starts(counts.size());
  std::exclusive_scan(counts.begin(), counts.end(), starts.begin(), 0);
  // Counted in bytes, a large mesh would overflow MPI's int.
  MPI_Datatype record = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(static_cast<int>(record_bytes), MPI_BYTE, &record);
  MPI_Type_commit(&record);
  std::vector<std::byte> own(count * record_bytes);
  MPI_Scatterv(records, counts.data(), starts.data(), record, own.data(), count, record, 0, MPI_COMM_WORLD);
  MPI_Type_free(&record);
  return own;
}

struct Exchange::Requests : std::vector<MPI_Request> {};

Exchange::Exchange(const std::vector<Neighbor>& neighbors, const double* outgoing, double* incoming)
    : requests_(std::make_unique<Requests>()) {
  requests_->reserve(2 * neighbors.size());
  for (const auto& [other, scalars] : neighbors) {
    MPI_Irecv(incoming, scalars, MPI_DOUBLE, other, 0, MPI_COMM_WORLD, &requests_->emplace_back());
    incoming += scalars;
  }
  for (const auto& [other, scalars] : neighbors) {
    MPI_Isend(outgoing, scalars, MPI_DOUBLE, other, 0, MPI_COMM_WORLD, &requests_->emplace_back());
    outgoing += scalars;
  }
}

Exchange::~Exchange() = default;

void Exchange::make_progress() {
  int is_done = 0;
  MPI_Testall(static_cast<int>(requests_->size()), requests_->data(), &is_done, MPI_STATUSES_IGNORE);
}

void Exchange::wait() {
  MPI_Waitall(static_cast<int>(requests_->size()), requests_->data(), MPI_STATUSES_IGNORE);
}

}  // namespace common
