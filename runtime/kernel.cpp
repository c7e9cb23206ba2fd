#include "runtime/kernel.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <mutex>

#include "runtime/signature.h"
#include "runtime/threads.h"

namespace tensir::runtime {
namespace {

std::string unpacked(const Parameter& parameter, std::size_t index) {
  const std::string_view type = ir::c_name_of(parameter.scalar);
  return fmt::format("{}static_cast<{}*{}>(arguments[{}])",
                     parameter.kind == Parameter::Kind::scalar ? "*" : "", type,
                     parameter.kind == Parameter::Kind::pointers ? "*" : "", index);
}

}  // namespace

std::string trampoline(const ir::Function& function, std::string_view name) {
  std::vector<std::string> arguments;
  if (ir::has_group(function)) arguments = {"first", "count"};
  const Signature signature = signature_of(function);
  for (std::size_t index = 0; index < signature.size(); ++index) {
    arguments.push_back(unpacked(signature[index], index));
  }
  // The volatile pointer keeps the kernel from being inlined or specialized, so it is the code that users
  // get.
  return fmt::format(R"(
#include <stdint.h>
extern "C" __attribute__((visibility("default")))
int {0}(int64_t first, int64_t count, void* const* arguments) {{
  (void)first, (void)count, (void)arguments;
  auto* volatile kernel = &tensir_{1};
  return kernel({2});
}}
#ifdef TENSIR_{1}_TAKES_THREADS
extern "C" __attribute__((visibility("default")))
int threaded_{0}(const TensirThreads* threads, int64_t first, int64_t count, void* const* arguments) {{
  (void)first, (void)count, (void)arguments;
  auto* volatile kernel = &tensir_{1}_with_threads;
  return kernel(threads, nullptr{3}{2});
}}
#endif
)",
                     entry_name(name), name, fmt::to_string(fmt::join(arguments, ", ")),
                     arguments.empty() ? "" : ", ");
}

Binary build(const std::string& source, const ir::Function& function, const Compiler& compiler) {
  if (!compiler.program_prologue.empty()) return {compile(source, compiler), function.name, 1, 0};
  return {compile(source + trampoline(function, function.name), compiler), function.name};
}

LoadedKernel::LoadedKernel(const Binary& binary) {
  void* handle = dlopen(binary.library.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) throw ir::Error(fmt::format("cannot load a kernel: {}", dlerror()));
  library_.reset(handle, dlclose);
  // For what a static initializer would start before the globals of the archives that are linked in.
  if (void* start = dlsym(handle, "after_loading_tensir")) {
    static std::mutex one_at_a_time;
    const std::lock_guard lock(one_at_a_time);
    reinterpret_cast<void (*)()>(start)();
  }
  entry_ = reinterpret_cast<Entry>(dlsym(handle, entry_name(binary.name).c_str()));
  if (entry_ == nullptr) {
    throw ir::Error(fmt::format("{} holds no kernel '{}'", binary.library.string(), binary.name));
  }
  launcher_ = [entry = entry_, library = library_](auto... arguments) { return entry(arguments...); };
  if (binary.threads == 1) return;
  const auto threaded =
      reinterpret_cast<int (*)(const ThreadsInC*, std::int64_t, std::int64_t, void* const*)>(
          dlsym(handle, ("threaded_" + entry_name(binary.name)).c_str()));
  if (threaded == nullptr) return;
  launcher_ = [threaded, threads = threads_in_c(binary.threads), library = library_](auto... arguments) {
    return threaded(&threads, arguments...);
  };
}

void* LoadedKernel::symbol(const char* name) const {
  void* address = dlsym(library_.get(), name);
  if (address == nullptr) throw ir::Error(fmt::format("a kernel's library has no symbol {}", name));
  return address;
}

}  // namespace tensir::runtime
