#include "lower/device/expand_phases.h"
#include "lower/vector_walk.h"

namespace tensir::lower {
namespace {

void outline_largest(const DeviceKernel& kernel, Launch& launch) {
  // nvcc 12 inlines a functor of about 10,000. A larger one it calls, with a copy of it on the stack.
  constexpr std::int64_t most_inline_ops = 6000;
  std::vector<std::pair<std::int64_t, Tasks*>> sets;
  std::int64_t total = 0;
  for_each_device_op(launch.body, [&](DeviceOp& op) {
    if (auto* tasks = std::get_if<Tasks>(&op.node))
      total += sets.emplace_back(op_count(tasks->body), tasks).first;
  });
  std::ranges::stable_sort(sets, std::greater<>(), [](const auto& set) { return set.first; });
  for (const auto& [ops, tasks] : sets) {
    if (total <= most_inline_ops) break;
    total -= ops;
    const std::set<Var> captures = captures_of(kernel, *tasks);
    tasks->captures.emplace(captures.begin(), captures.end());
  }
}

}  // namespace

std::set<Var> captures_of(const DeviceKernel& kernel, const Tasks& tasks) {
  std::set<Var> used;
  for_each_op(tasks.body, [&](const Op& op) {
    for_each_use(op, [&](Var variable) { used.insert(variable); });
    if (const auto* item = std::get_if<ItemPointer>(&op.node)) used.insert(given::argument(item->argument));
  });
  for_each_op(tasks.body, [&](const Op& op) {
    if (const Var* result = defined_by(op)) used.erase(*result);
  });
  used.erase(used.begin(), used.lower_bound(given::argument(0)));
  for (const Tasks::Dimension& dimension : tasks.dimensions) used.erase(dimension.index);
  for (const DeviceArray& array : kernel.arrays) {
    if (used.erase(array.pointer) > 0 && array.space == DeviceArray::Space::workspace)
      used.insert(given::workspace);
  }
  return used;
}

void outline_tasks(DeviceKernel& kernel) {
  for_each_device_op(kernel.body, [&](DeviceOp& op) {
    if (auto* launch = std::get_if<Launch>(&op.node)) outline_largest(kernel, *launch);
  });
}

}  // namespace tensir::lower
