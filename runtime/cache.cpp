#include "runtime/cache.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cstdint>
#include <fstream>
#include <sstream>
#include <vector>

#include "ir/termination.h"
#include "runtime/cache_claim.h"
#include "runtime/descriptor.h"
#include "runtime/host.h"
#include "runtime/scratch_folder.h"

namespace tensir::runtime {
namespace {

namespace fs = std::filesystem;

constexpr std::uint32_t default_limit_mb = 1024;
// Another process may be about to load a library this young.
constexpr auto grace = std::chrono::minutes(1);
// A build folder or a claim this old was left by a process that was killed.
constexpr auto abandoned = std::chrono::hours(1);
constexpr std::size_t digest_length = 32;
constexpr const char* build_prefix = "build-";

fs::path cache_root() {
  if (const std::string own = environment_variable("TENSIR_CACHE_DIR"); !own.empty())
    return fs::absolute(own);
  if (const fs::path xdg = environment_variable("XDG_CACHE_HOME"); xdg.is_absolute()) return xdg / "tensir";
  if (const fs::path home = environment_variable("HOME"); home.is_absolute())
    return home / ".cache" / "tensir";
  throw ir::Error("there is no home folder for the kernel cache; set TENSIR_CACHE_DIR");
}

std::uintmax_t limit_bytes() {
  const std::string text = environment_variable("TENSIR_CACHE_MAX_MB");
  std::uint32_t megabytes = default_limit_mb;
  const auto [end, code] = std::from_chars(text.data(), text.data() + text.size(), megabytes);
  if (!text.empty() && (code != std::errc() || end != text.data() + text.size())) {
    throw ir::Error(fmt::format("TENSIR_CACHE_MAX_MB is '{}', which is no number of megabytes", text));
  }
  return std::uintmax_t{megabytes} << 20;
}

// Empty if the file is missing, as it may be at any moment.
std::string contents_of(const fs::path& path) {
  std::ostringstream contents;
  contents << std::ifstream(path, std::ios::binary).rdbuf();
  return std::move(contents).str();
}

// A library ends with the digest of the rest, which the loader ignores. So a file that a power cut or a full
// disk has damaged is never run.
void append_checksum(const fs::path& library) {
  const std::string sum = digest(contents_of(library));
  const auto deferred = ir::defer_termination();
  std::ofstream file(library, std::ios::binary | std::ios::app);
  if (!(file << sum << std::flush)) throw system_error("cannot write " + library.string());
}

bool is_intact(const fs::path& library) {
  const std::string contents = contents_of(library);
  return contents.size() > digest_length &&
         contents.ends_with(digest(std::string_view(contents).substr(0, contents.size() - digest_length)));
}

struct Stored {
  fs::file_time_type used;
  std::uintmax_t bytes = 0;
  fs::path path;
};

// Lists the libraries, and removes what killed processes left. Others do the same, so any file may vanish.
std::vector<Stored> sweep(const fs::path& folder) {
  const auto now = fs::file_time_type::clock::now();
  std::vector<Stored> libraries;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    const auto used = entry.last_write_time(error);
    if (error) continue;
    const fs::path& path = entry.path();
    if (path.extension() == ".so") {
      const std::uintmax_t bytes = entry.file_size(error);
      if (!error) libraries.push_back({used, bytes, path});
    } else if ((path.filename().string().starts_with(build_prefix) || path.extension() == ".lock") &&
               now - used > abandoned) {
      fs::remove_all(path, error);
    }
  }
  return libraries;
}

void trim(const fs::path& folder, std::uintmax_t limit) {
  std::vector<Stored> libraries = sweep(folder);
  std::sort(libraries.begin(), libraries.end(),
            [](const Stored& a, const Stored& b) { return a.used > b.used; });
  const auto now = fs::file_time_type::clock::now();
  std::uintmax_t total = 0;
  for (const Stored& library : libraries) {
    total += library.bytes;
    if (total > limit && now - library.used > grace) unlink(library.path.c_str());
  }
}

}  // namespace

// FNV-1a
std::string digest(std::string_view text) {
  __extension__ using Wide = unsigned __int128;
  constexpr Wide prime = (Wide{1} << 88) + 0x13b;
  Wide hash = (Wide{0x6c62272e07bb0142} << 64) + 0x62b821756295c58d;
  for (const char byte : text) hash = (hash ^ static_cast<unsigned char>(byte)) * prime;
  return fmt::format("{:016x}{:016x}", static_cast<std::uint64_t>(hash >> 64),
                     static_cast<std::uint64_t>(hash));
}

fs::path cache_folder() {
  const fs::path root = cache_root();
  fs::path folder = root / fmt::format("kernels-{}", geteuid());
  std::error_code error;
  fs::create_directories(root, error);
  struct stat facts {};
  if (error || (mkdir(folder.c_str(), S_IRWXU) != 0 && errno != EEXIST) ||
      lstat(folder.c_str(), &facts) != 0) {
    const int code = error ? error.value() : errno;
    throw system_error(
        fmt::format("cannot make the kernel cache {} (TENSIR_CACHE_DIR moves it)", folder.string()), code);
  }
  if (!S_ISDIR(facts.st_mode) || facts.st_uid != geteuid() || (facts.st_mode & (S_IWGRP | S_IWOTH)) != 0) {
    throw ir::Error(fmt::format(
        "the kernel cache {} must be a folder that only you can write to; remove it, or set TENSIR_CACHE_DIR",
        folder.string()));
  }
  return folder;
}

fs::path cached_library(std::string_view key, const LibraryMaker& make,
                        const std::function<bool()>& cancelled) {
  const fs::path folder = cache_folder();
  const std::string name = digest(key);
  fs::path library = folder / (name + ".so");
  utimensat(AT_FDCWD, library.c_str(), nullptr, 0);
  if (is_intact(library)) return library;

  const std::uintmax_t limit = limit_bytes();
  const CacheClaim claim(folder / (name + ".lock"),
                         [&] { return is_intact(library) || (cancelled && cancelled()); });
  if (is_intact(library)) return library;
  const ScratchFolder build(folder, build_prefix);
  const fs::path made = make(build.path());
  append_checksum(made);
  std::error_code error;
  fs::rename(made, library, error);
  if (error) throw system_error("cannot write " + library.string(), error.value());
  trim(folder, limit);
  return library;
}

CacheUsage cache_usage() {
  CacheUsage usage{.limit_bytes = limit_bytes()};
  for (const Stored& library : sweep(cache_folder())) {
    ++usage.libraries;
    usage.bytes += library.bytes;
  }
  return usage;
}

void clear_cache() {
  for (const Stored& library : sweep(cache_folder())) {
    if (unlink(library.path.c_str()) != 0 && errno != ENOENT)
      throw system_error("cannot remove " + library.path.string());
  }
}

}  // namespace tensir::runtime
