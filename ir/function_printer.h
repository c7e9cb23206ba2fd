#pragma once

#include "ir/line_writer.h"
#include "ir/module.h"

namespace tensir::ir {

enum class Aliases : std::uint8_t { kept, expanded };

// `position` is where the definition starts in the source.
void write_function(LineWriter& out, const Module& module, const Function& function, std::uint32_t position,
                    Aliases aliases);

}  // namespace tensir::ir
