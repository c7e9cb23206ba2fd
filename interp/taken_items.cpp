#include "interp/taken_items.h"

#include <fmt/format.h>

#include <algorithm>

#include "ir/limits.h"
#include "ir/offsets.h"

namespace tensir::interp {

TakenItems::TakenItems(const ir::Function& function, const Options& options)
    : function_(function), address_of_(options.address_of), may_overlap_(ir::written_arguments(function)) {
  for (std::size_t n = 0; n < may_overlap_.size(); ++n) {
    const auto* group = std::get_if<ir::GroupType>(&ir::argument_of(function, n).type);
    const bool has_pointers = group != nullptr && group->layout == ir::GroupLayout::pointers;
    may_overlap_[n] = address_of_ || (may_overlap_[n] && has_pointers);
  }
  if (address_of_) return;
  address_of_ = [](std::size_t argument, std::int64_t byte) {
    return argument * ir::limits::allocation_bytes + byte;
  };
}

std::size_t TakenItems::take(const View& view, std::optional<std::int64_t> work_item, ir::Span place) {
  if (!may_overlap_[view.number]) return View::not_taken;
  if (!taken_.empty() && taken_.back().work_item != work_item) current_.clear();
  const auto [found, is_new] = current_.try_emplace({view.number, view.start}, taken_.size());
  if (is_new) taken_.push_back({view, work_item, place});
  return found->second;
}

void TakenItems::note_write(const View& view) {
  if (view.taken != View::not_taken) taken_[view.taken].is_written = true;
}

std::vector<TakenItems::Stretch> TakenItems::stretches_of(const Taken& item) const {
  const View& view = item.view;
  const std::int64_t size = ir::size_of(view.type->scalar);
  std::vector<Stretch> stretches;
  const auto add = [&](std::int64_t /*entry*/, std::int64_t offset) {
    const std::uint64_t address = address_of_(view.number, (view.start + view.step * offset) * size);
    if (stretches.empty() || stretches.back().end != address) stretches.push_back({address, address, &item});
    stretches.back().end += size;
  };
  if (view.type->pattern || ir::span(*view.type) == ir::entry_count(*view.type)) {
    for (std::int64_t offset = 0, span = ir::span(*view.type); offset < span; ++offset) add(offset, offset);
  } else {
    ir::for_each_offset(view.type->extents, view.type->strides, add);
  }
  return stretches;
}

std::string TakenItems::name_of(const Taken& item) const {
  const std::string argument = "%" + ir::argument_of(function_, item.view.number).name;
  return item.work_item ? fmt::format("item {} of {}", *item.work_item, argument) : argument;
}

std::optional<TakenItems::Overlap> TakenItems::overlap_of(const Taken& written, const Taken& other) const {
  const bool is_same_argument = written.view.number == other.view.number;
  if (is_same_argument && written.work_item == other.work_item) return std::nullopt;
  const std::string second = is_same_argument || !other.work_item
                                 ? name_of(other)
                                 : fmt::format("what work item {} takes from %{}", *other.work_item,
                                               ir::argument_of(function_, other.view.number).name);
  return Overlap{fmt::format("{} is written, and overlaps {}", name_of(written), second), written.place};
}

std::optional<TakenItems::Overlap> TakenItems::find_overlap() const {
  std::vector<Stretch> all_written;
  for (const Taken& item : taken_) {
    if (item.is_written) std::ranges::copy(stretches_of(item), std::back_inserter(all_written));
  }
  std::ranges::stable_sort(all_written, {}, &Stretch::begin);
  std::vector<Stretch> written;  // disjoint
  for (const Stretch& stretch : all_written) {
    if (written.empty() || written.back().end <= stretch.begin) {
      written.push_back(stretch);
      continue;
    }
    if (auto overlap = overlap_of(*stretch.item, *written.back().item)) return overlap;
    written.back().end = std::max(written.back().end, stretch.end);
  }
  for (const Taken& item : taken_) {
    if (item.is_written) continue;
    for (const Stretch& read : stretches_of(item)) {
      for (auto met = std::ranges::upper_bound(written, read.begin, {}, &Stretch::end);
           met != written.end() && met->begin < read.end; ++met) {
        if (auto overlap = overlap_of(*met->item, item)) return overlap;
      }
    }
  }
  return std::nullopt;
}

}  // namespace tensir::interp
