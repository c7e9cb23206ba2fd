// The operands of a contraction, as the terms of each entry of its result.
#pragma once

#include <functional>
#include <span>

#include "interp/cell.h"
#include "interp/indices.h"

namespace tensir::interp {

// A whole run reads all of an operand before it writes. A sample reads only what its entries depend on.
enum class Reading : bool { at_once, on_demand };

struct Factor {
  std::string letters;
  Integers extents;
  Integers strides;
  std::function<Cell(std::int64_t offset)> at;
};

// An intermediate tensor. Throws a Fault if it is too large.
Factor computed_factor(const std::string& letters, const Integers& extents, Reading reading,
                       std::function<Cell(const Integers& indices)> compute);

class Terms {
 public:
  Terms() = default;  // none for any entry
  Terms(Factor factor, const std::string& kept, const std::string& summed, Reading reading);

  // For the entry with these values of the kept indices. Valid until the next call.
  std::span<const Cell> of(const Integers& indices);

 private:
  void append_terms_at(std::int64_t offset);

  std::function<Cell(std::int64_t offset)> read_;  // empty once all is read
  Integers strides_;  // along the kept indices: of the factor, and then of cells_
  Integers summed_extents_;
  Integers summed_strides_;
  std::size_t count_ = 0;
  std::int64_t latest_ = -1;  // the next entry often has the same terms
  std::vector<Cell> cells_;
};

struct TermPair {
  Terms a;
  Terms b;
};

}  // namespace tensir::interp
