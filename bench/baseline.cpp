#include "bench/baseline.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include "ir/diagnostic.h"

namespace tensir::bench {

Baseline::Baseline(const std::filesystem::path& path) {
  void* handle = dlopen(std::filesystem::absolute(path).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) throw ir::Error(fmt::format("cannot load the baseline: {}", dlerror()));
  library_.reset(handle, dlclose);
  setup_ = reinterpret_cast<void (*)(std::int64_t)>(dlsym(handle, "baseline_setup"));
  if (setup_ == nullptr) throw ir::Error(fmt::format("{} does not export baseline_setup", path.string()));
}

std::optional<runtime::TimedCase> Baseline::timed_case(const std::string& function,
                                                       std::int64_t items) const {
  const auto kernel = reinterpret_cast<void (*)()>(dlsym(library_.get(), ("baseline_" + function).c_str()));
  if (kernel == nullptr) return std::nullopt;
  setup_(items);
  return runtime::TimedCase{[kernel](std::int64_t repeats) {
    for (std::int64_t i = 0; i < repeats; ++i) kernel();
  }};
}

}  // namespace tensir::bench
