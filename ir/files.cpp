#include "ir/files.h"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <random>
#include <set>

#include "ir/limits.h"
#include "ir/termination.h"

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

void write_all(File file, const OutputFile& output) {
  const std::string& bytes = output.contents;
  if (!file || std::fwrite(bytes.data(), 1, bytes.size(), file.get()) != bytes.size() ||
      std::fclose(file.release()) != 0) {
    fail("write", output.path, last_cause());
  }
}

fs::file_status status_of_output(const fs::path& path) {
  std::error_code missing;
  const fs::file_status status = fs::status(path, missing);
  if (fs::is_directory(status) || !path.has_filename()) fail("write", path, "it is a directory");
  if (fs::exists(status) && access(path.c_str(), W_OK) != 0) fail("write", path, last_cause());
  return status;
}

// Through links, so that a link stays one.
fs::path target_of(const fs::path& path) {
  std::error_code error;
  fs::path target = fs::weakly_canonical(fs::absolute(path), error);
  if (error) fail("write", path, error.message());
  return target;
}

fs::path temporary_name() {
  // Processes on several nodes may have one number, and write into one folder.
  std::random_device random;
  return fmt::format(".tensir-{:08x}{:08x}.tmp", random(), random());
}

// A file's new contents beside it; removed again unless they are put in its place.
class TemporaryFile {
 public:
  explicit TemporaryFile(fs::path target)
      : target_(std::move(target)), path_(target_.parent_path() / temporary_name()) {}

  void write(const OutputFile& output, fs::file_status old) const {
    std::error_code error;
    File file;
    {
      const auto deferred = defer_termination();
      fs::create_directories(target_.parent_path(), error);
      if (error) fail("write", output.path, error.message());
      file.reset(std::fopen(path_.c_str(), "wbe"));
    }
    write_all(std::move(file), output);
    if (fs::exists(old)) fs::permissions(path_, old.permissions(), error);
    if (output.is_executable) {
      fs::permissions(path_, fs::perms::owner_exec | fs::perms::group_exec | fs::perms::others_exec,
                      fs::perm_options::add, error);
    }
  }

  void put_in_place() const {
    if (std::rename(path_.c_str(), target_.c_str()) != 0) fail("write", target_, last_cause());
  }

 private:
  fs::path target_;
  fs::path path_;
  Cleanup removal_{[this] { unlink(path_.c_str()); }};
};

}  // namespace

std::string read_file(const fs::path& path, std::int64_t limit) { return read_at_most(path, limit); }

std::string_view without_byte_order_mark(std::string_view text) {
  return text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

void require_text(const Source& file) {
  constexpr std::size_t inspected = 64;
  if (file.text.starts_with("\xFF\xFE") || file.text.starts_with("\xFE\xFF"))
    fail("read", file.path, "it is text in UTF-16 or UTF-32; save it as UTF-8");
  if (file.text.find('\0') < inspected)
    fail("read", file.path, "it is binary data or UTF-16, and not text in UTF-8");
}

Source read_source(const fs::path& path, std::int64_t limit) {
  Source source{path.string(), read_file(path, limit)};
  require_text(source);
  source.text.erase(0, source.text.size() - without_byte_order_mark(source.text).size());
  return source;
}

void require_replaceable(const fs::path& path, const std::function<bool(std::string_view)>& is_ours) {
  const fs::file_status old = status_of_output(path);
  if (fs::is_other(old)) return;
  fs::path folder = target_of(path).parent_path();
  while (!fs::exists(folder)) folder = folder.parent_path();
  if (access((folder / ".").c_str(), W_OK) != 0) fail("write", path, last_cause());
  if (!fs::exists(old)) return;
  const File file(std::fopen(path.c_str(), "rbe"));
  if (!file) fail("read", path, last_cause());
  std::string start(4096, '\0');
  start.resize(std::fread(start.data(), 1, start.size(), file.get()));
  if (std::ferror(file.get()) != 0) fail("read", path, last_cause());
  if (start.empty() || is_ours(without_byte_order_mark(start))) return;
  throw Error(fmt::format("{} is not an output of tensir, so it is not replaced; move it, or write elsewhere",
                          path.string()));
}

void write_files(const std::vector<OutputFile>& files) {
  std::vector<std::unique_ptr<TemporaryFile>> temporaries;
  std::set<fs::path> targets;
  std::vector<const OutputFile*> streams;  // pipes and devices, which a rename would destroy
  for (const OutputFile& file : files) {
    const fs::file_status old = status_of_output(file.path);
    if (fs::is_other(old)) {
      streams.push_back(&file);
      continue;
    }
    const fs::path target = target_of(file.path);
    if (!targets.insert(target).second) fail("write", file.path, "two outputs have this name");
    temporaries.emplace_back(std::make_unique<TemporaryFile>(target))->write(file, old);
  }
  for (const OutputFile* file : streams) write_all(File(std::fopen(file->path.c_str(), "wbe")), *file);
  const auto deferred = defer_termination();
  for (const auto& temporary : temporaries) temporary->put_in_place();
}

}  // namespace tensir::ir
