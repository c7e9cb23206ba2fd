// Which files a command may replace. Each check throws an ir::Error that names the file.
#pragma once

#include <filesystem>

#include "ir/files.h"

namespace tensir::cli {

// An emitted source or header, by its first line.
void require_replaceable_code(const std::filesystem::path& path);
void require_replaceable_report(const std::filesystem::path& path);

// The user names these in full, so any file of the same kind may go.
void require_replaceable_depfile(const std::filesystem::path& path);
void require_replaceable_junit(const std::filesystem::path& path);
void require_replaceable_npy(const std::filesystem::path& path);

// Whether there is no such file yet, or one with these very contents.
bool loses_nothing(const ir::OutputFile& file);

}  // namespace tensir::cli
