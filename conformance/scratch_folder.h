#pragma once

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <string>

namespace tensir::conformance {

// A new private folder, removed with all that it holds.
class ScratchFolder {
 public:
  ScratchFolder() {
    std::string name = std::filesystem::absolute(std::filesystem::temp_directory_path() / "tensir-XXXXXX");
    if (mkdtemp(name.data()) == nullptr) {
      throw std::system_error(errno, std::generic_category(), "cannot create " + name);
    }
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

}  // namespace tensir::conformance
