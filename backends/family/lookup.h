// The instances of one function, as a table that a caller searches by the values of parameters.
#pragma once

#include <string>
#include <vector>

#include "algebra/storage.h"
#include "ir/module.h"
#include "ir/settings.h"

namespace tensir::backends {

// "_P3_Tf64", by the alphabet.
std::string suffix_for(const ir::Settings& settings);
// Whether a parameter's value is a scalar type, and not a number.
bool is_type(const ir::ParameterValue& parameter);

struct Lookup {
  struct Entry {
    std::string symbol;  // as for Backend::emit
    std::string identity;
    std::vector<ir::ParameterValue> parameters;
    std::vector<algebra::Parameter> arguments;
  };
  std::string name;               // its declarations start with tensir_<name>
  std::vector<std::size_t> keys;  // the positions of the parameters that it is searched by
  bool has_group = false;
  std::vector<Entry> entries;  // at least one; all have the same parameters and arguments, by name
};

// Its parameters are those of `set`, and then the module's others.
Lookup::Entry entry_for(const ir::Module& module, const ir::Function& function, std::string symbol,
                        std::vector<ir::ParameterValue> set);

// The lookup, and one for each choice of the keys that are types. Each of those has one C signature.
std::vector<Lookup> with_one_for_each_type(const Lookup& whole);

// The names that it takes, after tensir_.
std::vector<std::string> names_of(const Lookup& lookup);
// As identity_of() in symbols.h, for the layout and the contents of the table.
std::string identity_of(const Lookup& lookup);

// For each argument, a C type that serves all entries: theirs if they agree, or else void* or a wide scalar.
std::vector<std::string> common_c_types(const Lookup& lookup);

}  // namespace tensir::backends
