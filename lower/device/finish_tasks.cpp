#include "lower/device/expand_phases.h"
#include "lower/passes/passes.h"
#include "lower/vector/renumber.h"
#include "lower/vector/vector_walk.h"

namespace tensir::lower {
namespace {

void drop_unused(Block& block, std::set<Var>& needed) {
  Block kept;
  for (auto op = block.rbegin(); op != block.rend(); ++op) {
    const auto* sum = std::get_if<Accumulate>(&op->node);
    // What a loop carries is needed by its next trip, which this walk never sees.
    bool stays = std::holds_alternative<Store>(op->node) || std::holds_alternative<Fold>(op->node) ||
                 (sum != nullptr && sum->replaces);
    for_each_block(*op, [&](Block& inner) {
      drop_unused(inner, needed);
      stays = stays || !inner.empty();
    });
    const Var* result = sum != nullptr ? &sum->sum : defined_by(*op);
    if (!stays && (result == nullptr || !needed.contains(*result))) continue;
    for_each_use(*op, [&](Var used) { needed.insert(used); });
    kept.push_back(std::move(*op));
  }
  std::ranges::reverse(kept);
  block = std::move(kept);
}

// Single values stay literals, which a GPU takes from its instruction stream.
Load from_pool(const Constant& table, std::vector<ir::Number>& pool) {
  const std::int64_t size = ir::size_of(table.type.scalar);
  Address address{given::pool(table.type.scalar),
                  {(std::ssize(pool) + table.position.offset) * size, table.position.terms}};
  for (auto& term : address.bytes.terms) term.second *= size;
  pool.insert(pool.end(), table.values->begin(), table.values->end());
  return {table.result, table.type, std::move(address), {}, true};
}

void reach_own_slot(Tasks& tasks, const std::map<Var, std::int64_t>& slot_strides) {
  for_each_op(tasks.body, [&](Op& op) {
    std::visit(
        [&](auto& node) {
          if constexpr (requires { node.address; }) {
            const auto stride = slot_strides.find(node.address.pointer);
            if (stride != slot_strides.end())
              node.address.bytes.terms.emplace_back(tasks.slot, stride->second);
          }
        },
        op.node);
  });
}

void mark_stable_loads(Block& body, const std::vector<Parameter>& parameters) {
  std::set<Var> read_only_items;
  const auto is_read_only = [&](Var pointer) {
    if (pointer < given::argument(0)) return pointer >= given::pool({});
    const auto position = static_cast<std::size_t>((pointer - given::argument(0)) / 2);
    return position < parameters.size() ? !parameters[position].written : read_only_items.contains(pointer);
  };
  for_each_op(body, [&](Op& op) {
    const auto* item = std::get_if<ItemPointer>(&op.node);
    if (item != nullptr && !parameters[item->argument].written) read_only_items.insert(item->result);
    if (auto* load = std::get_if<Load>(&op.node)) load->stable = is_read_only(load->address.pointer);
  });
}

}  // namespace

void finish_tasks(DeviceKernel& kernel, const std::set<Var>& values, Var first_free) {
  std::map<Var, std::int64_t> slot_strides;
  for (const DeviceArray& array : kernel.arrays) {
    if (array.slot_stride != 0) slot_strides[array.pointer] = array.slot_stride;
  }
  for_each_device_op(kernel.body, [&](DeviceOp& device_op) {
    auto* tasks = std::get_if<Tasks>(&device_op.node);
    if (tasks == nullptr) return;
    for_each_op(tasks->body, [&](Op& op) {
      if (const auto* load = std::get_if<Load>(&op.node);
          load != nullptr && values.contains(load->address.pointer)) {
        op.node = Compute{load->result, load->type, ir::ScalarOp::cast, {load->address.pointer, none, none}};
      } else if (const auto* table = std::get_if<Constant>(&op.node);
                 table != nullptr && table->values->size() > 1) {
        op.node = from_pool(*table, kernel.pools[table->type.scalar]);
      }
    });
    reach_own_slot(*tasks, slot_strides);
    // First, so that no copy of a loop's body redefines what a later one reads.
    renumber(tasks->body, first_free);
    unroll_loops(tasks->body);
    renumber(tasks->body, first_free);
    std::set<Var> needed;
    drop_unused(tasks->body, needed);
    start_with_products(tasks->body);
    mark_stable_loads(tasks->body, kernel.parameters);
  });
}

}  // namespace tensir::lower
