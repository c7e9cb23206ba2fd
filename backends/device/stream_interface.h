// The C interface of a kernel that is launched on a stream.
#pragma once

#include "backends/device/device_source.h"
#include "lower/device/devices.h"

namespace tensir::backends {

struct StreamDialect : Dialect {
  std::string_view stream;   // what the caller passes
  std::string_view command;  // that compiles a source, with {} for the architecture
};

struct StreamInterface {
  const lower::DeviceKernel& kernel;
  const StreamDialect& dialect;
  Addressing addressing;
  std::string identity;     // of the function, as in backends/symbols.h
  bool is_checked = false;  // the last parameter is the status of ir::checked()
};

std::string stream_header(const StreamInterface& interface);
std::string stream_source(const StreamInterface& interface, const lower::Device& device);
// The source without its opening comment and its marks for the linker.
std::string stream_definitions(const StreamInterface& interface);

}  // namespace tensir::backends
