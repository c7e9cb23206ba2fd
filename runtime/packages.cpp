#include "runtime/packages.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <string_view>

#include "runtime/device/toolchains.h"
#include "runtime/kokkos/installation.h"
#include "runtime/libraries.h"

namespace tensir::runtime {
namespace {

struct Package {
  std::string_view name;
  std::function<void(Compiler&, const std::string& value)> add_to;
};

auto without_value(void (*add_to)(Compiler&)) {
  return [add_to](Compiler& compiler, const std::string& /*value*/) { add_to(compiler); };
}

std::string_view name_of_package(std::string_view asked) { return asked.substr(0, asked.find('=')); }

// In the order in which they are added, so one that replaces the command or the flags comes first.
const std::vector<Package>& all_packages() {
  static const std::vector<Package> packages{
      {"kokkos", without_value(add_kokkos)},
      {"kokkos-program", without_value(add_kokkos_program)},
      {"cuda-program", add_cuda_program},
      {"hip-program", add_hip_program},
      {"sycl-program", without_value(add_sycl_program)},
      {"blis", without_value(add_blis)},
      {"eigen", without_value(add_eigen)},
      {"libxsmm", without_value(add_libxsmm)},
  };
  return packages;
}

}  // namespace

Compiler with_packages(Compiler compiler, const std::vector<std::string>& packages) {
  for (const std::string& name : packages) {
    if (std::ranges::count(all_packages(), name_of_package(name), &Package::name) == 0)
      throw ir::Error(fmt::format("tensir does not know how to build with '{}'", name));
  }
  for (const Package& package : all_packages()) {
    const auto asked = std::ranges::find(packages, package.name, name_of_package);
    if (asked != packages.end())
      package.add_to(compiler, asked->substr(std::min(package.name.size() + 1, asked->size())));
  }
  return compiler;
}

}  // namespace tensir::runtime
