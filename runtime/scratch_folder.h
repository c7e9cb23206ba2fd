#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>

#include "runtime/descriptor.h"

namespace tensir::runtime {

// A new private folder, removed with all that it holds.
class ScratchFolder {
 public:
  ScratchFolder() : ScratchFolder(std::filesystem::temp_directory_path(), "tensir-") {}
  ScratchFolder(const std::filesystem::path& parent, const std::string& prefix) {
    std::string name = std::filesystem::absolute(parent / (prefix + "XXXXXX"));
    if (mkdtemp(name.data()) == nullptr) throw system_error("cannot make a folder in " + parent.string());
    path_ = name;
  }
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace tensir::runtime
