// Figures as people read them.
#pragma once

#include <string>

namespace tensir::tune {

// Three significant digits and no exponent: 0.0123, 12.3, 1230.
std::string rounded(double value);
// "850 ns", "1.23 µs"
std::string duration_text(double seconds);
// "1.23 GFLOP/s" for 1.23e9 and "FLOP/s"
std::string quantity_text(double value, const char* unit);
// "1 item", "65,536 items"
std::string counted(double count, const char* noun);

}  // namespace tensir::tune
