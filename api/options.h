// What a tir_options holds.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "tensir/tensir.h"
#include "tune/settings.h"

struct tir_options {
  tensir::tune::Settings settings;
  std::string schedule;  // its text; empty for the default
  bool is_checked = false;
  std::vector<std::string> libraries;
  std::map<std::string, std::vector<double>> data;
};
