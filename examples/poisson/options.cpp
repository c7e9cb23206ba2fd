#include "options.h"

#include "flags.h"

namespace poisson {

const char* const usage = R"(usage: poisson [FLAG...]
Solves BP1, BP3 and BP5 on a deformed cube, and fails unless the error falls as h^(degree + 1).

  --cells N        Elements along an edge of the finer mesh, from 3 to 400. By default 12;
                   with --benchmark, as many as give a million unknowns.
  --solve          Solve on that mesh alone, and give the errors in full and the time of an iteration.
  --vtk FILE.vtu   As --solve, and write the highest degree's solutions. Several ranks write FILE.pvtu.
  --benchmark      Time the operators, instead.

Flags that start with --kokkos- go to Kokkos.
)";

Options parse_options(int argc, char** argv) {
  const option flags[] = {
      {"cells", required_argument, nullptr, 'n'}, {"solve", no_argument, nullptr, 's'},
      {"vtk", required_argument, nullptr, 'v'},   {"benchmark", no_argument, nullptr, 'b'},
      {"help", no_argument, nullptr, 'h'},        {}};
  Options options;
  bool solves = false, benchmarks = false, helps = false;
  common::for_each_flag(argc, argv, flags, [&](int letter, const char* value) {
    if (letter == 'n') options.cells = common::number("--cells", value, 3, 400);
    if (letter == 'v') options.vtk = common::vtk_path(value);
    solves = solves || letter == 's' || letter == 'v';
    benchmarks = benchmarks || letter == 'b';
    helps = helps || letter == 'h';
  });
  if (solves && benchmarks)
    throw common::UsageError("--benchmark solves nothing, so it takes no --solve or --vtk");
  if (solves) options.task = Task::solve;
  if (benchmarks) options.task = Task::benchmark;
  if (helps) options.task = Task::help;
  return options;
}

}  // namespace poisson
