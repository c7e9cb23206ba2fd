// What the lookups for C and for Kokkos share: the description of an instance, and the search.
#pragma once

#include <functional>
#include <string>

#include "backends/family/lookup.h"

namespace tensir::backends {

// Puts an include guard around a header's `text`, and defines struct TensirArgument before it.
std::string lookup_header(const Lookup& lookup, const std::string& text);
// Hides any macro that has the name of a member, such as N, from `text`.
std::string without_macros(const Lookup& lookup, const std::string& text);

// The members of tensir_NAME_instance that hold the parameters and describe the arguments.
std::string description_members(const Lookup& lookup);
// "int64_t k0 /* P */, const char* k1 /* T */"
std::string key_parameters(const Lookup& lookup);

// C++ that defines the table, _find and _at. `last_members` gives the rest of an entry's initializer.
std::string table_definitions(const Lookup& lookup, std::string_view for_data, std::string_view for_functions,
                              const std::function<std::string(std::size_t entry)>& last_members);

}  // namespace tensir::backends
