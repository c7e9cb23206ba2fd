// The constraints of temporaries, items, loads and views.
#include <fmt/format.h>

#include <algorithm>

#include "ir/function_verifier.h"
#include "ir/limits.h"

namespace tensir::ir {
namespace {

// The strides under which `extents` walk the same entries in the same order, if there are any.
std::optional<std::vector<std::int64_t>> reshaped_strides(const MemrefType& from,
                                                          const std::vector<std::int64_t>& extents) {
  // Modes that follow each other without a gap make one run, and a new mode must lie within a run.
  struct Run {
    std::int64_t stride;
    std::int64_t length;
  };
  std::vector<Run> runs;
  for (std::size_t mode = 0; mode < from.extents.size(); ++mode) {
    if (from.extents[mode] == 1) continue;
    if (!runs.empty() && from.strides[mode] == runs.back().stride * runs.back().length) {
      runs.back().length *= from.extents[mode];
    } else {
      runs.push_back({from.strides[mode], from.extents[mode]});
    }
  }
  std::vector<std::int64_t> strides;
  auto run = runs.begin();
  for (const std::int64_t extent : extents) {
    strides.push_back(extent == 1 ? 1 : run->stride);
    if (extent == 1) continue;
    if (run->length % extent != 0) return std::nullopt;
    *run = {run->stride * extent, run->length / extent};
    if (run->length == 1) ++run;
  }
  return strides;
}

}  // namespace

const MemrefType& FunctionVerifier::stated_memref(const StatedType& stated, const char* rule) const {
  const auto* type = std::get_if<MemrefType>(&stated.type);
  if (type == nullptr)
    fail(stated.span, "this instruction makes a memref, not " + to_string(stated.type), rule);
  if (type->pattern) fail(stated.span, "neither a temporary nor a view can be sparse", "type.12");
  if (type->is_open) fail(stated.span, "only an argument can have the extent '?'", "type.13");
  return *type;
}

void FunctionVerifier::define_view(ValueId id, StatedType& stated, const MemrefType& type, const Place& place,
                                   const char* rule) {
  if (inference_.is_open(id)) {
    define(id, type, place);
    stated.type = type_of(id);
    return;
  }
  if (stated_memref(stated, rule) != type) {
    fail(stated.span,
         fmt::format("this view is {}, but is stated as {}", to_string(type), to_string(stated.type)), rule);
  }
  define(id, type, place);
}

void FunctionVerifier::check(const Alloca& op) {
  const MemrefType& type = stated_memref(op.type, "alloca.1");
  define(op.result, type, {Origin::temporary, op.result, 0, axis_results_.size()});
  temporary_bytes_ += span(type) * size_of(type.scalar);
  if (temporary_bytes_ > limits::temporary_bytes) {
    fail(op.type.span, fmt::format("the temporaries of @{} are past the limit of 2^36 bytes", function_.name),
         "limit.6");
  }
}

void FunctionVerifier::check(const LifetimeStop& op) {
  const auto* id = std::get_if<ValueId>(&op.temporary.source);
  const bool is_memref = id != nullptr && std::holds_alternative<MemrefType>(type_of(*id));
  const Place place = is_memref ? view(op.temporary, Also::sparse).place : Place{};
  if (!is_memref || place.origin != Origin::temporary || place.root != *id) {
    fail(op.temporary.span, name(op.temporary) + " is not the result of an alloca", "lifetime_stop.1");
  }
  if (place.axis_depth != axis_results_.size()) {
    fail(op.temporary.span,
         "the region of apply_along_axis cannot stop the outer temporary " + name(op.temporary),
         "apply_along_axis.3");
  }
}

void FunctionVerifier::check(const GetWorkItem& op) {
  const auto* id = std::get_if<ValueId>(&op.group.source);
  if (id == nullptr || !std::holds_alternative<GroupType>(type_of(*id))) {
    fail(op.group.span, fmt::format("get_work_item needs a group, which {} is not", name(op.group)),
         "type.9");
  }
  const auto& group = std::get<GroupType>(type_of_value(op.group, *id));
  Place place{op.item ? Origin::other_item : Origin::current_item, *id};
  if (op.item && op.offset) fail({}, "get_work_item takes an offset or 'at', not both", "syntax.5");
  if (op.item) {
    if (integer(*op.item, "an item number").value_or(0) < 0) {
      fail(op.item->span, "items count from 0, so there is no item " + name(*op.item), "get_work_item.4");
    }
    other_items_.push_back(&op);
  }
  if (op.offset) {
    if (group.layout == GroupLayout::interleaved) {
      fail(op.offset->span, "an item of an interleaved group takes no offset", "get_work_item.2");
    }
    place.offset = integer(*op.offset, "an offset");
    const std::int64_t offset = place.offset.value_or(0);
    const std::int64_t room = group.parameter - span(group.item);
    if (group.layout == GroupLayout::distance && (offset < 0 || offset > room)) {
      fail(op.offset->span,
           fmt::format("the offset {} leaves the item's memory; it must be from 0 to {}", offset, room),
           "get_work_item.1");
    }
    const std::int64_t farthest = limits::tensor_bytes / size_of(group.item.scalar);
    if (offset < -farthest || offset > farthest)
      fail(op.offset->span, "this offset is past the limit of 2^40 bytes", "limit.4");
  }
  define(op.result, group.item, place);
}

void FunctionVerifier::check_index_count(const View& memref, std::size_t count) const {
  if (count == memref.type.extents.size()) return;
  fail(memref.operand.span,
       fmt::format("{} has {}, but the brackets hold {}", name(memref.operand),
                   counted(memref.type.extents.size(), "mode", "modes"), count),
       "index.2");
}

std::optional<std::int64_t> FunctionVerifier::index(const Operand& operand, const View& memref,
                                                    std::size_t mode) const {
  const std::optional<std::int64_t> value = integer(operand, "an index");
  const std::int64_t extent = memref.type.extents[mode];
  if (memref.type.is_open && mode + 1 == memref.type.extents.size()) {
    const std::int64_t most = limits::tensor_bytes / size_of(memref.type.scalar) / memref.type.strides[mode];
    if (value && *value < 0) fail(operand.span, fmt::format("the index {} is negative", *value), "index.3");
    if (value > most) fail(operand.span, "this index is past the limit of 2^40 bytes", "limit.4");
    return value;
  }
  if (value && (*value < 0 || *value >= extent)) {
    fail(operand.span,
         fmt::format("the index {} is out of range: mode {} of {} has extent {}", *value, mode,
                     name(memref.operand), extent),
         "index.3");
  }
  return value;
}

void FunctionVerifier::check(const Load& op) {
  const View memref = read(op.memref, Also::open);
  check_index_count(memref, op.indices.size());
  for (std::size_t mode = 0; mode < op.indices.size(); ++mode)
    std::ignore = index(op.indices[mode], memref, mode);
  define(op.result, memref.type.scalar);
}

void FunctionVerifier::check(Subview& op) {
  const View whole = view(op.memref, Also::nothing);
  check_index_count(whole, op.slices.size());
  MemrefType type{whole.type.scalar};
  Place place = whole.place;
  for (std::size_t mode = 0; mode < op.slices.size(); ++mode) {
    const std::int64_t extent = whole.type.extents[mode];
    const std::int64_t stride = whole.type.strides[mode];
    std::optional<std::int64_t> first;
    if (const auto* range = std::get_if<Subview::Range>(&op.slices[mode])) {
      const std::int64_t begin = range->begin.value_or(0);
      const std::int64_t end = range->end.value_or(extent);
      if (begin < 0 || end > extent) {
        fail(range->span,
             fmt::format("the range {}:{} leaves mode {} of {}, whose extent is {}", begin, end, mode,
                         name(op.memref), extent),
             "subview.1");
      }
      if (begin >= end) fail(range->span, fmt::format("the range {}:{} is empty", begin, end), "subview.1");
      type.extents.push_back(end - begin);
      type.strides.push_back(stride);
      first = begin;
    } else {
      first = index(std::get<Operand>(op.slices[mode]), whole, mode);
    }
    place.offset = place.offset && first ? std::optional(*place.offset + *first * stride) : std::nullopt;
  }
  define_view(op.result, op.type, type, place, "subview.2");
}

void FunctionVerifier::check(Reshape& op) {
  const View from = view(op.memref, Also::nothing);
  MemrefType type = stated_memref(op.type, "reshape.1");
  if (type.scalar != from.type.scalar || entry_count(type) != entry_count(from.type)) {
    fail(op.type.span,
         fmt::format("{} has {} entries of {}, but this type has {} of {}", name(op.memref),
                     entry_count(from.type), name_of(from.type.scalar), entry_count(type),
                     name_of(type.scalar)),
         "reshape.1");
  }
  std::optional<std::vector<std::int64_t>> strides = reshaped_strides(from.type, type.extents);
  if (!strides) {
    fail(op.memref.span,
         fmt::format("no strides let {} be seen as {}; copy it with axpby first", to_string(from.type),
                     shape_text(type.extents)),
         "reshape.2");
  }
  type.strides = std::move(*strides);
  define_view(op.result, op.type, type, from.place, "reshape.3");
}

void FunctionVerifier::check(Permute& op) {
  const View from = view(op.memref, Also::nothing);
  if (op.map.inputs.size() != 1) fail({}, "the map of permute has one index list before 'to'", "map.1");
  const Indices& before = op.map.inputs[0];
  const Indices& after = op.map.result;
  for (const char letter : before.letters) {
    if (std::ranges::count(before.letters, letter) == 1) continue;
    fail(before.span, fmt::format("the index {} repeats, but permute takes no diagonal", letter),
         "permute.1");
  }
  if (!std::ranges::is_permutation(before.letters, after.letters)) {
    fail(after.span, fmt::format("'{}' is not a reordering of '{}'", after.letters, before.letters),
         "permute.1");
  }
  MemrefType type{from.type.scalar};
  for (const char letter : after.letters) {
    const std::size_t mode = before.letters.find(letter);
    if (mode >= from.type.extents.size()) break;  // check_map reports it
    type.extents.push_back(from.type.extents[mode]);
    type.strides.push_back(from.type.strides[mode]);
  }
  check_map(op.map, {from}, {op.memref, type, from.place}, Marks::none);
  define_view(op.result, op.type, type, from.place, "permute.2");
}

}  // namespace tensir::ir
