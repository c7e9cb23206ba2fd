// Checks a compiled candidate against the interpreter.
#pragma once

#include "interp/trials.h"
#include "runtime/worker.h"
#include "tune/ledger.h"

namespace tensir::tune {

class Verifier {
 public:
  // The function must outlive it.
  Verifier(const ir::Function& function, interp::Trials trials);

  // Null if no trial needs a kernel of its own.
  [[nodiscard]] const ir::Module* integer_module() const { return trials_.integer_module.get(); }

  // Runs the trials of the original module, or those of integer_module(), each in every placement.
  Rejection check(runtime::Worker& worker, const runtime::Binary& binary, bool on_integer_module = false);

 private:
  const ir::Function& function_;
  interp::Trials trials_;
  double longest_seconds_ = 0;  // of the calls that returned
};

}  // namespace tensir::tune
