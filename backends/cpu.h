#pragma once

#include <string>

#include "lower/vector_form.h"

namespace tensir::backends {

struct Emitted {
  std::string header;  // for C and C++
  std::string source;  // needs no other file, not even the header
};

// Defines tensir_N, tensir_N_workspace_bytes and tensir_N_with_workspace, where N is kernel.name. Any number
// of sources whose names differ can be joined into one file.
Emitted emit_cpu(const lower::Kernel& kernel);

}  // namespace tensir::backends
