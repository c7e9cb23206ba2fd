#include "interp/node_data.h"

#include <algorithm>

#include "ir/limits.h"

namespace tensir::interp {
namespace {

const ir::MemrefType& tensor_of(const ir::Value& argument) {
  const auto* group = std::get_if<ir::GroupType>(&argument.type);
  return group != nullptr ? group->item : std::get<ir::MemrefType>(argument.type);
}

std::int64_t new_nodes_of_item(const ir::Value& argument) {
  return (ir::entry_count(tensor_of(argument)) + 1) / 2;
}

// A larger number that an index is computed from is likelier a bound or a mask than the index itself.
constexpr std::int64_t most_computed_index = 1 << 16;

std::int64_t largest_index_in(const ir::Tensor& tensor, std::int64_t most) {
  std::int64_t largest = 0;
  for (std::int64_t position = 0; position < ir::entry_count(tensor); ++position) {
    const double value =
        std::visit([](auto x) { return static_cast<double>(x); }, ir::entry(tensor, position));
    if (value > 0 && value <= static_cast<double>(most))
      largest = std::max(largest, static_cast<std::int64_t>(value));
  }
  return largest;
}

}  // namespace

NodeData::NodeData(const ir::Function& function, const Usage& usage, const Given& given,
                   std::int64_t call_items, std::int64_t few_nodes)
    : few_nodes_(few_nodes > 0 ? few_nodes : INT64_MAX) {
  open_extent_ = std::min(usage.largest_open_literal, most_computed_index) + 1;
  for (std::size_t n = 0; n < usage.arguments.size(); ++n) {
    const ir::Value& argument = argument_of(function, n);
    const ArgumentUsage& used = usage.arguments[n];
    const auto* memref = std::get_if<ir::MemrefType>(&argument.type);
    const auto found = given.find(argument.name);
    if (found == given.end()) {
      if (!used.node_limit || !used.picks_from_open) continue;
      const std::int64_t items = memref != nullptr ? 1 : call_items;
      open_extent_ = std::max(open_extent_, (items + 1) * new_nodes_of_item(argument));
      continue;
    }
    const std::int64_t most = used.node_limit ? ir::limits::extent : most_computed_index;
    if (used.picks_from_open && !ir::is_float(ir::scalar_of(argument.type)))
      open_extent_ = std::max(open_extent_, largest_index_in(found->second, most) + 1);
    if (memref != nullptr && memref->is_open && !found->second.extents.empty())
      shortest_open_ = std::min(shortest_open_, found->second.extents.back());
  }
}

ir::ArgumentMemory NodeData::indices(const ir::Value& argument, const ArgumentUsage& usage,
                                     std::int64_t items, Random& random) const {
  constexpr double left_out = 0.08;
  const ir::MemrefType& type = tensor_of(argument);
  const std::int64_t lowest = INT64_MIN >> (64 - 8 * ir::size_of(type.scalar));
  const std::int64_t nodes =
      std::min({usage.node_limit.value(), ~lowest, few_nodes_,
                usage.picks_from_open ? std::min(open_extent_, shortest_open_) : INT64_MAX});
  std::vector<std::int64_t> extents = type.extents;
  if (std::holds_alternative<ir::GroupType>(argument.type)) extents.push_back(items);
  ir::Tensor tensor = ir::zero_tensor(type.scalar, extents);
  const std::int64_t step = new_nodes_of_item(argument);
  for (std::int64_t position = 0; position < ir::entry_count(tensor); ++position) {
    const std::int64_t node = position / ir::entry_count(type) * step + random.between(0, 2 * step - 1);
    const bool is_absent = nodes == 0 || random.chance(left_out);
    ir::set_entry(
        tensor, position,
        is_absent ? random.pick<std::int64_t>({-1, -1, ~node % ~lowest - 1, lowest}) : node % nodes);
  }
  return ir::to_memory(argument, tensor);
}

}  // namespace tensir::interp
