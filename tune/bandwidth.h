// The slopes of the report's roofline.
#pragma once

namespace tensir::tune {

// Bytes for each second, for all the threads together.
struct Bandwidth {
  double memory = 0;
  double working_set = 0;  // from wherever so many bytes fit
};

Bandwidth measure_bandwidth(double working_set_bytes, double budget, int threads);

}  // namespace tensir::tune
