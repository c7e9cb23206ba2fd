#include "runtime/kokkos/installation.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <map>

#include "ir/files.h"
#include "kokkos_scripts.h"
#include "runtime/cache.h"
#include "runtime/device/toolchains.h"
#include "runtime/host.h"
#include "runtime/process.h"

namespace tensir::runtime {
namespace {

constexpr std::string_view kokkos_platform =
#include "runtime/kokkos/platform.inc"
    ;

// Changes when a Kokkos is installed anew in the same place.
std::string installation_stamp(const std::filesystem::path& root) {
  std::string times;
  for (const char* folder : {"include", "include/kokkos", "include/trilinos"}) {
    std::error_code missing;
    const auto time = std::filesystem::last_write_time(root / folder / "KokkosCore_config.h", missing);
    times += missing ? "-" : std::to_string(time.time_since_epoch().count());
  }
  return digest(times);
}

std::filesystem::path ask_cmake(const std::filesystem::path& folder, const std::string& root) {
  ir::write_files({{folder / "CMakeLists.txt", std::string(kokkos_probe_script)},
                   {folder / "tensirKokkos.cmake", std::string(kokkos_finder_script)}});
  const std::string build = (folder / "build").string();
  for (const std::vector<std::string>& command :
       {std::vector<std::string>{"cmake", "-S", folder.string(), "-B", build}, {"cmake", "--build", build}}) {
    const ProcessResult result = run_process(
        command, {.environment = {"Kokkos_ROOT=" + root,
                                  "CXXFLAGS=", "CMAKE_BUILD_TYPE=", "TMPDIR=" + folder.string()}});
    if (result.exit_status != 0) {
      throw ir::Error(fmt::format("CMake found no usable Kokkos {}:\n{}",
                                  root.empty() ? "on this system" : "in Kokkos_ROOT=" + root, result.errors));
    }
  }
  // The cache appends its checksum.
  std::ofstream(folder / "build" / "words", std::ios::app) << "[end]\n";
  return folder / "build" / "words";
}

KokkosInstallation read_installation() {
  std::string root = environment_variable("Kokkos_ROOT");
  if (!root.empty()) root = std::filesystem::absolute(root).string();
  const std::string stamp = installation_stamp(root.empty() ? "/usr" : root);
  const std::string key =
      fmt::format("{}\n{}\n{}\n{}\n{}\n{}", kokkos_probe_script, kokkos_finder_script, root, stamp,
                  identity_of({}), environment_variable("CMAKE_PREFIX_PATH"));
  std::ifstream file(cached_library(key, [&](const auto& folder) { return ask_cmake(folder, root); }));
  std::map<std::string, std::vector<std::string>> lists;
  std::string list;
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with('[')) {
      list = line;
    } else if (!line.empty()) {
      lists[list].push_back(line);
    }
  }
  KokkosInstallation kokkos{lists["[command]"], lists["[compile]"], lists["[link]"]};
  kokkos.compile_flags.push_back("-DTENSIR_KOKKOS_STAMP_" + stamp);
  constexpr std::array<std::string_view, 5> host_spaces{"SERIAL", "OPENMP", "THREADS", "PTHREAD", "HPX"};
  kokkos.has_device = std::ranges::any_of(lists["[devices]"], [&](const std::string& space) {
    return std::ranges::count(host_spaces, space) == 0;
  });
  // hipcc takes every file after a source for one too.
  if (std::ranges::count(lists["[devices]"], "HIP") > 0)
    kokkos.link_flags.insert(kokkos.link_flags.begin(), {"-x", "none"});
  if (!lists["[gpu]"].empty()) kokkos.gpu = lists["[gpu]"].front();
  return kokkos;
}

void add_installation(Compiler& compiler) {
  const KokkosInstallation& kokkos = find_kokkos();
  compiler.command = kokkos.command;
  compiler.flags.insert(compiler.flags.end(), kokkos.compile_flags.begin(), kokkos.compile_flags.end());
  compiler.flags.insert(compiler.flags.end(), kokkos.link_flags.begin(), kokkos.link_flags.end());
}

}  // namespace

const KokkosInstallation& find_kokkos() {
  static const KokkosInstallation kokkos = read_installation();
  return kokkos;
}

void add_kokkos(Compiler& compiler) {
  add_installation(compiler);
  // Kokkos cannot start twice, so the library stays; and a static one is each library's own.
  compiler.flags.emplace_back("-Wl,-z,nodelete,--exclude-libs,ALL");
}

void add_kokkos_program(Compiler& compiler) {
  // Beside a device, the host's part is not worth tying a program that may be carried away to this CPU.
  if (find_kokkos().has_device) std::erase(compiler.flags, "-march=native");
  add_installation(compiler);
  add_driver(compiler, kokkos_platform);
}

}  // namespace tensir::runtime
