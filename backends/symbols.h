// The names under which a kernel is linked. Two kernels of one name must never be taken for each other.
#pragma once

#include <string>

#include "ir/module.h"

namespace tensir::backends {

// Hexadecimal digits that stand for all that the function computes, with the values of its constants. A
// header asks for symbols that end in them, so it fits its function's kernel for any schedule and CPU, and no
// other.
std::string identity_of(const ir::Module& module, const ir::Function& function);
// The same for any text.
std::string identity_of(std::string_view text);

// Names like `Q` and `Star0` stay. Any other could be a keyword or a macro, such as the `I` of <complex.h>.
std::string c_member_name(const std::string& name);

// Opens an #ifndef of `macro`. Another function's header with the same macro is an error.
std::string include_guard(const std::string& macro, const std::string& symbol, const std::string& identity);

// For a source: makes a linker that meets two definitions of `symbol` say what to do.
std::string clash_marker(const std::string& symbol);

}  // namespace tensir::backends
