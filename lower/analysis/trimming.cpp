#include "lower/analysis/trimming.h"

#include "lower/loops/queries.h"

namespace tensir::lower {
namespace {

// Fused axes are one range only if all but the slowest are whole.
void keep_fused(const Program& program, const std::vector<AxisId>& chain, IndexBox& box) {
  for (std::size_t i = 0; i + 1 < chain.size(); ++i) box[chain[i]] = {0, program.extents[chain[i]]};
}

// A partial vector costs a library more than a whole one.
Interval in_whole_vectors(Interval rows, std::int64_t extent, int lanes) {
  const std::int64_t size = std::min(round_up(rows.size(), lanes), extent);
  const std::int64_t begin = std::min(rows.begin, extent - size);
  return {begin, begin + size};
}

}  // namespace

std::optional<IndexBox> bounding_box(const Program& program, const Mask& mask,
                                     const std::vector<AxisId>& axes) {
  if (mask.is_empty()) return std::nullopt;
  IndexBox box;
  std::vector<std::int64_t> point(program.extents.size());
  for (const AxisId axis : axes) {
    const Mask shadow = mask.onto({axis});
    const auto holds_at = [&](std::int64_t index) {
      point[axis] = index;
      return shadow.at(point);
    };
    Interval& range = box[axis] = {0, program.extents[axis]};
    while (!holds_at(range.begin)) ++range.begin;
    while (!holds_at(range.end - 1)) --range.end;
  }
  return box;
}

Mask mask_of(const Program& program, const IndexBox& box, const std::vector<AxisId>& axes) {
  Mask mask;
  for (const AxisId axis : axes) {
    const Interval range = box.at(axis);
    if (range.size() == program.extents[axis]) continue;
    std::vector<std::uint8_t> bits(program.extents[axis]);
    std::fill_n(bits.begin() + range.begin, range.size(), 1);
    mask = mask & Mask({axis}, {program.extents[axis]}, std::move(bits));
  }
  return mask;
}

std::optional<IndexBox> called_box(const Program& program, const Nest& nest, const NestZeros& zeros) {
  const auto& sum = std::get<SumBody>(nest.body);
  std::vector<AxisId> axes = axes_of(sum.terms[0].inputs[0]);
  for (const AxisId axis : axes_of(sum.terms[0].inputs[1])) axes.push_back(axis);
  std::optional<IndexBox> box = bounding_box(program, live_products(zeros, 0), axes);
  // Beta must reach every entry that is read later.
  if (!zeros.old.is_empty() && !is_literal(sum.beta, 1)) {
    if (!box) {
      box.emplace();
      for (const AxisId axis : axes) (*box)[axis] = {0, 1};
    }
    const std::optional<IndexBox> demanded = bounding_box(program, zeros.demand, axes_of(nest.result));
    if (!demanded) return std::nullopt;
    for (const auto& range : *demanded) (*box)[range.first] = range.second;
  }
  if (!box) return std::nullopt;
  const LibraryCall& call = *nest.call;
  for (const auto* chain : {&call.rows, &call.columns, &call.depth}) keep_fused(program, *chain, *box);
  if (call.rows.size() == 1) {
    Interval& rows = (*box)[call.rows[0]];
    rows = in_whole_vectors(rows, program.extents[call.rows[0]], call.lanes);
  }
  return box;
}

std::vector<std::pair<const Access*, Mask>> library_reads(const Program& program, const Nest& nest,
                                                          const NestZeros& zeros) {
  std::vector<std::pair<const Access*, Mask>> reads;
  if (!zeros.old.is_empty()) reads.emplace_back(&nest.result, zeros.demand);
  const std::optional<IndexBox> box = called_box(program, nest, zeros);
  if (!box) return reads;
  const auto read = [&](const Access& access) {
    const bool is_tracked = entry_count(program.buffers[access.buffer]) <= most_tracked_entries;
    reads.emplace_back(&access, is_tracked ? mask_of(program, *box, axes_of(access)) : Mask(true));
  };
  if (!zeros.old.is_empty()) read(nest.result);
  for_each_input(nest, read);
  return reads;
}

}  // namespace tensir::lower
