// The device form as functors, and the function that launches them. A dialect supplies what runtimes differ
// in.
#pragma once

#include <string>
#include <string_view>

#include "lower/device/device_form.h"

namespace tensir::backends {

// Both texts may stand in one file many times.
struct Dialect {
  // Includes the runtime's header. Defines TENSIR_FUNCTION and TENSIR_LONG_FUNCTION, which mark device code,
  // TENSIR_LITERAL(value) and TENSIR_MATH(name, suffix).
  std::string opening;
  // Follows prelude.inc. Defines Queue, on_host, Team, Atomics and launch_teams().
  std::string_view definitions;
  std::string_view in_namespace;
};

// What a call may say besides the function's arguments.
struct Addressing {
  bool has_offsets = false;  // one after each `pointers` group, in scalars, for all its pointers
  bool has_mask = false;     // before the range: null, or an integer for each item, which is skipped for 0
};

// C++17. Any number of texts whose names differ can be joined into one file. With N for kernel.name, the
// namespace Tensir_N_device gets:
//
//   size_t workspace_bytes(int64_t count, int64_t most_teams = ...);
//   int launch(const Queue& queue, void* workspace, size_t bytes, ...);
//
// The bytes grow with the count, up to a bound, and are 0 if kernel.workspace_bytes is; so many are the least
// that will do. launch() neither waits nor allocates, and returns -1 for a workspace that will not do, or the
// runtime's status. The workspace is in use until the launches end.
std::string device_source(const lower::DeviceKernel& kernel, const Dialect& dialect,
                          Addressing addressing = {});

// The last parameters of launch(), by position.
struct LaunchParameter {
  std::string type;
  std::string name;
  std::string meaning;  // the user's name for it, or nothing
};
std::vector<LaunchParameter> launch_parameters(const lower::DeviceKernel& kernel, Addressing addressing);

}  // namespace tensir::backends
