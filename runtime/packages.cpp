#include "runtime/packages.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <string_view>

#include "runtime/kokkos/installation.h"
#include "runtime/libraries.h"

namespace tensir::runtime {
namespace {

struct Package {
  std::string_view name;
  std::function<void(Compiler&)> add_to;
};

// In the order in which they are added, so one that replaces the command or the flags comes first.
const std::vector<Package>& all_packages() {
  static const std::vector<Package> packages{
      {"kokkos", add_kokkos},   {"kokkos-program", add_kokkos_program},
      {"blis", add_blis},       {"eigen", add_eigen},
      {"libxsmm", add_libxsmm},
  };
  return packages;
}

}  // namespace

Compiler with_packages(Compiler compiler, const std::vector<std::string>& packages) {
  for (const std::string& name : packages) {
    if (std::ranges::count(all_packages(), name, &Package::name) == 0)
      throw ir::Error(fmt::format("tensir does not know how to build with '{}'", name));
  }
  for (const Package& package : all_packages()) {
    if (std::ranges::count(packages, package.name) > 0) package.add_to(compiler);
  }
  return compiler;
}

}  // namespace tensir::runtime
