// tensir cache
#include "runtime/cache.h"

#include <fmt/format.h>

#include "cli/commands.h"

namespace tensir::cli {

int cache(const CacheOptions& options) {
  if (options.clear) runtime::clear_cache();
  const runtime::CacheUsage usage = runtime::cache_usage();
  constexpr double megabyte = 1 << 20;
  fmt::print("{}\n{} {}, {:.1f} MB of at most {:.0f} MB\n", runtime::cache_folder().string(), usage.libraries,
             usage.libraries == 1 ? "library" : "libraries", static_cast<double>(usage.bytes) / megabyte,
             static_cast<double>(usage.limit_bytes) / megabyte);
  return 0;
}

}  // namespace tensir::cli
