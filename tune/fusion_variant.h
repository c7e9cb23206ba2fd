#pragma once

#include <string>

namespace tensir::tune {

// What the text of a schedule fuses and recomputes, as "%a, %b into %c at p=3"; or "none".
std::string fusion_variant(const std::string& schedule);

}  // namespace tensir::tune
