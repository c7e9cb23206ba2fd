// The order in which the interpreter contracts the inputs of an update. It only has to be quick to run: the
// compiler finds its own, and the bounds cover both.
#pragma once

#include <array>
#include <optional>

#include "interp/indices.h"
#include "ir/instruction.h"

namespace tensir::interp {

// Operands are numbered: first the inputs, and then the results of the steps.
struct Contraction {
  std::size_t a = 0;
  std::optional<std::size_t> b;
  std::string kept;
  std::string summed;  // all of them in both operands
};

struct ContractionOrder {
  std::vector<Contraction> steps;
  std::array<std::int64_t, 128> extents{};  // by letter

  [[nodiscard]] Integers extents_of(std::string_view letters) const;
  [[nodiscard]] double points(std::string_view letters) const;
  [[nodiscard]] double inputs() const;
  [[nodiscard]] double products() const;   // of all steps and entries
  [[nodiscard]] double all_terms() const;  // of one entry, multiplied out
  [[nodiscard]] double own_terms() const;  // of one sum of each step
};

ContractionOrder contraction_order(const ir::LinearUpdate& update);

}  // namespace tensir::interp
