// Facts about this machine and this process.
#pragma once

#include <cstdint>
#include <string>

namespace tensir::runtime {

std::string cpu_name();
// All that -march=native depends on: the model and the feature flags.
std::string cpu_features();
std::int64_t physical_memory_bytes();
// Empty if it is not set.
std::string environment_variable(const char* name);

std::string host_name();

}  // namespace tensir::runtime
