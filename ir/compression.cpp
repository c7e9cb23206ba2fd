#include "ir/compression.h"

#include <fmt/format.h>
#include <zip.h>
#define ZLIB_CONST
#include <zlib.h>

#include <memory>
#include <vector>

#include "ir/diagnostic.h"

namespace tensir::ir {
namespace {

constexpr std::size_t block_bytes = std::size_t{1} << 16;

void require_within(std::uint64_t bytes, std::int64_t limit) {
  if (bytes > static_cast<std::uint64_t>(limit))
    throw Error(fmt::format("unpacked, it is past the limit of {} bytes", limit));
}

[[noreturn]] void fail_damaged(std::string_view format, std::string_view cause) {
  throw Error(fmt::format("it is a damaged {}: {}", format, cause));
}

using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;

Archive open_archive(std::string_view bytes) {
  zip_error_t error;
  zip_error_init(&error);
  const std::unique_ptr<zip_error_t, decltype(&zip_error_fini)> release(&error, zip_error_fini);
  zip_source_t* source = zip_source_buffer_create(bytes.data(), bytes.size(), 0, &error);
  Archive archive(source != nullptr ? zip_open_from_source(source, ZIP_RDONLY, &error) : nullptr,
                  zip_discard);
  if (archive) return archive;
  zip_source_free(source);
  fail_damaged("zip archive", zip_error_strerror(&error));
}

std::string read_member(zip_t* archive, const zip_stat_t& member) {
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(zip_fopen_index(archive, member.index, 0),
                                                                zip_fclose);
  if (!file) throw Error(fmt::format("{} does not open: {}", in_quotes(member.name), zip_strerror(archive)));
  std::string bytes;
  std::vector<char> block(block_bytes);
  while (const zip_int64_t count = zip_fread(file.get(), block.data(), block.size())) {
    if (count < 0) fail_damaged("zip archive", zip_file_strerror(file.get()));
    bytes.append(block.data(), static_cast<std::size_t>(count));
    if (bytes.size() > member.size) fail_damaged("zip archive", "a file is longer than it announces");
  }
  return bytes;
}

}  // namespace

bool is_gzip(std::string_view bytes) { return bytes.starts_with("\x1F\x8B"); }

bool is_zip(std::string_view bytes) { return bytes.starts_with("PK\3\4") || bytes.starts_with("PK\5\6"); }

std::string gunzip(std::string_view bytes, std::int64_t limit) {
  constexpr int gzip_format = 16 + MAX_WBITS;
  require_within(bytes.size(), limit);
  z_stream stream{};
  if (inflateInit2(&stream, gzip_format) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> release(&stream, inflateEnd);
  stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
  stream.avail_in = static_cast<uInt>(bytes.size());
  std::string text;
  std::vector<char> block(block_bytes);
  while (true) {
    stream.next_out = reinterpret_cast<Bytef*>(block.data());
    stream.avail_out = block_bytes;
    const int status = inflate(&stream, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END)
      fail_damaged("gzip file", stream.msg != nullptr ? stream.msg : "it ends too early");
    require_within(text.size() + block_bytes - stream.avail_out, limit);
    text.append(block.data(), block_bytes - stream.avail_out);
    if (status == Z_OK) continue;
    // A file may be several streams, one after the other.
    if (!is_gzip(bytes.substr(bytes.size() - stream.avail_in))) return text;
    inflateReset(&stream);
  }
}

std::map<std::string, std::string> unzip(std::string_view bytes, std::int64_t limit) {
  const Archive archive = open_archive(bytes);
  std::vector<zip_stat_t> members(static_cast<std::size_t>(zip_get_num_entries(archive.get(), 0)));
  std::uint64_t total = 0;
  for (std::size_t n = 0; n < members.size(); ++n) {
    if (zip_stat_index(archive.get(), n, 0, &members[n]) != 0)
      fail_damaged("zip archive", zip_strerror(archive.get()));
    require_within(members[n].size, limit);
    require_within(total += members[n].size, limit);
  }
  std::map<std::string, std::string> files;
  for (const zip_stat_t& member : members) files[member.name] = read_member(archive.get(), member);
  return files;
}

}  // namespace tensir::ir
