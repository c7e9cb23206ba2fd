// For tests of errors.
#pragma once

#include <string>

#include "ir/diagnostic.h"

namespace tensir::ir::testing {

// What the action throws; empty if nothing.
template <class Action>
std::string error_of(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

}  // namespace tensir::ir::testing
