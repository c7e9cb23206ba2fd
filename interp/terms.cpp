#include "interp/terms.h"

#include <fmt/format.h>

#include <unordered_map>

#include "interp/fault.h"
#include "ir/limits.h"
#include "ir/offsets.h"

namespace tensir::interp {

Factor computed_factor(const std::string& letters, const Integers& extents, Reading reading,
                       std::function<Cell(const Integers& indices)> compute) {
  const std::int64_t most = reading == Reading::at_once
                                ? ir::limits::allocation_bytes / static_cast<std::int64_t>(sizeof(Cell))
                                : ir::limits::tensor_bytes;
  Integers strides;
  std::int64_t entries = 1;
  for (const std::int64_t extent : extents) {
    if (extent > most / entries) {
      throw Fault("",
                  fmt::format("the intermediate tensor with the indices {} is too large to interpret: it has "
                              "over {} scalars",
                              letters, most));
    }
    strides.push_back(entries);
    entries *= extent;
  }
  return {letters, extents, strides,
          [extents, reading, compute = std::move(compute),
           known = std::unordered_map<std::int64_t, Cell>()](std::int64_t offset) mutable {
            if (const auto found = known.find(offset); found != known.end()) return found->second;
            const Cell cell = compute(indices_of(offset, extents));
            if (reading == Reading::on_demand) known.emplace(offset, cell);
            return cell;
          }};
}

Terms::Terms(Factor factor, const std::string& kept, const std::string& summed, Reading reading)
    : read_(std::move(factor.at)),
      strides_(strides_along(kept, factor.letters, factor.strides)),
      summed_extents_(extents_along(summed, factor.letters, factor.extents)),
      summed_strides_(strides_along(summed, factor.letters, factor.strides)),
      count_(1) {
  for (const std::int64_t extent : summed_extents_) count_ *= extent;
  if (reading == Reading::on_demand) return;
  const std::string own = letters_where(factor.letters, true, kept);
  const Integers extents = extents_along(own, factor.letters, factor.extents);
  ir::for_each_offset(extents, strides_along(own, factor.letters, factor.strides),
                      [&](std::int64_t, std::int64_t offset) { append_terms_at(offset); });
  strides_ = strides_along(kept, own, ir::packed_memref(ir::ScalarType::f64, extents).strides);
  read_ = nullptr;
}

void Terms::append_terms_at(std::int64_t offset) {
  if (count_ == 1) return cells_.push_back(read_(offset));
  ir::for_each_offset(summed_extents_, summed_strides_,
                      [&](std::int64_t, std::int64_t term) { cells_.push_back(read_(offset + term)); });
}

std::span<const Cell> Terms::of(const Integers& indices) {
  if (count_ == 0) return {};
  const std::int64_t offset = offset_at(indices, strides_);
  if (!read_) return std::span(cells_).subspan(offset * count_, count_);
  if (offset != latest_) {
    latest_ = -1;  // reading may be cut short
    cells_.clear();
    append_terms_at(offset);
    latest_ = offset;
  }
  return cells_;
}

}  // namespace tensir::interp
