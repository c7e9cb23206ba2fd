// What the runtime needs to know of a function's arguments.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ir/module.h"

namespace tensir::runtime {

struct Parameter {
  enum class Kind : std::uint8_t { scalar, memref, pointers, distance, interleaved };
  std::string name;
  Kind kind = Kind::scalar;
  ir::ScalarType scalar = ir::ScalarType::f64;
  std::int64_t span = 1;    // of the memref or of one item, in scalars
  std::int64_t layout = 0;  // N of distance<N>, W of interleaved<W>
  bool written = false;
  std::int64_t open_stride = 0;  // of an open memref's last mode; `span` is then that of one of its indices
};

using Signature = std::vector<Parameter>;

Signature signature_of(const ir::Function& function);

}  // namespace tensir::runtime
