// From a syntax tree to an instance: parameters set, types inferred, calls and expressions expanded,
// verified.
#pragma once

#include "ir/module.h"
#include "ir/settings.h"
#include "ir/syntax_tree.h"

namespace tensir::ir {

// Takes the settings of the parameters that the program has, and ignores the others.
Module instantiate(const syntax::Program& program, const Settings& settings, const FileReader& read);

}  // namespace tensir::ir
