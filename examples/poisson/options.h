// The command line.
#pragma once

#include <optional>
#include <string>

namespace poisson {

enum class Task { convergence, solve, benchmark, help };

struct Options {
  Task task = Task::convergence;
  std::optional<int> cells;
  std::string vtk;
};

extern const char* const usage;

Options parse_options(int argc, char** argv);

}  // namespace poisson
