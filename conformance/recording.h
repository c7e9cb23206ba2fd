// Trials as a Kokkos program reads them, so that it can judge its results on a machine without tensir.
#pragma once

#include "interp/trials.h"
#include "runtime/device/record.h"

namespace tensir::conformance {

void record_trial(runtime::Record& record, const std::string& kernel, const ir::Function& function,
                  const interp::Trial& trial);

}  // namespace tensir::conformance
