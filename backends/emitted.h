#pragma once

#include <string>
#include <vector>

namespace tensir::backends {

struct Emitted {
  std::string header;
  std::string source;  // needs no other file of ours, not even the header
  // What it takes to build the source, by the names of runtime/packages.h.
  std::vector<std::string> packages;
  // Where the source has an interface of its own: what to append so that it has the C interface too.
  std::string shim;
  double executed_flops = 0;  // for one item
};

// What tensir itself compiles, in order to run the kernel.
inline std::string callable_source(const Emitted& emitted) { return emitted.source + emitted.shim; }

}  // namespace tensir::backends
