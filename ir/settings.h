// What decides an instance, beside the text of its program.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace tensir::ir {

// From a parameter's name, without the $, to the text of the value that replaces its default.
using Settings = std::map<std::string, std::string>;

// From words such as "N=6". A later one replaces an earlier one of the same name.
Settings parse_settings(const std::vector<std::string>& assignments);

// Gives the bytes of a data file, or throws an Error.
using FileReader = std::function<std::string(const std::filesystem::path&)>;

}  // namespace tensir::ir
