// What the commands that generate code share.
#pragma once

#include <string>

#include "backends/backend.h"

namespace tensir::cli {

// The back end's default schedule for calls of so many items, if the path is empty.
lower::Schedule schedule_from(const std::string& path, const backends::Backend& backend,
                              const ir::Module& module, const ir::Function& function,
                              const lower::Target& target, std::int64_t items);

}  // namespace tensir::cli
