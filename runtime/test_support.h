// For tests that start programs and write files.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <optional>
#include <string>

#include "ir/test_support.h"
#include "ir/testing.h"
#include "runtime/scratch_folder.h"

namespace tensir::runtime::testing {

// A fresh private folder with a space in its name.
class Folder {
 public:
  Folder() { std::filesystem::create_directory(path_, scratch_.path()); }

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  [[nodiscard]] std::string file(const std::string& name, const std::string& text) const {
    std::ofstream(path_ / name, std::ios::binary) << text;
    return path_ / name;
  }

  [[nodiscard]] std::string script(const std::string& name, const std::string& commands) const {
    std::string path = file(name, "#!/bin/sh\n" + commands + "\n");
    std::filesystem::permissions(path, std::filesystem::perms::owner_all);
    return path;
  }

 private:
  ScratchFolder scratch_;
  std::filesystem::path path_ = scratch_.path() / "a folder";
};

// An environment variable, for one scope.
class Setting {
 public:
  Setting(const char* name, const std::string& value) : name_(name) {
    if (const char* before = std::getenv(name)) before_ = before;
    setenv(name, value.c_str(), 1);
  }
  ~Setting() { before_ ? setenv(name_, before_->c_str(), 1) : unsetenv(name_); }
  Setting(const Setting&) = delete;
  Setting& operator=(const Setting&) = delete;

 private:
  const char* name_;
  std::optional<std::string> before_;
};

inline bool contains(const std::string& text, const std::string& part) {
  const bool found = text.find(part) != std::string::npos;
  if (!found) UNSCOPED_INFO("'" << part << "' is not in: " << text.substr(0, 2000));
  return found;
}

using ir::testing::error_of;

}  // namespace tensir::runtime::testing
