// Building, loading and launching a kernel that has the C interface.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "ir/call.h"
#include "runtime/compiler.h"

namespace tensir::runtime {

// The kernel tensir_<name> in a library that also holds its trampoline.
struct Binary {
  std::filesystem::path library;
  std::string name;
  int threads = 1;               // to run it on, if it has an entry for threads
  std::optional<int> variant{};  // set if `library` is a program, as in device/program.h
};

// The trampoline's symbol. No kernel's own starts like this.
inline std::string entry_name(std::string_view name) { return "launch_tensir_" + std::string(name); }

// Source, to follow the kernel's own, that gives tensir_<name> the signature of Entry. To put several kernels
// in one library, join their sources and trampolines, compile() that, and make a Binary for each name.
std::string trampoline(const ir::Function& function, std::string_view name);

// Compiles a source that defines tensir_<function.name>.
Binary build(const std::string& source, const ir::Function& function, const Compiler& compiler = {});

// arguments[i] points to a scalar's value, to a `pointers` group's array, or to the buffer.
using Entry = int (*)(std::int64_t first, std::int64_t count, void* const* arguments);

using Launch = std::function<int(std::int64_t first, std::int64_t count, void* const* arguments)>;

// A kernel loaded into this process, for as long as a copy of this lives.
class LoadedKernel {
 public:
  explicit LoadedKernel(const Binary& binary);  // throws an ir::Error
  // Runs on the calling thread.
  [[nodiscard]] Entry entry() const { return entry_; }
  // Runs on the binary's number of threads, and keeps the kernel loaded.
  [[nodiscard]] const Launch& launcher() const { return launcher_; }
  [[nodiscard]] void* symbol(const char* name) const;  // throws an ir::Error

 private:
  std::shared_ptr<void> library_;
  Entry entry_ = nullptr;
  Launch launcher_;
};

}  // namespace tensir::runtime
