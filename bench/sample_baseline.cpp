// A baseline for @mixed of workloads/small.tir, in plain loops.
#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace {

constexpr int modes = 35;
constexpr int quantities = 9;
constexpr double dt = 1e-9;  // so small that the state stays finite however long it is timed

using Column = std::array<float, modes>;
std::vector<Column> state;
std::vector<std::array<double, modes>> matrix;

}  // namespace

extern "C" void baseline_setup(std::int64_t items) {
  state.resize(items * quantities);
  matrix.resize(modes);
  for (Column& column : state) column.fill(1);
  for (auto& column : matrix) column.fill(0.5);
}

extern "C" void ranged_baseline_mixed(std::int64_t first, std::int64_t count) {
  for (Column& column : std::span(state).subspan(first * quantities, count * quantities)) {
    std::array<double, modes> rate{};
    for (int l = 0; l < modes; ++l) {
      for (int k = 0; k < modes; ++k) rate[k] += matrix[l][k] * column[l];
    }
    for (int k = 0; k < modes; ++k) column[k] = static_cast<float>(column[k] + dt * rate[k]);
  }
}
