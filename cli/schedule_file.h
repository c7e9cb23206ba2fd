// The NAME.schedule that tuning starts from and writes to. It is handled as text, so that a part which is not
// beaten keeps its comments.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "ir/files.h"
#include "lower/schedule.h"
#include "lower/target.h"

namespace tensir::cli {

enum class Part : std::uint8_t { host, device };

// Throws an ir::Error if the file holds something other than a schedule.
void require_replaceable_schedule(const std::filesystem::path& path);

class ScheduleFile {
 public:
  // The file may be missing. One that was made before the function changed keeps the parts that still apply.
  ScheduleFile(std::filesystem::path path, const ir::Module& module, const ir::Function& function,
               const lower::Target& target);

  // Why it does not apply as it stands; empty if it does.
  [[nodiscard]] const std::string& problem() const { return problem_; }
  [[nodiscard]] bool has(Part part) const { return !(part == Part::host ? host_ : device_).empty(); }

  // These two need a host part.
  [[nodiscard]] lower::Schedule host_part() const;
  [[nodiscard]] lower::Schedule both_parts() const;

  // Takes that part from the text of a schedule.
  void replace(Part part, const std::string& schedule);
  // For a part that failed as a kernel.
  void discard(Part part);

  struct Update {
    std::vector<ir::OutputFile> files;  // none if the file is to stay as it is
    // Where the old file goes, if it held more than steps that were beaten: comments, or steps that could not
    // compete.
    std::optional<std::filesystem::path> backup;
  };
  [[nodiscard]] Update update() const;

 private:
  void read_parts(const ir::Module& module, const ir::Function& function, const lower::Target& target);
  [[nodiscard]] std::string text() const;

  std::filesystem::path path_;
  std::string original_;
  std::string host_;    // with the three lines that open the file
  std::string device_;  // from the end of the host's last step
  std::string problem_;
  bool needs_backup_ = false;
};

}  // namespace tensir::cli
