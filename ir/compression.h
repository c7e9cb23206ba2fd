// Gzip files and zip archives. An Error states the cause alone, for the caller to name the file.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace tensir::ir {

bool is_gzip(std::string_view bytes);
bool is_zip(std::string_view bytes);

// Both refuse to give more than `limit` bytes.
std::string gunzip(std::string_view bytes, std::int64_t limit);
std::map<std::string, std::string> unzip(std::string_view bytes, std::int64_t limit);

}  // namespace tensir::ir
