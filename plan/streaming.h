// Nests without a sum, which touch each entry once: copies, transposes, `pack`, `unpack` and `apply`.
#pragma once

#include "plan/strides.h"
#include "plan/tiling.h"

namespace tensir::plan {

// Of dense operands, with a result that is too large for L1.
bool is_large_stream(const Program& program, const Nest& nest);
// From one layout of the caller's to another, of any size.
bool is_transposing_copy(const Program& program, const Nest& nest);
// The axis of the result along which the operands take the fewest moves.
AxisId stream_vector_axis(const Program& program, const Nest& nest, int vector_bytes);

// A register tile in which an operand that lies across the vectors is transposed, if there is such an
// operand.
std::optional<Tiling> transposing_tile(const Program& program, const Nest& nest);

// One way through a large nest. The loops follow one operand in several streams, so as to take runs of the
// others.
struct Streaming {
  std::int64_t most_streams = 0;
  double bytes_ahead = 0;      // that are prefetched
  bool follows_other = false;  // than the operand that looks better
};

std::vector<Step> streaming_steps(const Program& program, const Nest& nest, const Streaming& streaming);
double streaming_cycles(const Program& program, const Nest& nest);

}  // namespace tensir::plan
