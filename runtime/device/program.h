// Device code runs in a program of its own, since a static Kokkos cannot be loaded, and since a program can
// be carried to another machine. compile() makes one from the kernels and the package of
// backends/device/program_backend.h.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "runtime/channel.h"
#include "runtime/child.h"
#include "runtime/compiler.h"
#include "runtime/device/record.h"

namespace tensir::runtime {

// Source for a second name of a kernel, under which the items of each call lie `skip` further on.
std::string skipping_entry(const std::string& name, const std::string& kernel, std::int64_t skip);

// Starts a program on first use and again after a failure, and keeps it running until another is asked for.
class ProgramProcess {
 public:
  explicit ProgramProcess(std::function<bool()> cancelled = {}) : cancelled_(std::move(cancelled)) {}

  // Like Worker::run. Unmapped pages surround the arguments on host spaces, and canaries on a device.
  Outcome run(const Binary& binary, const ir::Function& function, ir::Call& call, Placement placement,
              double time_limit);
  // One after the other, since each has a program of its own, on the call's items repeated up to `items`.
  Timings time(const std::vector<Binary>& binaries, const Signature& signature, const ir::Call& call,
               std::int64_t items, double seconds);

 private:
  Outcome ask(const Binary& binary, const Record& request, double time_limit, std::string& answer);

  std::function<bool()> cancelled_;
  std::filesystem::path running_;
  std::optional<Child> child_;
  std::optional<Channel> channel_;
};

struct CarriedProgram {
  std::string name;
  std::filesystem::path program;
  std::string recording;
};
// For before the programs are built. Throws an ir::Error if the folder has a file `run` that is not ours.
void require_carried_folder(const std::filesystem::path& folder);
// Fills the folder with the programs, their recordings, the libraries of Kokkos and CUDA that they load, and
// a script `run` that starts each with its recording, and fails if any does.
void write_carried_folder(const std::filesystem::path& folder, const std::vector<CarriedProgram>& programs,
                          const Compiler& built_with);

}  // namespace tensir::runtime
