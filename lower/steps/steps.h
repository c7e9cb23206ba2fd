// The steps of a schedule. docs/schedules.md shows a before and an after for each.
#pragma once

#include <stdexcept>

#include "lower/loops/loops.h"
#include "lower/schedule.h"

namespace tensir::lower {

// A step that is misspelt or would not be legal, as opposed to a failure of the compiler.
class Refusal : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// After a Refusal the program may be half rewritten; try a step on a copy to go on without it.
void apply_step(Program& program, const Step& step, int vector_bytes);
bool try_step(Program& program, const Step& step, int vector_bytes);

class Request;
void accumulate(Request& request);
void cluster(Request& request);
void collapse(Request& request);
void copy(Request& request);
void fuse(Request& request);
void hoist(Request& request);
void interchange(Request& request);
void library(Request& request);
void lookahead(Request& request);
void pack(Request& request);
void parallel(Request& request);
void prefetch(Request& request);
void registers(Request& request);
void reorder(Request& request);
void roll(Request& request);
void share(Request& request);
void specialize(Request& request);
void split(Request& request);
void store(Request& request);
void structural(Request& request);
void tile(Request& request);
void unroll(Request& request);
void vectorize(Request& request);
void vectorize_items(Request& request);

}  // namespace tensir::lower
