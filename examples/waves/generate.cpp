// Writes the matrices and the patterns that elastic.tir reads.
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string>

#include "matrices.h"
#include "shapes.h"

namespace {

namespace dg = tensir::ader_dg;

void write(const std::filesystem::path& folder, const std::string& name, const dg::Matrix& matrix) {
  std::filesystem::create_directories(folder);
  const std::filesystem::path path = folder / (name + ".mtx");
  if (!(std::ofstream(path) << dg::matrix_market(matrix) << std::flush))
    throw std::runtime_error("cannot write " + path.string());
}

dg::Matrix pattern(int rows, int columns, bool (*contains)(int, int)) {
  dg::Matrix ones(rows);
  for (int row = 0; row < rows; ++row) {
    for (int column = 0; column < columns; ++column) ones[row].push_back(contains(row, column) ? 1 : 0);
  }
  return ones;
}

void write_patterns(const std::filesystem::path& folder) {
  write(folder, "to_axes", pattern(waves::stresses, 9, waves::is_in_tractions));
  write(folder, "to_faces", pattern(waves::stresses, 12, waves::is_in_tractions));
  write(folder, "hooke", pattern(9, waves::stresses, waves::is_in_hooke));
}

dg::Matrix flips_side_by_side(int order) {
  dg::Matrix flips(dg::face_modes(order));
  for (int orientation = 0; orientation < 3; ++orientation) {
    const dg::Matrix flip = dg::flip(order, orientation);
    for (std::size_t m = 0; m < flip.size(); ++m)
      flips[m].insert(flips[m].end(), flip[m].begin(), flip[m].end());
  }
  return flips;
}

void write_matrices(const std::filesystem::path& folder, int order) {
  for (int axis = 0; axis < 3; ++axis)
    write(folder, "derivative" + std::to_string(axis), dg::derivative(order, axis));
  for (int face = 0; face < 4; ++face) {
    write(folder, "trace" + std::to_string(face), dg::trace(order, face));
    write(folder, "lift" + std::to_string(face), dg::lift(order, face));
  }
  write(folder, "flips", flips_side_by_side(order));
}

int usage() {
  std::fprintf(stderr, "usage: waves-generate FOLDER ORDER..., with orders from 2 to %d\n",
               dg::highest_order);
  return 2;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 3) return usage();
  const std::filesystem::path folder = argv[1];
  for (int i = 2; i < argc; ++i) {
    const int order = std::atoi(argv[i]);
    if (order < 2 || order > dg::highest_order) return usage();
    write_matrices(folder / ("order" + std::to_string(order)), order);
  }
  write_patterns(folder);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "waves-generate: %s\n", error.what());
  return 1;
}
