#include "options.h"

#include "flags.h"
#include "matrices.h"

namespace waves {

const char* const usage = R"(usage: waves [FLAG...]
Runs elastic waves through a cube of tetrahedra, and compares them with the exact solution.

  --order N        The order of convergence; 4 by default.
  --cells N        Cubes along an edge, of six tetrahedra each; 8 by default.
  --time T         How long to simulate; 0.5 by default.
  --boundary B     The top and the bottom: periodic (the default) or free-surface.
  --vtk FILE.vtu   Write the last state for ParaView. Several ranks write FILE.pvtu.
  --frames N       With --vtk: write the first state and N more, as FILE_0000.vtu and so on.
  --backend B      kokkos (the default) or libxsmm.
  --unsorted       Leave the elements in their random order.

  --convergence    Run each order, or just --order, on --cells (4) and on twice as many, for --time (0.25).
                   Fail unless the error falls at that order.
  --compare        Time a step of --order (6) on --cells (21) with both back ends. Fail if they disagree.
  --benchmark      Time a step of --order (6) on --cells (21), and give the size of the halo.

Flags that start with --kokkos- go to Kokkos.
)";

namespace {

using common::number;
using common::UsageError;

std::string one_of(const std::string& flag, const std::string& text, const std::string& a,
                   const std::string& b) {
  if (text != a && text != b) throw UsageError(flag + " takes " + a + " or " + b + ", not '" + text + "'");
  return text;
}

void set_task(Options& options, Task task) {
  if (options.task != Task::simulate && options.task != task) {
    throw UsageError("--convergence, --compare and --benchmark exclude each other");
  }
  options.task = task;
}

}  // namespace

Options parse_options(int argc, char** argv) {
  const option flags[] = {{"order", required_argument, nullptr, 'o'},
                          {"cells", required_argument, nullptr, 'n'},
                          {"time", required_argument, nullptr, 't'},
                          {"boundary", required_argument, nullptr, 'b'},
                          {"vtk", required_argument, nullptr, 'v'},
                          {"frames", required_argument, nullptr, 'f'},
                          {"backend", required_argument, nullptr, 'k'},
                          {"unsorted", no_argument, nullptr, 'u'},
                          {"convergence", no_argument, nullptr, 'c'},
                          {"compare", no_argument, nullptr, 'm'},
                          {"benchmark", no_argument, nullptr, 'p'},
                          {"help", no_argument, nullptr, 'h'},
                          {}};
  Options options;
  bool helps = false;
  common::for_each_flag(argc, argv, flags, [&](int letter, const char* value) {
    switch (letter) {
      case 'o':
        options.order = number("--order", value, 2, tensir::ader_dg::highest_order);
        break;
      case 'n':
        options.cells = number("--cells", value, fewest_cells, 200);
        break;
      case 't':
        options.time = number("--time", value, 0.0, 1000.0);
        break;
      case 'f':
        options.frames = number("--frames", value, 1, 9999);
        break;
      case 'k':
        options.backend = one_of("--backend", value, "kokkos", "libxsmm");
        break;
      case 'u':
        options.sorts = false;
        break;
      case 'c':
        set_task(options, Task::convergence);
        break;
      case 'm':
        set_task(options, Task::compare);
        break;
      case 'b':
        options.boundary = one_of("--boundary", value, "periodic", "free-surface") == "periodic"
                               ? Boundary::periodic
                               : Boundary::free_surface;
        break;
      case 'p':
        set_task(options, Task::benchmark);
        break;
      case 'v':
        options.vtk = common::vtk_path(value);
        break;
      default:
        helps = true;
    }
  });
  if (helps) {
    options.task = Task::help;
    return options;
  }
  if (options.frames && options.vtk.empty()) throw UsageError("--frames needs --vtk");
  if (options.task != Task::simulate && !options.vtk.empty()) {
    throw UsageError("--convergence, --compare and --benchmark write no files, so they take no --vtk");
  }
  if ((options.task == Task::compare || options.task == Task::benchmark) && options.time)
    throw UsageError("--compare and --benchmark take no --time");
  return options;
}

}  // namespace waves
