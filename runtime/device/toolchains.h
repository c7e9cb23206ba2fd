// The compilers that build the programs of program.h for CUDA, HIP and SYCL.
#pragma once

#include <string>
#include <string_view>

#include "runtime/compiler.h"

namespace tensir::runtime {

// Those of $CUDACXX, $HIPCXX and $SYCLCXX, or else nvcc, hipcc and icpx. Each throws an ir::Error if it does
// not run.
void add_cuda_program(Compiler& compiler, const std::string& architecture);
void add_hip_program(Compiler& compiler, const std::string& architecture);
void add_sycl_program(Compiler& compiler);

// Makes the compiler build a program, around the text that defines TensirProgram::Platform.
void add_driver(Compiler& compiler, std::string_view platform);

}  // namespace tensir::runtime
