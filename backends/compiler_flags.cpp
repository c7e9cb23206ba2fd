#include "backends/compiler_flags.h"

#include <fmt/format.h>

#include <map>

namespace tensir::backends {

std::vector<std::string> compiler_flags(const lower::Target& target) {
  static const std::map<std::string_view, std::vector<std::string>> flags{
      {"avx512", {"-O3", "-march=x86-64-v4", "-mprefer-vector-width=512"}},
      {"avx512-intel", {"-O3", "-march=x86-64-v4", "-mprefer-vector-width=512"}},
      {"avx2", {"-O3", "-march=x86-64-v3"}},
      {"sse2", {"-O3", "-march=x86-64"}},
      {"neon", {"-O3", "-march=armv8-a"}}};
  return flags.at(target.name);
}

std::vector<std::string> flags_to_run_here(const lower::Target& target) {
  const lower::Target& host = lower::host_target();
  const bool is_older = target.name != "neon" && target.vector_bytes < host.vector_bytes;
  return is_older ? compiler_flags(target) : std::vector<std::string>{"-O3", "-march=native"};
}

void name_flags_of(const lower::Target& target, std::string& source) {
  constexpr std::string_view native = "-O3 -march=native";
  const std::size_t place = source.find(native);
  if (place == std::string::npos) return;
  source.replace(place, native.size(), fmt::format("{}", fmt::join(compiler_flags(target), " ")));
}

}  // namespace tensir::backends
