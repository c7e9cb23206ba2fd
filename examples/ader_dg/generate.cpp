// Writes the matrices of one order that ader_dg.tir reads.
#include <fmt/format.h>

#include <exception>
#include <filesystem>
#include <string>

#include "examples/waves/element/matrices.h"
#include "ir/files.h"

namespace {

using namespace tensir::ader_dg;

void write_matrices(int order, const std::filesystem::path& folder) {
  std::vector<tensir::ir::OutputFile> files;
  const auto add = [&](const char* name, Matrix (*compute)(int order, int which), int count) {
    for (int i = 0; i < count; ++i)
      files.push_back(
          {folder / fmt::format("order{}/{}{}.mtx", order, name, i), matrix_market(compute(order, i))});
  };
  add("derivative", derivative, 3);
  add("stiffness", stiffness, 3);
  add("trace", trace, 4);
  add("lift", lift, 4);
  add("flip", flip, 3);
  tensir::ir::write_files(files);
}

}  // namespace

int main(int argc, char** argv) try {
  for (int order = 1; argc == 3 && order <= highest_order; ++order) {
    if (argv[1] != std::to_string(order)) continue;
    write_matrices(order, argv[2]);
    return 0;
  }
  fmt::print(stderr, "usage: generate-ader-dg ORDER FOLDER, with an order from 1 to {}\n", highest_order);
  return 2;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
