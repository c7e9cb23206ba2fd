#include "runtime/kernel.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include "runtime/batch.h"

namespace tensir::runtime {
namespace {

// No kernel's own symbol starts like this.
std::string entry_name(std::string_view name) { return fmt::format("launch_tensir_{}", name); }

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
int {}(int64_t first, int64_t count, void* const* arguments) {{
  (void)first, (void)count, (void)arguments;
  auto* volatile kernel = &tensir_{};
  return kernel({});
}}
)",
                     entry_name(name), name, fmt::join(arguments, ", "));
}

Binary build(const std::string& source, const ir::Function& function, const Compiler& compiler) {
  return {compile(source + trampoline(function, function.name), compiler), function.name};
}

LoadedKernel::LoadedKernel(const Binary& binary) {
  void* handle = dlopen(binary.library.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) throw ir::Error(fmt::format("cannot load a kernel: {}", dlerror()));
  library_.reset(handle, dlclose);
  entry_ = reinterpret_cast<Entry>(dlsym(handle, entry_name(binary.name).c_str()));
  if (entry_ == nullptr) {
    throw ir::Error(fmt::format("{} holds no kernel '{}'", binary.library.string(), binary.name));
  }
}

void launch(const Binary& binary, const ir::Function& function, ir::Call& call) {
  const LoadedKernel kernel(binary);
  Batch batch(signature_of(function), call);
  if (const int status = batch.run(kernel.entry()); status != 0) {
    throw ir::Error(
        fmt::format("@{} could not allocate its temporaries: the kernel returned {}", function.name, status));
  }
  batch.copy_results_to(call);
}

}  // namespace tensir::runtime
