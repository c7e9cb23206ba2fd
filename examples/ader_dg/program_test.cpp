#include "ir/parser.h"
#include "ir/testing.h"
#include "lower/lower.h"

namespace tensir::ader_dg {
namespace {

std::vector<std::int64_t> flops_at(const std::string& order) {
  const ir::Module module = ir::load_module(ADER_DG_PROGRAM, {{"N", order}});
  std::vector<std::int64_t> flops;
  for (const char* name : {"volume", "ader", "local_flux", "neighbor_flux"})
    flops.push_back(lower::useful_flops(module, ir::find_function(module, name)));
  return flops;
}

TEST_CASE("the kernels do as much useful work as SeisSol's, by YATeTo's count") {
  CHECK(flops_at("4") == std::vector<std::int64_t>{4806, 6642, 18972, 4986});
  CHECK(flops_at("6") == std::vector<std::int64_t>{34839, 56286, 79200, 21141});
}

}  // namespace
}  // namespace tensir::ader_dg
