// The command line.
#pragma once

#include <optional>
#include <stdexcept>
#include <string>

#include "mesh.h"

namespace waves {

enum class Task { simulate, convergence, compare, help };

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

struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

extern const char* const usage;

// Leaves flags that start with --kokkos- to Kokkos.
Options parse_options(int argc, char** argv);

}  // namespace waves
