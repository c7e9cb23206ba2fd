// The element kernels of ADER-DG for elastic waves, as a .tir file and the matrix files that it names.
#pragma once

#include <string>
#include <vector>

#include "ir/files.h"

namespace tensir::ader_dg {

struct Variant {
  int order = 0;  // of convergence: the polynomials' degree plus 1
  bool is_single_precision = false;
  bool is_interleaved = false;
};

// Such as "ader_dg_o6_f64_interleaved.tir".
std::string file_name(const Variant& variant);
std::string program_text(const Variant& variant);
// Their paths are relative to the program.
std::vector<ir::OutputFile> matrix_files(int order);

}  // namespace tensir::ader_dg
