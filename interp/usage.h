// What a function does with its arguments and constants, as far as making data for it must know.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ir/module.h"

namespace tensir::interp {

struct ArgumentUsage {
  bool indexes = false;          // its values may reach an index, an offset or an item number
  bool picks_from_open = false;  // they may reach an index of an open memref
  // Set if gather or scatter_add take its entries as they are, for indices: the least extent that they pick
  // from.
  std::optional<std::int64_t> node_limit{};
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
  std::int64_t largest_open_literal = 0;  // likewise, for the last index of an open memref
};

Usage usage_of(const ir::Function& function);

}  // namespace tensir::interp
