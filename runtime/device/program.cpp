#include "runtime/device/program.h"

#include <fmt/format.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "ir/files.h"
#include "runtime/stopwatch.h"

namespace tensir::runtime {
namespace {

constexpr int program_socket = 3;
// Starting a device, and laying out gigabytes, are not the kernel's time.
constexpr double program_setup_seconds = 120;

// Under all its names, since the loader asks for one with a version.
void add_library(std::vector<ir::OutputFile>& files, const std::filesystem::path& library,
                 const std::filesystem::path& folder) {
  const std::filesystem::path real = std::filesystem::canonical(library);
  for (const auto& entry : std::filesystem::directory_iterator(real.parent_path())) {
    if (std::error_code dangling; !std::filesystem::equivalent(entry, real, dangling)) continue;
    const std::filesystem::path copy = folder / entry.path().filename();
    if (std::ranges::count(files, copy, &ir::OutputFile::path) == 0)
      files.push_back({copy, ir::read_file(real)});
  }
}

}  // namespace

std::string skipping_entry(const std::string& name, const std::string& kernel, std::int64_t skip) {
  return fmt::format("static const TensirProgram::Entry Tensir_{0}_entry(\"{0}\", Tensir_{1}_entry, {2});\n",
                     name, kernel, skip);
}

Outcome ProgramProcess::ask(const Binary& binary, const Record& request, double time_limit,
                            std::string& answer) {
  const std::filesystem::path& program = binary.library;
  if (!child_ || running_ != program) {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
      throw system_error("cannot make a socket for a device's program");
    channel_.emplace(Descriptor(ends[0]), cancelled_);
    const Descriptor theirs(ends[1]);
    std::vector<std::string> environment;
    if (binary.threads > 1) environment.push_back(fmt::format("KOKKOS_NUM_THREADS={}", binary.threads));
    child_.emplace(program.string(), std::vector<std::string>{"tensir-device"}, environment,
                   std::vector<Child::Redirection>{{theirs.get(), program_socket}});
    running_ = program;
    time_limit += program_setup_seconds;
  }
  const Stopwatch watch;
  Outcome outcome;
  try {
    channel_->set_time_limit(time_limit);
    channel_->send_bytes(request.bytes().data(), request.bytes().size());
    std::int64_t succeeded = 0;
    channel_->receive(succeeded, answer);
    if (succeeded == 0) outcome = {Outcome::Kind::failed, answer};
  } catch (const ChannelBroken& broken) {
    outcome =
        broken.timed_out
            ? Outcome{Outcome::Kind::hung, fmt::format("did not return within {:.1f} s", watch.seconds())}
            : Outcome{Outcome::Kind::crashed, "ran in a program that " + describe_ending(child_->finish())};
  }
  if (!ok(outcome)) child_.reset();
  return outcome;
}

Outcome ProgramProcess::run(const Binary& binary, const ir::Function& function, ir::Call& call,
                            Placement placement, double time_limit) {
  Record request;
  request.integer(0).call(binary.name, signature_of(function), call);
  request.integer(binary.variant.value_or(0)).integer(static_cast<int>(placement));
  std::string answer;
  Outcome outcome = ask(binary, request, time_limit, answer);
  if (!ok(outcome)) return outcome;
  const char* next = answer.data();
  for (ir::ArgumentMemory& memory : call.arguments) {
    if (!memory.bytes.empty()) std::memcpy(memory.bytes.data(), next, memory.bytes.size());
    next += memory.bytes.size();
  }
  return outcome;
}

Timings ProgramProcess::time(const std::vector<Binary>& binaries, const Signature& signature,
                             const ir::Call& call, std::int64_t items, double seconds) {
  Timings timings;
  for (const Binary& binary : binaries) {
    Record request;
    request.integer(1).call(binary.name, signature, call).integer(binary.variant.value_or(0));
    request.integer(items).real(seconds / static_cast<double>(binaries.size()));
    std::string answer;
    timings.outcome = ask(binary, request, program_setup_seconds + 2 * seconds, answer);
    if (!ok(timings.outcome)) break;
    const double least = std::stod(answer);
    timings.kernels.push_back({least, {least}});
  }
  return timings;
}

void require_carried_folder(const std::filesystem::path& folder) {
  ir::require_replaceable(folder / "run", [](std::string_view start) {
    return start.starts_with("#!/bin/sh\n# Made by tensir.");
  });
}

void write_carried_folder(const std::filesystem::path& folder, const std::vector<CarriedProgram>& programs,
                          const Compiler& built_with) {
  std::string script = R"sh(#!/bin/sh
# Made by tensir. Runs the programs in this folder, and passes its arguments on to Kokkos.
cd "$(dirname "$0")" || exit
export LD_LIBRARY_PATH="./lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
status=0
)sh";
  std::vector<ir::OutputFile> files;
  for (const CarriedProgram& program : programs) {
    script += fmt::format("./{0} {0}.calls \"$@\" || status=1\n", program.name);
    files.push_back({folder / (program.name + ".calls"), program.recording});
    files.push_back({folder / program.name, ir::read_file(program.program), true});
  }
  for (const std::filesystem::path flag : built_with.flags) {
    const std::string name = flag.filename().string();
    const auto has = [&](const char* part) { return name.find(part) != std::string::npos; };
    if (flag.is_absolute() && has(".so") && (has("kokkos") || has("cudart")))
      add_library(files, flag, folder / "lib");
  }
  // The other files bear no mark, so the script vouches for them.
  require_carried_folder(folder);
  const bool has_script = std::filesystem::exists(folder / "run");
  for (const ir::OutputFile& file : files)
    ir::require_replaceable(file.path, [&](std::string_view) { return has_script; });
  files.push_back({folder / "run",
                   script + "[ $status = 0 ] && echo 'All passed.' || echo 'FAILED'\nexit $status\n", true});
  ir::write_files(files);
}

}  // namespace tensir::runtime
