// The back ends cuda, hip and sycl: device code behind a C interface that takes a stream. docs/gpus.md
// describes it.
#pragma once

#include "backends/backend.h"
#include "lower/device/device_form.h"

namespace tensir::backends {

std::vector<Backend> stream_backends();

// The back end, whose kernels take a mask for their items. Throws an ir::Error unless it is one of these.
Backend with_mask(const Backend& backend);

// For program_backend.h: the package that builds for the device, and a kernel's source.
std::string stream_package(const std::string& backend, const lower::Device& device);
std::string stream_variants(const std::string& backend, const std::string& symbol,
                            std::vector<lower::DeviceKernel> kernels);

}  // namespace tensir::backends
