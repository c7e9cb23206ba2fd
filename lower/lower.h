// The whole lowering. lower.cpp lists its passes.
#pragma once

#include <cstdint>
#include <string>

#include "lower/schedule.h"
#include "lower/target.h"
#include "lower/vector/vector_form.h"

namespace tensir::lower {

// Throws an ir::Error for a schedule of another function, and for a step that is refused. Thread-safe.
Kernel lower(const ir::Module& module, const ir::Function& function, const Schedule& schedule,
             const Target& target);

// The loop form after the first `steps` steps of the schedule, or after all.
Program scheduled_loops(const ir::Module& module, const ir::Function& function, const Schedule& schedule,
                        std::size_t steps = SIZE_MAX);

// The passes of lower() that need no more than a block. The planner prices single nests after them.
void optimize_ops(Block& block, Var first_free);

// The tensor algebra and the loop form as text, after the first `steps` steps of the schedule, or after all.
std::string algebra_text(const ir::Module& module, const ir::Function& function, const Schedule& schedule,
                         std::size_t steps = SIZE_MAX);
std::string loops_text(const ir::Module& module, const ir::Function& function, const Schedule& schedule,
                       std::size_t steps = SIZE_MAX);

// For one item: two for each product that is not zero by structure and whose result is read, less one for
// each non-zero entry that starts from nothing.
std::int64_t useful_flops(const ir::Module& module, const ir::Function& function);
std::int64_t useful_flops(const algebra::Program& operations);
// For one item: the bytes of arguments that must be read, plus those that must be written.
std::int64_t compulsory_bytes(const ir::Module& module, const ir::Function& function);
// For one item, with padding and zeros.
double executed_flops(const Kernel& kernel);

}  // namespace tensir::lower
