// Makes one product of several that multiply one operand by constant matrices, which then lie above each
// other. Their rows can share terms, and the operand is read once.
#pragma once

#include "algebra/operation.h"

namespace tensir::algebra {

// A product that fills a whole temporary with a constant matrix times the fibres of an operand.
struct MatrixProduct {
  std::size_t matrix = 0;       // among the inputs
  std::size_t row_mode = 0;     // of the matrix
  std::size_t result_mode = 0;  // that the rows index
};
std::optional<MatrixProduct> as_matrix_product(const Program& program, const Operation& operation);

// Whether two such products differ only in their matrices' rows and their results.
bool are_alike(const Program& program, const Operation& a, const Operation& b);

// For the operations at these rising positions of the list.
std::optional<std::string> why_not_stack(const Program& program, const Statements& list,
                                         const std::vector<std::size_t>& positions);
// The first one stays, and writes all the results into one temporary.
void stack(Program& program, Statements& list, const std::vector<std::size_t>& positions);

}  // namespace tensir::algebra
