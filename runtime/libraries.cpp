#include "runtime/libraries.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <memory>

#include "runtime/process.h"

namespace tensir::runtime {
namespace {

using LibraryFlags = std::vector<std::string>;

// LIBXSMM leaves a string of its own in the environment, and BLIS frees none of its buffers when unloaded.
constexpr const char* stays_loaded = "-Wl,-z,nodelete";

// The number of BLIS's best kernels for this CPU, if BLIS does not know it. It then falls back to its generic
// ones, or on Intel's to those for AVX2. The user's choice stands, and BLIS would abort if asked this early.
constexpr const char* blis_probe = R"(#include <blis.h>
extern "C" __attribute__((visibility("default"))) int better_architecture(bool for_large) {
  if (getenv("BLIS_ARCH_TYPE")) return -1;
  if (bli_arch_query_id() != BLIS_ARCH_GENERIC && bli_arch_query_id() != BLIS_ARCH_HASWELL) return -1;
#ifdef BLIS_CONFIG_SKX
  if (for_large && __builtin_cpu_supports("avx512vl")) return BLIS_ARCH_SKX;
#endif
#ifdef BLIS_CONFIG_HASWELL
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return BLIS_ARCH_HASWELL;
#endif
  return -1;
}
)";

struct CLibrary {
  std::string_view name;
  std::string_view package;
  std::string header;
};

ir::Error missing(const CLibrary& library, std::string_view details) {
  return ir::Error(
      fmt::format("cannot build with {}: install {}, or name its folders in CPATH, LIBRARY_PATH "
                  "and LD_LIBRARY_PATH\n{}",
                  library.name, library.package, details));
}

// Those of the header that the compiler finds now. They tell one version and configuration from another.
std::string macros_of(const CLibrary& library) {
  std::vector<std::string> command = default_compiler_command();
  command.insert(command.end(), {"-E", "-dM", "-x", "c++", "-include", library.header, "/dev/null"});
  const ProcessResult result = run_process(command);
  if (result.exit_status != 0) throw missing(library, result.errors);
  return result.output;
}

// Keeps the cache from giving a kernel that was built for another version, whose structs may differ.
std::string version_flag(const CLibrary& library, const std::string& macros) {
  return fmt::format("-DTENSIR_{}_HEADER={}", library.name, std::hash<std::string>{}(macros));
}

std::filesystem::path compile_probe(const CLibrary& library, const std::string& source,
                                    const LibraryFlags& flags) {
  try {
    return compile(source, {.flags = flags});
  } catch (const CompileError& error) {
    throw missing(library, error.what());
  }
}

LibraryFlags find_blis() {
  const CLibrary blis{"BLIS", "libblis-dev", "blis.h"};
  LibraryFlags flags{"-lblis", version_flag(blis, macros_of(blis))};
  const std::filesystem::path probe = compile_probe(blis, blis_probe, flags);
  const std::unique_ptr<void, int (*)(void*)> library(dlopen(probe.c_str(), RTLD_NOW | RTLD_LOCAL), dlclose);
  if (!library) throw missing(blis, dlerror());
  const auto better = reinterpret_cast<int (*)(bool)>(dlsym(library.get(), "better_architecture"));
  flags.emplace_back(stays_loaded);  // unlike the probe, after which BLIS must choose anew
  for (const bool for_large : {false, true}) {
    if (const int number = better(for_large); number >= 0)
      flags.push_back(fmt::format(R"(-DTENSIR_BLIS_ARCH_{}="{}")", for_large ? "LARGE" : "SMALL", number));
  }
  return flags;
}

LibraryFlags find_eigen() {
  const std::string advice =
      "cannot build with Eigen: install libeigen3-dev and pkg-config, or name the folder "
      "of eigen3.pc in PKG_CONFIG_PATH\n";
  ProcessResult result;
  try {
    result = run_process({"pkg-config", "--cflags-only-I", "eigen3"});
  } catch (const ir::Error& error) {
    throw ir::Error(advice + error.what());
  }
  if (result.exit_status != 0) throw ir::Error(advice + result.errors);
  // One folder at most, with backslashes before its spaces.
  std::string folder = result.output.substr(0, result.output.find_last_not_of(" \n") + 1);
  std::erase(folder, '\\');
  return folder.empty() ? LibraryFlags{} : LibraryFlags{folder};
}

LibraryFlags find_libxsmm() {
  const CLibrary libxsmm{"LIBXSMM", "libxsmm-dev", "libxsmm.h"};
  const std::string macros = macros_of(libxsmm);
  LibraryFlags flags{"-lxsmm", "-pthread", "-ldl", stays_loaded, version_flag(libxsmm, macros)};
  // Version 1 refers to BLAS, for calls that kernels do not make.
  if (macros.find("#define LIBXSMM_CONFIG_VERSION_MAJOR 1\n") != std::string::npos)
    flags.emplace_back("-lxsmmnoblas");
  compile_probe(libxsmm, "#include <libxsmm.h>\nauto* dispatch = libxsmm_xmmdispatch;\n", flags);
  return flags;
}

template <LibraryFlags (*find)()>
void add_found(Compiler& compiler) {
  static const LibraryFlags flags = find();
  compiler.flags.insert(compiler.flags.end(), flags.begin(), flags.end());
}

}  // namespace

void add_blis(Compiler& compiler) { add_found<find_blis>(compiler); }
void add_eigen(Compiler& compiler) { add_found<find_eigen>(compiler); }
void add_libxsmm(Compiler& compiler) { add_found<find_libxsmm>(compiler); }

}  // namespace tensir::runtime
