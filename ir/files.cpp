#include "ir/files.h"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <set>

#include "ir/limits.h"

namespace tensir::ir {
namespace {

namespace fs = std::filesystem;

struct Closer {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, Closer>;

[[noreturn]] void fail(std::string_view action, const fs::path& path, const std::string& cause) {
  throw Error(fmt::format("cannot {} {}: {}", action, path.string(), cause));
}

std::string last_cause() { return std::generic_category().message(errno); }

std::string read_at_most(const fs::path& path, std::int64_t limit) {
  const File file(std::fopen(path.c_str(), "rbe"));
  if (!file) fail("read", path, last_cause());
  std::error_code no_size;
  const std::uintmax_t size = fs::file_size(path, no_size);
  // A pipe or a device may never end.
  if (no_size) limit = std::min(limit, limits::source_bytes);
  const auto check = [&](std::uintmax_t bytes) {
    if (bytes <= static_cast<std::uintmax_t>(limit)) return;
    fail("read", path, fmt::format("it is past the limit of {} bytes", limit));
  };
  std::string bytes;
  if (!no_size) {
    check(size);
    bytes.reserve(size);
  }
  std::array<char, 16384> block{};
  while (const std::size_t count = std::fread(block.data(), 1, block.size(), file.get())) {
    check(bytes.size() + count);
    bytes.append(block.data(), count);
  }
  if (std::ferror(file.get()) != 0) fail("read", path, last_cause());
  return bytes;
}

void write_all(const fs::path& path, const char* mode, const OutputFile& output) {
  File file(std::fopen(path.c_str(), mode));
  const std::string& bytes = output.contents;
  if (!file || std::fwrite(bytes.data(), 1, bytes.size(), file.get()) != bytes.size() ||
      std::fclose(file.release()) != 0) {
    fail("write", output.path, last_cause());
  }
}

// A file's new contents beside it; removed again unless they are put in its place.
class Draft {
 public:
  explicit Draft(fs::path target) : target_(std::move(target)) {
    static std::atomic<unsigned> drafts{0};
    path_ = target_.parent_path() / fmt::format(".tensir-{}-{}.tmp", getpid(), drafts++);
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() { unlink(path_.c_str()); }

  void write(const OutputFile& output, fs::file_status old) const {
    std::error_code error;
    fs::create_directories(target_.parent_path(), error);
    if (error) fail("write", output.path, error.message());
    write_all(path_, "wbe", output);
    if (fs::exists(old)) fs::permissions(path_, old.permissions(), error);
  }

  void put_in_place() const {
    if (std::rename(path_.c_str(), target_.c_str()) != 0) fail("write", target_, last_cause());
  }

 private:
  fs::path target_;
  fs::path path_;
};

}  // namespace

std::string read_file(const fs::path& path) { return read_at_most(path, limits::data_file_bytes); }

std::string_view without_byte_order_mark(std::string_view text) {
  return text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

Source read_source(const fs::path& path, std::int64_t limit) {
  std::string text = read_at_most(path, limit);
  text.erase(0, text.size() - without_byte_order_mark(text).size());
  return {path.string(), std::move(text)};
}

void write_files(const std::vector<OutputFile>& files) {
  std::vector<std::unique_ptr<Draft>> drafts;
  std::set<fs::path> targets;
  std::vector<const OutputFile*> streams;  // pipes and devices, which a rename would destroy
  for (const OutputFile& file : files) {
    std::error_code error;
    const fs::file_status old = fs::status(file.path, error);
    if (fs::is_directory(old) || !file.path.has_filename()) fail("write", file.path, "it is a directory");
    if (fs::is_other(old)) {
      streams.push_back(&file);
      continue;
    }
    if (fs::exists(old) && access(file.path.c_str(), W_OK) != 0) fail("write", file.path, last_cause());
    // Through links, so that a link stays one.
    const fs::path target = fs::weakly_canonical(fs::absolute(file.path), error);
    if (error) fail("write", file.path, error.message());
    if (!targets.insert(target).second) fail("write", file.path, "two outputs have this name");
    drafts.emplace_back(std::make_unique<Draft>(target))->write(file, old);
  }
  for (const OutputFile* file : streams) write_all(file->path, "wbe", *file);
  for (const auto& draft : drafts) draft->put_in_place();
}

}  // namespace tensir::ir
