// The command line.
#pragma once

#include <optional>
#include <string>

#include "mesh.h"

namespace waves {

enum class Task { simulate, convergence, compare, benchmark, help };

// What is left out has a default that depends on the task.
struct Options {
  Task task = Task::simulate;
  std::optional<int> order;
  std::optional<int> cells;
  std::optional<double> time;
  Boundary boundary = Boundary::periodic;
  std::string backend = "kokkos";
  bool sorts = true;
  std::string vtk;
  std::optional<int> frames;
};

extern const char* const usage;

Options parse_options(int argc, char** argv);

}  // namespace waves
