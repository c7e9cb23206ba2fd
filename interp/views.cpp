// The instructions that make views, and the rules on what a view may be used for.
#include <fmt/format.h>

#include "interp/fault.h"
#include "interp/machine.h"
#include "ir/overloaded.h"

namespace tensir::interp {

void Machine::define(ir::ValueId value, View view) {
  view.type = &std::get<ir::MemrefType>(type_of(value));
  views_[static_cast<std::size_t>(value)] = view;
}

View Machine::view(const ir::Operand& operand) const {
  if (const auto* constant = std::get_if<ir::ConstantId>(&operand.source)) {
    return {.root = View::Root::constant,
            .number = static_cast<std::size_t>(*constant),
            .type = &ir::constant_of(module_, *constant).type};
  }
  const View& found = views_[static_cast<std::size_t>(std::get<ir::ValueId>(operand.source))];
  memory_.require_alive(found);
  return found;
}

View Machine::input(const ir::Operand& operand, const View& result, bool may_be_result) const {
  const View found = view(operand);
  if (!(may_be_result && same_view(found, result)) && share_an_entry(found, result)) {
    const std::string& name = ir::value_of(function_, std::get<ir::ValueId>(operand.source)).name;
    throw Fault("fault.overlap", fmt::format("the result overlaps the input %{}", name));
  }
  require_outside_axis_results(found);
  return found;
}

void Machine::require_outside_axis_results(const View& view) const {
  for (std::size_t depth = view.owner; depth < axis_results_.size(); ++depth) {
    if (share_an_entry(view, axis_results_[depth])) {
      throw Fault("fault.overlap", "an outer value that is read overlaps the result of apply_along_axis");
    }
  }
}

std::int64_t Machine::index(const ir::Operand& operand, std::int64_t lowest, std::int64_t highest,
                            const char* what) {
  const Cell cell = scalar(operand, ir::ScalarType::i64);
  if (!cell.is_exact) {
    require_decided();
    is_undecided_ = true;
  }
  const auto* value = std::get_if<ir::ValueId>(&operand.source);
  const bool is_huge =
      cell.integer < 0 && value != nullptr && ir::scalar_of(type_of(*value)) == ir::ScalarType::u64;
  if (!is_huge && cell.integer >= lowest && cell.integer <= highest) return cell.integer;
  const std::string number =
      is_huge ? std::to_string(static_cast<std::uint64_t>(cell.integer)) : std::to_string(cell.integer);
  throw Fault("fault.index", fmt::format("the {} {} is out of range: it must lie from {} to {}", what, number,
                                         lowest, highest));
}

std::int64_t Machine::start_of_item(std::size_t argument, std::int64_t item) const {
  const auto& group = std::get<ir::GroupType>(type_of(function_.body.parameters[argument]));
  const std::int64_t n = group.parameter;
  if (group.layout == ir::GroupLayout::distance) return item * n;
  if (group.layout == ir::GroupLayout::interleaved) return item / n * n * ir::span(group.item) + item % n;
  return expectation_.after.arguments[argument].item_starts.at(item);
}

void Machine::execute(const ir::GetWorkItem& get) {
  const ir::Value& value = ir::value_of(function_, std::get<ir::ValueId>(get.group.source));
  const auto& group = std::get<ir::GroupType>(value.type);
  View item = view(get.group);
  const ir::ArgumentMemory& memory = expectation_.after.arguments[item.number];
  if (!get.item && item_ >= memory.items) {
    throw Fault("fault.index", fmt::format("%{} has only {} items", value.name, memory.items));
  }
  item.start = start_of_item(item.number, get.item ? index(*get.item, 0, memory.items - 1, "item") : item_);
  item.step = group.layout == ir::GroupLayout::interleaved ? group.parameter : 1;

  const std::int64_t span = ir::span(group.item);
  const std::int64_t size = std::ssize(memory.bytes) / ir::size_of(group.item.scalar);
  if (get.offset && group.layout == ir::GroupLayout::distance) {
    item.start += index(*get.offset, 0, group.parameter - span, "offset");
  } else if (get.offset) {
    item.start += index(*get.offset, -item.start, size - span - item.start, "offset");
  }
  if (span > 0 && (item.start < 0 || item.start + item.step * (span - 1) >= size)) {
    throw Fault("fault.index", fmt::format("the item lies outside the memory of %{}", value.name));
  }
  item.type = &group.item;
  if (!is_speculating_) item.taken = taken_.take(item, item_, place_);
  define(get.result, item);
}

void Machine::execute(const ir::Alloca& alloca) { define(alloca.result, memory_.allocate(alloca.result)); }

void Machine::execute(const ir::LifetimeStop& stop) {
  memory_.release(static_cast<ir::ValueId>(view(stop.temporary).number));
}

void Machine::execute(const ir::Load& load) {
  View entry = view(load.memref);
  const ir::MemrefType& type = *entry.type;
  for (std::size_t mode = 0; mode < load.indices.size(); ++mode) {
    entry.start +=
        entry.step * type.strides[mode] * index(load.indices[mode], 0, type.extents[mode] - 1, "index");
  }
  const ir::MemrefType one_scalar{.scalar = type.scalar};
  entry.type = &one_scalar;
  require_outside_axis_results(entry);
  define(load.result, memory_.read(entry, 0));
}

void Machine::execute(const ir::Subview& subview) {
  View part = view(subview.memref);
  for (std::size_t mode = 0; mode < subview.slices.size(); ++mode) {
    const std::int64_t last = part.type->extents[mode] - 1;
    const std::int64_t first =
        std::visit(Overloaded{[&](const ir::Operand& operand) { return index(operand, 0, last, "index"); },
                              [](const ir::Subview::Range& range) { return range.begin.value_or(0); }},
                   subview.slices[mode]);
    part.start += part.step * part.type->strides[mode] * first;
  }
  define(subview.result, part);
}

// The verifier has checked that the strides of these results keep every entry in place.
void Machine::execute(const ir::Reshape& reshape) { define(reshape.result, view(reshape.memref)); }
void Machine::execute(const ir::Permute& permute) { define(permute.result, view(permute.memref)); }

}  // namespace tensir::interp
