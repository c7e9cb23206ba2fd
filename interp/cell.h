// One scalar of the interpreter: its value, and how far another implementation's may lie from it.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>

#include "ir/tensor.h"

namespace tensir::interp {

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr int grain_of_zero = 1 << 14;  // above that of any number

// A float is seen as a sum of terms, each a product of inputs. An integer or a truth value uses only
// `integer`, and `error` once a step function was too close to call.
struct Cell {
  double value = 0;
  double magnitude = 0;  // the sum of the terms' absolute values; infinite with a value that is not finite
  // Infinite where nothing is known. It grows even while the value is exact, since an implementation may
  // regroup exact terms with later ones that are not.
  double error = 0;
  std::int64_t integer = 0;
  float additions = 0;                 // the unit roundoffs of all additions in the outermost sum
  float longest = 0;                   // the same for the longest single contraction in the chain
  std::int16_t grain = grain_of_zero;  // while exact, every term is a multiple of 2^grain
  bool is_exact : 1 = true;            // no permitted evaluation rounds
  bool is_copy : 1 = false;            // not computed, so a zero has its sign
  bool is_fixed : 1 = false;           // follows from the program's text alone
  bool or_nan : 1 = false;
  bool or_infinite : 1 = false;  // only beside a value that is not finite
  bool overflowed : 1 = false;   // infinite if stored now, but finite in more precision
  bool is_written : 1 = true;
};

inline double bound(const Cell& x) { return x.is_exact ? 0 : x.error; }
inline bool is_ordinary(const Cell& x) { return x.magnitude + x.error < infinity && !x.or_nan; }
inline bool is_unknown(const Cell& x) { return x.error == infinity || x.overflowed; }
inline bool is_plain_zero(const Cell& x) { return x.magnitude == 0 && x.is_exact && !x.or_nan; }
inline bool is_structural_zero(const Cell& x) { return x.is_fixed && x.value == 0; }

// An input: exact, and a copy.
Cell cell_of(ir::Number number);
ir::Number number_of(const Cell& cell, ir::ScalarType type);
// The start of a new chain: a computed float within `error`.
Cell float_cell(double value, double error = 0);
Cell integer_cell(std::int64_t value, double error = 0);
Cell unknown_cell(double value);
Cell structural_zero();

std::int64_t wrapped(std::uint64_t bits, ir::ScalarType type);

struct FloatFormat {
  int digits = 0;
  int lowest_grain = 0;  // the exponent of `smallest`
  double unit = 0;       // the unit roundoff, plus the interpreter's own
  double smallest = 0;   // subnormal number
  double largest = 0;
};
const FloatFormat& format_of(ir::ScalarType type);

// The relative error after roundings whose unit roundoffs add up to `units`.
double growth(double units);

// Rounds to the type, and allows for so many roundings of each term on the way.
Cell rounded(Cell x, ir::ScalarType type, double roundings = 1);
Cell converted(const Cell& x, ir::ScalarType from, ir::ScalarType to);

// `chosen`, with a bound that also covers `other`.
Cell either(const Cell& chosen, const Cell& other, ir::ScalarType type);

}  // namespace tensir::interp
