// A run's result, for people.
#pragma once

#include <string>
#include <vector>

#include "tune/tuner.h"

namespace tensir::tune {

// One HTML page that loads nothing and runs no script. `program` is the path of the .tir file.
std::string report_html(const Result& result, const std::string& program);

// "31 candidates (2 rejected) in 29.8 s"
std::string search_summary(const Result& result);

// What a user must know although the run succeeded.
std::vector<std::string> warnings(const Result& result);

}  // namespace tensir::tune
