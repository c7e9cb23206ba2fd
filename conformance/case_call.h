// The call that a case describes, and the results that it expects. A mistake in the case is an ir::Error.
#pragma once

#include <string>

#include "conformance/case.h"
#include "interp/trials.h"

namespace tensir::conformance {

// The tensors that the case gives by their logical entries.
interp::Given given_of(const Case& one, const ir::Function& function);
ir::Call call_of(const Case& one, const ir::Function& function);

// Names the first entry of `after` that is not what the case expects; empty if there is none. An approximate
// value is compared with the interpreter's, within its bound.
std::string first_difference(const Case& one, const ir::Function& function,
                             const interp::Expectation& expectation, const ir::Call& after);

}  // namespace tensir::conformance
