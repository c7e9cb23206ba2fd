// An order of contractions as nested brackets around the inputs' numbers, from 1: `(1 2) (3 4)`.
#pragma once

#include <string_view>

#include "algebra/steps.h"

namespace tensir::lower {

std::string brackets_of(const algebra::Pairs& pairs);
// Throws a Refusal unless the text pairs up the numbers from 1 to some count, each once.
algebra::Pairs pairs_in(std::string_view text);

}  // namespace tensir::lower
