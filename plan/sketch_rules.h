// The decisions that span a whole function. Each gives its steps, or adds them to a builder.
#pragma once

#include "lower/target.h"
#include "plan/schedule_builder.h"

namespace tensir::plan {

// The factors of a long run of contractions may not fit in L1 together.
enum class LongRuns : std::uint8_t { whole, cut };
// The steps that fuse each run of nests that add into one result.
std::vector<step::Accumulate> accumulations(const ScheduledLoops& loops,
                                            LongRuns long_runs = LongRuns::whole);
// Where a constant has too few zeros to be worth its code.
void store_full_constants_dense(ScheduleBuilder& builder);
// Those with too many values to write out, for which a dense product may be the faster one.
void store_large_constants_dense(ScheduleBuilder& builder);
enum class Lookups : std::uint8_t { all, same_for_all_items };
// Where the constants that a run-time index picks from differ enough in their zeros.
std::vector<step::Specialize> specializations(const ScheduledLoops& loops, Lookups which = Lookups::all);
// Where a factor of another type would be converted again for many products.
void convert_reused_factors(ScheduleBuilder& builder);
// Vectors along an index of a sparse factor compute through its zeros, and each has code of its own.
enum class SparseVectors : bool { anywhere, only_small_and_adjacent };
// Gives each nest the vector loop along which its operands lie best. `items` are those of a call.
void vectorize_along_modes(ScheduleBuilder& builder, std::int64_t items = 1,
                           SparseVectors sparse = SparseVectors::anywhere);
// Ways to accumulate and vectorize in which the loops are chosen for all nests at once.
std::vector<ScheduleBuilder> vectorized_together(const ScheduleBuilder& plain,
                                                 std::optional<LongRuns> accumulating, std::int64_t items);
// Moves producers into the outermost loop of their consumer, wherever that is legal.
void fuse_producers(ScheduleBuilder& builder);

// The one that `copy` takes for the name; null if there is none.
const Access* first_factor(const Program& program, const Nest& nest, const std::string& name);

}  // namespace tensir::plan
