// Turns a product of several inputs into contractions of two.
#pragma once

#include "algebra/best_order.h"

namespace tensir::algebra {

// The number of items in a call, where nobody has said.
constexpr std::int64_t default_items = 64;

// Whether it has more than two inputs, or two of which one sums an index alone.
bool needs_order(const Operation& operation);

// Why the pairs, which use each operand once, are no legal order.
std::optional<std::string> why_not_order(const Program& program, const Operation& product,
                                         const Pairs& pairs);
// For the best order: throws an ir::Error that points to the instruction.
void require_order(const Program& program, const Operation& product, const Pairs& pairs);
// The operations that stand for the product, with new temporaries. The last has its name and result.
Statements contractions_of(Program& program, const Operation& product, const Pairs& pairs);

// Gives each product that needs one its best order. Throws an ir::Error if even that is too large.
void order_remaining(Program& program);

}  // namespace tensir::algebra
