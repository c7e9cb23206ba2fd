// The order in which the entries of a result are sampled.
#pragma once

#include <cstdint>
#include <vector>

#include "interp/random.h"
#include "interp/view.h"

namespace tensir::interp {

// Goes through every index of one mode, and so over both edges of every tile of any size. It takes the
// indices near the ends first, where tiles are partial.
class Sweep {
 public:
  enum class Others : std::uint8_t { last, first, random };  // the indices of the other modes

  Sweep(const View& view, std::size_t mode, Others others) : view_(view), mode_(mode), others_(others) {}

  [[nodiscard]] std::size_t argument() const { return view_.number; }
  [[nodiscard]] bool is_done() const { return done_ == extent(); }
  // A position in the argument's buffer.
  std::int64_t next(Random& random);

 private:
  [[nodiscard]] std::int64_t extent() const;

  View view_;
  std::size_t mode_;
  Others others_;
  std::int64_t done_ = 0;
};

// Three for each mode of each view. The first and the last view lead.
std::vector<Sweep> sweeps_over(std::vector<View> views, Random& random);

}  // namespace tensir::interp
