// ranks_test FOLDER, under mpirun: all ranks ask the library for one kernel at once, and it is compiled once.
#include <mpi.h>

#include <cstdio>
#include <filesystem>
#include <fstream>
#include <tensir/tensir.hpp>

namespace {

namespace fs = std::filesystem;

// An empty cache, and a compiler that counts its runs. It is slow, so that every rank comes while it works.
void prepare(const fs::path& folder) {
  fs::remove_all(folder / "cache");
  fs::create_directories(folder);
  std::ofstream(folder / "runs").close();
  std::ofstream(folder / "compiler") << R"sh(#!/bin/sh
[ "$1" = --version ] || { printf x >>"$(dirname "$0")/runs"; sleep 1; }
exec c++ "$@"
)sh";
  fs::permissions(folder / "compiler", fs::perms::owner_all);
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const fs::path folder = fs::absolute(argv[1]);
  if (rank == 0) prepare(folder);
  setenv("TENSIR_CACHE_DIR", (folder / "cache").c_str(), 1);
  setenv("CXX", (folder / "compiler").c_str(), 1);
  const tensir::Program program = tensir::Program::parse(R"(
define @dot(%a: f64, %x: memref<f64x3>, %s: memref<f64>) {
  einsum {i, i to _}, %a, %x, %x, 0.0, %s
})");

  MPI_Barrier(MPI_COMM_WORLD);
  const tensir::Kernel dot = program.compile("dot");
  const double x[] = {1, 2, 3};
  double sum = 0;
  dot(rank + 1.0, x, &sum);
  int right = sum == 14 * (rank + 1) ? 1 : 0;
  MPI_Allreduce(MPI_IN_PLACE, &right, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  const auto runs = static_cast<int>(fs::file_size(folder / "runs"));
  if (rank == 0) std::printf("ranks: %d, right results: %d, compilations: %d\n", ranks, right, runs);
  MPI_Finalize();
  return ranks > 1 && right == ranks && runs == 1 ? 0 : 1;
}
