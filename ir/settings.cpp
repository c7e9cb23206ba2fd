#include "ir/settings.h"

#include "ir/diagnostic.h"

namespace tensir::ir {

Settings parse_settings(const std::vector<std::string>& assignments) {
  Settings settings;
  for (const std::string& assignment : assignments) {
    const std::size_t name = assignment.starts_with('$') ? 1 : 0;
    const std::size_t equals = assignment.find('=');
    if (equals == std::string::npos || equals == name) {
      throw Error("a parameter is set as NAME=VALUE, such as N=6, and not as " + in_quotes(assignment));
    }
    settings[assignment.substr(name, equals - name)] = assignment.substr(equals + 1);
  }
  return settings;
}

}  // namespace tensir::ir
