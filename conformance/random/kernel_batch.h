// Many kernels in one library, since starting the compiler costs more than compiling a small kernel.
#pragma once

#include <string>
#include <vector>

#include "backends/emitted.h"
#include "interp/judge.h"
#include "interp/trials.h"
#include "lower/vector/vector_form.h"
#include "runtime/worker.h"

namespace tensir::conformance {

class KernelBatch {
 public:
  explicit KernelBatch(runtime::Compiler compiler) : compiler_(std::move(compiler)) {}
  ~KernelBatch();  // takes the libraries out of the cache, where nobody would ask for them again
  KernelBatch(const KernelBatch&) = delete;
  KernelBatch& operator=(const KernelBatch&) = delete;

  // The symbol that the next kernel must be emitted with.
  [[nodiscard]] std::string next_symbol() const { return "k" + std::to_string(entries_.size()); }
  // Both return the kernel's number.
  std::size_t add(const backends::Emitted& emitted, const ir::Function& function, bool is_program = false);
  std::size_t add(lower::Kernel kernel, const ir::Function& function);
  void compile();
  // Throws the runtime::CompileError of a kernel that does not compile.
  [[nodiscard]] const runtime::Binary& binary(std::size_t number) const;

 private:
  struct Entry {
    std::string source;
    runtime::Binary binary;
    std::string error;
  };
  void compile(std::size_t begin, std::size_t end);

  runtime::Compiler compiler_;
  std::vector<std::string> packages_;
  std::vector<Entry> entries_;
};

// Throws an ir::Error if the compiler does not take the flags, which white space separates.
runtime::Compiler compiler_with(const std::string& flags);

// Runs the trial in guarded memory, placed in each way, and once more on threads. A crash fails it too.
interp::Verdict run_trial(runtime::Worker& worker, const runtime::Binary& binary,
                          const ir::Function& function, const interp::Trial& trial);

}  // namespace tensir::conformance
