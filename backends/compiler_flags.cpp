#include "backends/compiler_flags.h"

#include <fmt/format.h>

#include <map>

namespace tensir::backends {

std::vector<std::string> compiler_flags(const lower::Target& target) {
  static const std::map<std::string_view, std::vector<std::string>> flags{
      {"avx512", {"-O3", "-march=x86-64-v4", "-mprefer-vector-width=512"}},
      {"avx2", {"-O3", "-march=x86-64-v3"}},
      {"sse2", {"-O3", "-march=x86-64"}},
      {"neon", {"-O3", "-march=armv8-a"}}};
  return flags.at(target.name);
}

void name_flags_of(const lower::Target& target, std::string& source) {
  constexpr std::string_view native = "-O3 -march=native";
  const std::size_t place = source.find(native);
  if (place == std::string::npos) return;
  source.replace(place, native.size(), fmt::format("{}", fmt::join(compiler_flags(target), " ")));
}

}  // namespace tensir::backends
