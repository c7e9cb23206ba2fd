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

void* Baseline::symbol(const std::string& name) const { return dlsym(library_.get(), name.c_str()); }

bool Baseline::lacks_ranges(const std::string& function) const {
  return symbol("baseline_" + function) != nullptr && symbol("ranged_baseline_" + function) == nullptr;
}

std::optional<runtime::TimedCase> Baseline::timed_case(const std::string& function, std::int64_t items,
                                                       std::int64_t window) const {
  const auto whole = reinterpret_cast<void (*)()>(symbol("baseline_" + function));
  const auto ranged =
      reinterpret_cast<void (*)(std::int64_t, std::int64_t)>(symbol("ranged_baseline_" + function));
  if (whole == nullptr && ranged == nullptr) return std::nullopt;
  setup_(items);
  if (whole != nullptr && window == items) {
    return runtime::TimedCase{[whole](std::int64_t repeats) {
      for (; repeats > 0; --repeats) whole();
    }};
  }
  const auto run = [=, first = std::int64_t{0}](std::int64_t repeats) mutable {
    for (; repeats > 0; --repeats, first += window) {
      if (first + window > items) first = 0;
      ranged(first, window);
    }
  };
  return runtime::TimedCase{run, {}, window < items ? 1 : INT64_MAX};
}

}  // namespace tensir::bench
