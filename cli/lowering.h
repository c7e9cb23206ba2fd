// What the commands that generate code share.
#pragma once

#include <string>

#include "lower/schedule.h"
#include "lower/target.h"

namespace tensir::cli {

// This CPU, if the name is empty.
const lower::Target& target_named(const std::string& name);
// The default schedule, if the path is empty.
lower::Schedule schedule_from(const std::string& path, const ir::Module& module, const ir::Function& function,
                              const lower::Target& target);

}  // namespace tensir::cli
