// The report's figures, as HTML.
#pragma once

#include <string>

#include "tune/tuner.h"

namespace tensir::tune {

// "item", or "call" for a function without a group.
const char* unit_of_work(const Result& result);
// A candidate's cost as a time, on the scale of the final timing.
double seconds_of(const Result& result, const Candidate& candidate);

std::string search_chart(const Result& result);
std::string roofline_chart(const Result& result);
std::string flops_chart(const Result& result);

}  // namespace tensir::tune
