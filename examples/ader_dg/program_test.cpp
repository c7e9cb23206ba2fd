#include "examples/ader_dg/program.h"

#include "ir/parser.h"
#include "ir/testing.h"
#include "lower/lower.h"
#include "runtime/scratch_folder.h"

namespace tensir::ader_dg {
namespace {

ir::Module load(const Variant& variant) {
  const runtime::ScratchFolder scratch;
  std::vector<ir::OutputFile> files = matrix_files(variant.order);
  files.push_back({file_name(variant), program_text(variant)});
  for (ir::OutputFile& file : files) file.path = scratch.path() / file.path;
  ir::write_files(files);
  return ir::load_module(files.back().path);
}

TEST_CASE("the program is valid in each order, precision and layout") {
  const Variant variant{GENERATE(1, 2, 3), GENERATE(false, true), GENERATE(false, true)};
  CHECK(load(variant).functions.size() == 5);
}

TEST_CASE("the kernels do as much useful work as SeisSol's, by YATeTo's count") {
  const auto flops_at = [](int order) {
    const ir::Module module = load({order});
    std::vector<std::int64_t> flops;
    for (const char* name : {"volume", "ader", "local_flux", "neighbor_flux"}) {
      flops.push_back(lower::useful_flops(module, ir::find_function(module, name)));
    }
    return flops;
  };
  CHECK(flops_at(4) == std::vector<std::int64_t>{4806, 6642, 18972, 4986});
  CHECK(flops_at(6) == std::vector<std::int64_t>{34839, 56286, 79200, 21141});
}

}  // namespace
}  // namespace tensir::ader_dg
