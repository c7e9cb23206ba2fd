// The libraries that were compiled before. Any number of processes may share the cache, and be killed.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace tensir::runtime {

// 128 bits in hexadecimal. Tells honest texts apart; it is not cryptographic.
std::string digest(std::string_view text);

// This user's folder under $TENSIR_CACHE_DIR, $XDG_CACHE_HOME/tensir or ~/.cache/tensir, made if need be.
// Throws an ir::Error if others could write to it, since its files are run.
std::filesystem::path cache_folder();

// Builds a library in an empty folder, and returns its path there.
using LibraryMaker = std::function<std::filesystem::path(const std::filesystem::path& folder)>;

// The library stored for the key; `make` runs if there is none, or a damaged one. While another process makes
// it, this one waits, until `cancelled` returns true or some minutes have passed. Past $TENSIR_CACHE_MAX_MB,
// the libraries that were used longest ago are removed.
std::filesystem::path cached_library(std::string_view key, const LibraryMaker& make,
                                     const std::function<bool()>& cancelled = {});

struct CacheUsage {
  std::size_t libraries = 0;
  std::uintmax_t bytes = 0;
  std::uintmax_t limit_bytes = 0;
};
CacheUsage cache_usage();

// Removes every library. Kernels that are loaded, or being compiled, are not harmed.
void clear_cache();

}  // namespace tensir::runtime
