#pragma once

#include "conformance/random/program.h"

namespace tensir::conformance {

struct Shortenings {
  bool calls = true;  // of functions that are defined before @f
  bool expressions = true;
  double share_without_types = 0.8;  // of the instructions
};

// The same computation, bit for bit, written with parameters and with types left out at random.
RandomProgram short_form(const RandomProgram& program, std::uint64_t seed, Shortenings shortenings = {});

}  // namespace tensir::conformance
