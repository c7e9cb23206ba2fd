// Whole files in and out. Every failure is an Error that names the path and the cause.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "ir/diagnostic.h"
#include "ir/limits.h"

namespace tensir::ir {

// Refuses a file past limits::data_file_bytes.
std::string read_file(const std::filesystem::path& path);

// `text` without a byte order mark at its start.
std::string_view without_byte_order_mark(std::string_view text);

// A text file without its byte order mark. Refuses a file of more than `limit` bytes.
Source read_source(const std::filesystem::path& path, std::int64_t limit = limits::source_bytes);

struct OutputFile {
  std::filesystem::path path;
  std::string contents;
};

// Creates missing folders. No file is replaced until all are written in full, so a failure leaves
// earlier outputs whole.
void write_files(const std::vector<OutputFile>& files);

}  // namespace tensir::ir
