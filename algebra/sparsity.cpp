#include "algebra/sparsity.h"

namespace tensir::algebra {
namespace {

constexpr std::int64_t most_known_entries = std::int64_t{1} << 20;

// The entries that a static access goes through.
struct Walk {
  Walk(const Buffer& buffer, const Operation& operation, const Access& access)
      : axes(axes_of(access)), strides(axes.size()) {
    for (const AxisId axis : axes) extents.push_back(operation.indices[axis].extent);
    std::int64_t stride = 1;
    for (std::size_t mode = 0; mode < buffer.extents.size(); stride *= buffer.extents[mode++]) {
      origin += access.coordinates[mode].offset * stride;
      for (const auto& term : access.coordinates[mode].axes)
        strides[std::ranges::find(axes, term.first) - axes.begin()] += term.second * stride;
    }
  }

  std::vector<AxisId> axes;
  std::vector<std::int64_t> strides;
  std::vector<std::int64_t> extents;
  std::int64_t origin = 0;
};

}  // namespace

Sparsity::Sparsity(const Program& program) : program_(program) {
  for (const Buffer& buffer : program.buffers) {
    const std::int64_t entries = entry_count(buffer);
    const bool is_temporary = buffer.home == Home::temporary;
    const bool is_tracked =
        is_temporary ? !buffer.extents.empty() && entries <= most_tracked_entries
                     : (buffer.data || buffer.pattern) && !buffer.shifted && entries <= most_known_entries;
    Bits& bits = non_zeros_.emplace_back(is_tracked ? entries : 0);
    if (is_tracked && buffer.data) {
      buffer.data->for_each_entry(
          [&](std::int64_t position, ir::Number value) { bits[position] = is_literal(value, 0) ? 0 : 1; });
    } else if (is_tracked && buffer.pattern) {
      for (const ir::Pattern::Entry& entry : buffer.pattern->entries)
        bits[entry.row + entry.column * buffer.pattern->rows] = 1;
    }
    demand_.push_back(bits);
    shared_.push_back(has_items(program) &&
                      (is_temporary ? entries <= most_tracked_entries : !buffer.varies));
  }
  std::vector<const Operation*> operations;
  for_each_operation(program, [&](const Operation& operation) { operations.push_back(&operation); });
  for (const Operation* operation : operations) carry_forward(*operation);
  std::for_each(operations.rbegin(), operations.rend(),
                [&](const Operation* operation) { carry_backward(*operation); });
}

void Sparsity::carry_forward(const Operation& operation) {
  bool is_shared = operation.region == 0;
  for_each_read(program_, operation, [&](BufferId read) { is_shared = is_shared && shared_[read]; });
  for_each_result(operation, [&](const Access& result) {
    if (!is_shared) shared_[result.buffer] = false;
    if (program_.buffers[result.buffer].home != Home::temporary) return;
    Conjunction masks;
    if (std::holds_alternative<Product>(operation.body)) {
      for (const Access& input : operation.inputs) masks.push_back(non_zeros(operation, input));
    }
    scatter(operation, result, masks, non_zeros_[result.buffer]);
  });
}

void Sparsity::carry_backward(const Operation& operation) {
  Conjunction masks{demand(operation)};
  if (std::holds_alternative<Product>(operation.body)) {
    for (const Access& input : operation.inputs) masks.push_back(non_zeros(operation, input));
  }
  for (const Access& input : operation.inputs) {
    if (program_.buffers[input.buffer].home == Home::temporary)
      scatter(operation, input, masks, demand_[input.buffer]);
  }
}

Mask Sparsity::gather(const Operation& operation, const Access& access, const Bits& bits) const {
  if (bits.empty() || !is_static(access)) return Mask(true);
  const Walk walk(program_.buffers[access.buffer], operation, access);
  Bits gathered;
  for_each_point(walk.extents, walk.strides, walk.origin,
                 [&](std::size_t, std::int64_t entry) { gathered.push_back(bits[entry]); });
  return {walk.axes, walk.extents, std::move(gathered)};
}

void Sparsity::scatter(const Operation& operation, const Access& access, const Conjunction& masks,
                       Bits& bits) {
  if (!is_static(access)) bits.clear();
  if (bits.empty()) return;
  const Walk walk(program_.buffers[access.buffer], operation, access);
  Mask all;
  for (const Mask& mask : counter_.onto(masks, walk.axes)) all = all & mask;
  const Bits spread = all.spread(walk.axes, walk.extents);
  for_each_point(walk.extents, walk.strides, walk.origin,
                 [&](std::size_t n, std::int64_t entry) { bits[entry] |= spread[n]; });
  if (!contains(bits, 0)) bits.clear();
}

Mask Sparsity::non_zeros(const Operation& operation, const Access& input) const {
  return gather(operation, input, non_zeros_[input.buffer]);
}

Mask Sparsity::demand(const Operation& operation) const {
  if (!operation.more_results.empty()) return Mask(true);
  return gather(operation, operation.result.access, demand_[operation.result.access.buffer]);
}

double Sparsity::density(const Access& input) const {
  const Buffer& buffer = program_.buffers[input.buffer];
  if (!non_zeros_[input.buffer].empty() || (!buffer.data && !buffer.pattern)) return 1;
  const std::int64_t count =
      buffer.data ? buffer.data->non_zero_count() : std::ssize(buffer.pattern->entries);
  return static_cast<double>(count) / static_cast<double>(entry_count(buffer));
}

}  // namespace tensir::algebra
