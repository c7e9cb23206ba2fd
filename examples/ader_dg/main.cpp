// Writes the ADER-DG kernels of one order, in both precisions and both layouts.
#include <fmt/format.h>

#include <exception>
#include <filesystem>
#include <string>

#include "examples/ader_dg/program.h"
#include "examples/waves/element/matrices.h"

namespace {

using namespace tensir;

void write_programs(int order, const std::filesystem::path& folder) {
  std::vector<ir::OutputFile> files = ader_dg::matrix_files(order);
  for (const bool is_single_precision : {false, true}) {
    for (const bool is_interleaved : {false, true}) {
      const ader_dg::Variant variant{order, is_single_precision, is_interleaved};
      files.push_back({ader_dg::file_name(variant), ader_dg::program_text(variant)});
    }
  }
  for (ir::OutputFile& file : files) file.path = folder / file.path;
  ir::write_files(files);
}

}  // namespace

int main(int argc, char** argv) try {
  for (int order = 1; argc == 3 && order <= ader_dg::highest_order; ++order) {
    if (argv[1] != std::to_string(order)) continue;
    write_programs(order, argv[2]);
    return 0;
  }
  fmt::print(stderr, "usage: generate-ader-dg ORDER FOLDER, with an order from 1 to {}\n",
             ader_dg::highest_order);
  return 2;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
