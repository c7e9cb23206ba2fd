// The decisions that span a whole function. Each adds its steps to a draft.
#pragma once

#include "lower/target.h"
#include "plan/schedule_builder.h"

namespace tensir::plan {

// Fuses each run of nests that add into one result.
void accumulate_sums(ScheduleBuilder& draft);
// Likewise, but cuts long runs of contractions, whose factors may not fit in the first cache together.
void accumulate_short_sums(ScheduleBuilder& draft);
// Where a constant has too few zeros to be worth its code.
void store_full_constants_dense(ScheduleBuilder& draft);
enum class Lookups : std::uint8_t { all, same_for_all_items };
// Where the constants that a run-time index picks from differ enough in their zeros.
void specialize_lookups(ScheduleBuilder& draft, Lookups which = Lookups::all);
// Where a factor of another type would be converted again for many products.
void convert_reused_factors(ScheduleBuilder& draft);
// Gives each nest the vector loop along which its operands lie best. `items` are those of a call.
void vectorize_along_modes(ScheduleBuilder& draft, std::int64_t items = 1);
// Moves producers into the outermost loop of their consumer, wherever that is legal.
void fuse_producers(ScheduleBuilder& draft);

}  // namespace tensir::plan
