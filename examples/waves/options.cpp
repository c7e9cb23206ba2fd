#include "options.h"

#include <getopt.h>

#include <charconv>
#include <filesystem>
#include <sstream>
#include <string_view>
#include <type_traits>
#include <vector>

#include "matrices.h"

namespace waves {

const char* const usage = R"(usage: waves [FLAG...]
Runs elastic waves through a cube of tetrahedra, and compares them with the exact solution.

  --order N        The order of convergence; 4 by default.
  --cells N        Cubes along an edge, of six tetrahedra each; 8 by default.
  --time T         How long to simulate; 0.5 by default.
  --boundary B     The top and the bottom: periodic (the default) or free-surface.
  --vtk FILE.vtu   Write the last state for ParaView.
  --frames N       With --vtk: write the first state and N more, as FILE_0000.vtu and so on.
  --backend B      kokkos (the default) or libxsmm.
  --unsorted       Leave the elements in their random order.

  --convergence    Run each order, or just --order, on --cells (4) and on twice as many, for --time (0.25).
                   Fail unless the error falls at that order.
  --compare        Time a step of --order (6) on --cells (21) with both back ends. Fail if they disagree.

Flags that start with --kokkos- go to Kokkos.
)";

namespace {

template <class Number>
Number number(const char* flag, std::string_view text, Number lowest, Number highest) {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc() && end == text.data() + text.size() && value >= lowest && value <= highest)
    return value;
  std::ostringstream message;
  message << flag << " takes a " << (std::is_integral_v<Number> ? "whole " : "") << "number from " << lowest
          << " to " << highest << ", not '" << text << "'";
  throw UsageError(message.str());
}

std::string one_of(const std::string& flag, const std::string& text, const std::string& a,
                   const std::string& b) {
  if (text != a && text != b) throw UsageError(flag + " takes " + a + " or " + b + ", not '" + text + "'");
  return text;
}

void set_task(Options& options, Task task) {
  if (options.task != Task::simulate && options.task != task) {
    throw UsageError("--convergence and --compare exclude each other");
  }
  options.task = task;
}

}  // namespace

Options parse_options(int argc, char** argv) {
  std::vector<char*> words;
  for (int i = 0; i < argc; ++i) {
    if (std::string_view(argv[i]).rfind("--kokkos-", 0) != 0) words.push_back(argv[i]);
  }
  const int count = static_cast<int>(words.size());
  words.push_back(nullptr);
  const option flags[] = {
      {"order", required_argument, nullptr, 'o'},   {"cells", required_argument, nullptr, 'n'},
      {"time", required_argument, nullptr, 't'},    {"boundary", required_argument, nullptr, 'b'},
      {"vtk", required_argument, nullptr, 'v'},     {"frames", required_argument, nullptr, 'f'},
      {"backend", required_argument, nullptr, 'k'}, {"unsorted", no_argument, nullptr, 'u'},
      {"convergence", no_argument, nullptr, 'c'},   {"compare", no_argument, nullptr, 'm'},
      {"help", no_argument, nullptr, 'h'},          {}};
  Options options;
  for (int flag; (flag = getopt_long(count, words.data(), "h", flags, nullptr)) != -1;) {
    switch (flag) {
      case 'o':
        options.order = number("--order", optarg, 2, tensir::ader_dg::highest_order);
        break;
      case 'n':
        options.cells = number("--cells", optarg, fewest_cells, 200);
        break;
      case 't':
        options.time = number("--time", optarg, 0.0, 1000.0);
        break;
      case 'f':
        options.frames = number("--frames", optarg, 1, 9999);
        break;
      case 'k':
        options.backend = one_of("--backend", optarg, "kokkos", "libxsmm");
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
        options.boundary = one_of("--boundary", optarg, "periodic", "free-surface") == "periodic"
                               ? Boundary::periodic
                               : Boundary::free_surface;
        break;
      case 'v':
        options.vtk = optarg;
        if (std::filesystem::path(optarg).extension() != ".vtu") {
          throw UsageError("--vtk takes a file name that ends in .vtu, not '" + options.vtk + "'");
        }
        break;
      case 'h':
        options.task = Task::help;
        return options;
      default:
        throw UsageError("");  // getopt_long has said why
    }
  }
  if (optind < count) throw UsageError(std::string("'") + words[optind] + "' is not a flag");
  if (options.frames && options.vtk.empty()) throw UsageError("--frames needs --vtk");
  if (options.task != Task::simulate && !options.vtk.empty()) {
    throw UsageError("--convergence and --compare write no files, so they take no --vtk");
  }
  if (options.task == Task::compare && options.time) throw UsageError("--compare takes no --time");
  return options;
}

}  // namespace waves
