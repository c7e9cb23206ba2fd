// What a tir_kernel holds.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "api/program.h"
#include "runtime/kernel.h"
#include "runtime/threads.h"

namespace tensir::api {

// What a library tells of itself, so that loading it takes no planning.
struct About {
  const char* schedule;
  tir_address address;
};
constexpr const char* about_symbol = "about_tensir_kernel";

// The kernel of an ir::IndexCheck.
struct IndexChecker {
  std::unique_ptr<tir_kernel> kernel;  // null if the function has no index
  bool runs_instead = false;
  std::vector<std::size_t> measured;  // the arguments whose sizes it takes
  std::shared_ptr<const ir::Source> source;
};

}  // namespace tensir::api

struct tir_kernel {
  tir_kernel(const tensir::runtime::Binary& binary, const tensir::ir::Function& function);

  tensir::runtime::LoadedKernel loaded;
  tensir::api::Description description;
  tensir::api::About about{};
  int (*on_threads)(const tensir::runtime::ThreadsInC*, std::int64_t, std::int64_t, void* const*) = nullptr;
  // Null if the function has indices, and was compiled without the option `checked`.
  std::unique_ptr<tensir::api::IndexChecker> checker;
  std::string report;
};
