// reduce, gather and scatter_add.
#include <fmt/format.h>

#include "interp/machine.h"
#include "interp/scalar.h"

namespace tensir::interp {
namespace {

// The bound of `add` covers the terms in any order, those of earlier items too.
Cell folded(ir::Fold fold, const Cell& old, const Cell& value, ir::ScalarType type) {
  constexpr std::array ops{ir::ScalarOp::add, ir::ScalarOp::min, ir::ScalarOp::max};
  return evaluate({.op = ops.at(static_cast<std::size_t>(fold)), .type = type}, {old, value, {}}, type);
}

Cell folded_entry(ir::Fold fold, Cell entry, const std::vector<Cell>& values, ir::ScalarType type) {
  for (const Cell& value : values) entry = folded(fold, entry, value, type);
  entry.is_fixed = false;
  return entry;
}

Integers first(const Integers& all, std::size_t count) {
  return {all.begin(), all.begin() + static_cast<std::ptrdiff_t>(count)};
}

Integers after(const Integers& all, std::size_t count) {
  return {all.begin() + static_cast<std::ptrdiff_t>(count), all.end()};
}

}  // namespace

void Machine::execute(const ir::Reduce& reduce) {
  const View result = view(reduce.result);
  const View source = input(reduce.input, result, false);
  will_read(source);
  will_read(result);
  const std::string& letters = reduce.map.inputs[0].letters;
  const std::string others = letters_where(letters, false, reduce.map.result.letters);
  const Integers& strides = source.type->strides;
  const Integers offsets = offsets_of(extents_along(others, letters, source.type->extents),
                                      strides_along(others, letters, strides));
  write_entries(result,
                [this, fold = reduce.fold, result, source, offsets,
                 kept = strides_along(reduce.map.result.letters, letters, strides)](const Integers& indices) {
                  count_terms(std::ssize(offsets), 4);
                  std::vector<Cell> values;
                  values.reserve(offsets.size());
                  for (const std::int64_t offset : offsets)
                    values.push_back(memory_.read(source, offset_at(indices, kept) + offset));
                  return folded_entry(fold, memory_.read(result, offset_at(indices, result.type->strides)),
                                      values, result.type->scalar);
                });
}

std::optional<std::int64_t> Machine::picked(const Cell& index, const View& global) {
  if (!index.is_exact) {
    require_decided();
    is_undecided_ = true;
  }
  const std::int64_t extent = global.type->extents.back();
  if (index.integer >= extent) {
    throw Fault("fault.index",
                fmt::format("the index {} is out of range: it must lie below {}", index.integer, extent));
  }
  return index.integer < 0 ? std::nullopt : std::optional(index.integer);
}

void Machine::execute(const ir::Gather& gather) {
  const View result = view(gather.result);
  const View source = input(gather.source, result, false);
  const View nodes = input(gather.indices, result, false);
  will_read(source);
  will_read(nodes);
  write_entries(result, [this, source, nodes](const Integers& indices) {
    count_terms(1);
    const std::size_t components = source.type->extents.size() - 1;
    const std::optional<std::int64_t> node =
        picked(memory_.read(nodes, offset_at(after(indices, components), nodes.type->strides)), source);
    if (!node) return ir::is_float(source.type->scalar) ? float_cell(0) : integer_cell(0);
    Integers place = first(indices, components);
    place.push_back(*node);
    Cell cell = memory_.read(source, offset_at(place, source.type->strides));
    cell.is_fixed = false;
    return cell;
  });
}

void Machine::execute(const ir::ScatterAdd& scatter) {
  const View result = view(scatter.result);
  const View source = input(scatter.input, result, false);
  const View nodes = input(scatter.indices, result, false);
  will_read(source);
  const std::size_t components = result.type->extents.size() - 1;
  const Integers of_nodes = offsets_of(nodes.type->extents, nodes.type->strides);
  const Integers of_values = offsets_of(nodes.type->extents, after(source.type->strides, components));
  std::map<std::int64_t, Integers> offsets_by_node;
  for (std::size_t n = 0; n < of_nodes.size(); ++n) {
    if (const auto node = picked(memory_.read(nodes, of_nodes[n]), result))
      offsets_by_node[*node].push_back(of_values[n]);
  }

  // Each node's entries are written as a result of their own, so that the others stay untouched.
  const ir::MemrefType& of_node = made_types_.emplace_back(ir::MemrefType{
      result.type->scalar, first(result.type->extents, components), first(result.type->strides, components)});
  for (auto& [node, offsets] : offsets_by_node) {
    View target = result;
    target.start += result.step * result.type->strides.back() * node;
    target.type = &of_node;
    will_read(target);
    write_entries(target, [this, target, source, offsets = std::move(offsets)](const Integers& indices) {
      count_terms(std::ssize(offsets), 4);
      std::vector<Cell> values;
      values.reserve(offsets.size());
      for (const std::int64_t offset : offsets)
        values.push_back(memory_.read(source, offset_at(indices, source.type->strides) + offset));
      return folded_entry(ir::Fold::add, memory_.read(target, offset_at(indices, target.type->strides)),
                          values, target.type->scalar);
    });
  }
  if (history_ == nullptr) made_types_.pop_back();
}

}  // namespace tensir::interp
