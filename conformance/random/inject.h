// Measures how sharp the trials and the judge are, on kernels with deliberate faults.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "conformance/random/mutate.h"
#include "interp/trials.h"
#include "lower/target.h"
#include "runtime/compiler.h"

namespace tensir::conformance {

struct Victim {
  std::shared_ptr<const ir::Module> module;
  const ir::Function* function = nullptr;
  interp::Given given;
  std::uint64_t seed = 0;
  int rounds = 1;  // each tries one fault of every kind
};

struct InjectedFault {
  FaultKind kind = FaultKind::dropped_term;
  std::string place;
  // It changes an exact result on small integers, or touches memory that it must not. This is decided against
  // the kernel without the fault, on other data, and with no use of the interpreter or the judge.
  bool is_detectable = false;
  bool is_caught = false;  // by the trials
};

// The faults of each victim, in its default schedule. Throws an ir::Error if a kernel fails without one.
std::vector<std::vector<InjectedFault>> inject(std::span<const Victim> victims, const lower::Target& target,
                                               const runtime::Compiler& compiler);

}  // namespace tensir::conformance
