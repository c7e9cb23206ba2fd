#pragma once

#include <cstdlib>
#include <filesystem>
#include <optional>
#include <string>

#include "ir/termination.h"
#include "runtime/descriptor.h"

namespace tensir::runtime {

// A new private folder, removed with all that it holds.
class ScratchFolder {
 public:
  ScratchFolder() : ScratchFolder(std::filesystem::temp_directory_path(), "tensir-") {}
  ScratchFolder(const std::filesystem::path& parent, const std::string& prefix) {
    std::string name = std::filesystem::absolute(parent / (prefix + "XXXXXX"));
    const auto deferred = ir::defer_termination();
    if (mkdtemp(name.data()) == nullptr) throw system_error("cannot make a folder in " + parent.string());
    path_ = name;
    removal_.emplace([this] {
      std::error_code ignored;
      std::filesystem::remove_all(path_, ignored);
    });
  }

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
  std::optional<ir::Cleanup> removal_;
};

}  // namespace tensir::runtime
