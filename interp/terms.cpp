#include "interp/terms.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "interp/fault.h"
#include "ir/limits.h"
#include "ir/offsets.h"

namespace tensir::interp {

Factor computed_factor(const std::string& letters, const Integers& extents, Reading reading,
                       std::function<Cell(const Integers& indices)> compute) {
  constexpr std::int64_t most = ir::limits::tensor_bytes;
  constexpr std::int64_t most_at_once = 1 << 22;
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
  if (entries > most_at_once) reading = Reading::on_demand;
  return {
      letters,
      extents,
      strides,
      [extents, reading, compute = std::move(compute),
       known = std::unordered_map<std::int64_t, Cell>()](std::int64_t offset) mutable {
        if (const auto found = known.find(offset); found != known.end()) return found->second;
        const Cell cell = compute(indices_of(offset, extents));
        if (std::ssize(known) > ir::limits::allocation_bytes / static_cast<std::int64_t>(2 * sizeof(Cell)))
          throw Fault("", "an intermediate tensor is too large to interpret");
        if (reading == Reading::on_demand) known.emplace(offset, cell);
        return cell;
      },
      std::nullopt,
      reading == Reading::on_demand};
}

Terms::Terms(Factor factor, const std::string& kept, const std::string& summed, Reading reading)
    : read_(std::move(factor.at)),
      strides_(strides_along(kept, factor.letters, factor.strides)),
      summed_extents_(extents_along(summed, factor.letters, factor.extents)),
      summed_strides_(strides_along(summed, factor.letters, factor.strides)),
      count_(1) {
  for (const std::int64_t extent : summed_extents_) count_ *= extent;
  // An operand is the result's memory only entry by entry, so a thin one can be read while that is written.
  if (factor.entries) list_entries(factor, kept, summed);
  if (reading == Reading::on_demand || factor.is_read_on_demand || is_thin_) return;
  const std::string own = letters_where(factor.letters, true, kept);
  const Integers extents = extents_along(own, factor.letters, factor.extents);
  ir::for_each_offset(extents, strides_along(own, factor.letters, factor.strides),
                      [&](std::int64_t, std::int64_t offset) { append_terms_at(offset); });
  strides_ = strides_along(kept, own, ir::packed_memref(ir::ScalarType::f64, extents).strides);
  read_ = nullptr;
}

void Terms::list_entries(const Factor& factor, const std::string& kept, const std::string& summed) {
  is_thin_ = true;
  const Integers numbering = ir::packed_memref(ir::ScalarType::f64, summed_extents_).strides;
  for (const std::int64_t position : factor.entries.value()) {
    const Integers indices = indices_of(position, factor.extents);
    Listed listed;
    bool is_on_diagonal = true;
    for (std::size_t mode = 0; mode < indices.size(); ++mode) {
      const char letter = factor.letters[mode];
      const std::size_t first = factor.letters.find(letter);
      is_on_diagonal = is_on_diagonal && indices[mode] == indices[first];
      if (kept.find(letter) != std::string::npos) {
        listed.entry_offset += indices[mode] * factor.strides[mode];
      } else if (mode == first) {
        listed.term += indices[mode] * numbering[summed.find(letter)];
      }
    }
    if (is_on_diagonal) listed_.push_back(listed);
  }
  std::ranges::sort(listed_, std::less<>{});
}

std::span<const Terms::Listed> Terms::listed(const Integers& indices) const {
  const std::int64_t offset = offset_at(indices, strides_);
  return {std::ranges::lower_bound(listed_, offset, {}, &Listed::entry_offset),
          std::ranges::upper_bound(listed_, offset, {}, &Listed::entry_offset)};
}

Cell Terms::one_of(const Integers& indices, std::int64_t term) {
  if (!is_thin_) return of(indices)[term];
  return read_(offset_at(indices, strides_) + offset_at(indices_of(term, summed_extents_), summed_strides_));
}

const Integers& Terms::unusual(const Integers& indices) {
  const std::int64_t key = offset_at(indices, strides_);
  if (const auto found = unusual_.find(key); found != unusual_.end()) return found->second;
  Integers terms;
  if (is_thin_) {
    for (const Listed& entry : listed(indices)) {
      if (!is_ordinary(one_of(indices, entry.term))) terms.push_back(entry.term);
    }
  } else {
    const std::span<const Cell> cells = of(indices);
    for (std::int64_t term = 0; term < std::ssize(cells); ++term) {
      if (!is_ordinary(cells[term])) terms.push_back(term);
    }
  }
  return unusual_[key] = std::move(terms);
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

EntryTerms TermPair::without_zeros(const Integers& indices) {
  const auto count = static_cast<std::int64_t>(a.count_);
  if (count == 1 || (!a.is_thin_ && !b.is_thin_)) return {a.of(indices), b.of(indices), count};
  Terms& thin = a.is_thin_ ? a : b;
  Terms& other = a.is_thin_ ? b : a;
  kept_of_thin.clear();
  kept_of_other.clear();
  const auto keep = [&](std::int64_t term) {
    kept_of_thin.push_back(thin.one_of(indices, term));
    if (other.count_ > 0) kept_of_other.push_back(other.one_of(indices, term));
  };
  const std::span<const Terms::Listed> listed = thin.listed(indices);
  for (const Terms::Listed& entry : listed) keep(entry.term);
  // Any one of those beside a zero has the effect of all.
  for (const std::int64_t term : other.unusual(indices)) {
    if (std::ranges::binary_search(listed, term, {}, &Terms::Listed::term)) continue;
    keep(term);
    break;
  }
  if (a.is_thin_) return {kept_of_thin, kept_of_other, count};
  return {kept_of_other, kept_of_thin, count};
}

}  // namespace tensir::interp
