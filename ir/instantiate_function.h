// One function of an instance: names resolved, calls and expressions expanded, verified.
#pragma once

#include "ir/globals.h"
#include "ir/module.h"

namespace tensir::ir {

// `source` is the module's, and gets the calls that are expanded.
Function instantiate_function(const Module& module, Source& source, const Globals& globals,
                              const syntax::Name& name, const syntax::Region& body,
                              std::int64_t& overlap_budget);

}  // namespace tensir::ir
