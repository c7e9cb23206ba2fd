// What a function does with its arguments and constants, as far as making data for it must know.
#pragma once

#include <cstdint>
#include <vector>

#include "ir/module.h"

namespace tensir::interp {

struct ArgumentUsage {
  bool indexes = false;  // its values may reach an index, an offset or an item number
  bool is_beta = false;
  bool as_current_item = false;
  bool with_at = false;
  bool with_offset = false;
};

struct Usage {
  std::vector<ArgumentUsage> arguments;
  std::vector<bool> constants;  // whether each one is read
  std::size_t branches = 0;
  bool is_polynomial = true;         // its scalar instructions only add and multiply
  std::int64_t largest_literal = 0;  // in absolute value, of those that may reach an offset or an item number
};

Usage usage_of(const ir::Function& function);

}  // namespace tensir::interp
