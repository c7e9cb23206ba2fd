// The part of a checked function that decides its status.
#pragma once

#include "ir/module.h"

namespace tensir::ir {

struct IndexCheck {
  enum class Kind : std::uint8_t {
    needless,  // the function has no index that could be out of range
    before,    // it writes only the status, and the function itself may run if that stays 0
    instead,   // it is the whole checked function, since indices follow from rounded or overwritten values
  };
  Kind kind = Kind::needless;
  Function function;  // with the arguments that checked() gives it
};

IndexCheck index_check(const Module& module, const Function& function);

}  // namespace tensir::ir
