// Checks a compiled candidate against the interpreter.
#pragma once

#include "interp/trials.h"
#include "runtime/worker.h"
#include "tune/records.h"

namespace tensir::tune {

class Verifier {
 public:
  // The function must outlive it.
  Verifier(const ir::Function& function, interp::Trials trials, int threads);

  // Null if no trial needs a kernel of its own.
  [[nodiscard]] const ir::Module* integer_module() const { return trials_.integer_module.get(); }

  // Whether the calls are too large to interpret whole.
  [[nodiscard]] bool samples() const { return trials_.trials.front().sample != nullptr; }
  // It rises when a kernel that had passed turns out to be wrong.
  [[nodiscard]] int refuted_references() const;

  // Runs the trials of the original module, or those of integer_module(), in every placement.
  Rejection check(runtime::Worker& worker, runtime::Binary binary, bool on_integer_module = false);

 private:
  Rejection run(runtime::Worker& worker, const runtime::Binary& binary, const interp::Trial& trial,
                runtime::Placement placement);

  const ir::Function& function_;
  interp::Trials trials_;
  int threads_;
  double longest_seconds_ = 0;  // of the calls that returned
};

}  // namespace tensir::tune
