// Whole files in and out. Every failure is an Error that names the path and the cause.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "ir/diagnostic.h"
#include "ir/limits.h"

namespace tensir::ir {

// Refuses a file of more than `limit` bytes.
std::string read_file(const std::filesystem::path& path, std::int64_t limit = limits::data_file_bytes);

// `text` without a byte order mark at its start.
std::string_view without_byte_order_mark(std::string_view text);

// Refuses UTF-16 and binary data.
void require_text(const Source& file);

// A text file without its byte order mark. Refuses a file of more than `limit` bytes.
Source read_source(const std::filesystem::path& path, std::int64_t limit = limits::source_bytes);

struct OutputFile {
  std::filesystem::path path;
  std::string contents;
  bool is_executable = false;
};

// For before the work on an output: refuses a path that cannot be written, and a file that holds something
// unless `is_ours` accepts its first few kilobytes.
void require_replaceable(const std::filesystem::path& path,
                         const std::function<bool(std::string_view start)>& is_ours);

// Creates missing folders. No file is replaced until all are written in full, so a failure leaves
// earlier outputs whole.
void write_files(const std::vector<OutputFile>& files);

}  // namespace tensir::ir
