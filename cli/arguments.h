// The values of --arg and --out.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "interp/trials.h"

namespace tensir::cli {

struct Assignment {
  std::string name;  // without a leading %
  std::string value;
};

// Splits NAME=VALUE. `flag` is for the message.
Assignment split_assignment(const std::string& text, std::string_view flag);

// Each value is a number or the path of a data file.
// Where all are for one function, its sparse arguments take only the memory of their entries.
interp::Given read_arguments(const std::vector<std::string>& assignments,
                             const ir::Function* function = nullptr);

}  // namespace tensir::cli
