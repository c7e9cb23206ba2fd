#include "algebra/inline.h"

#include <fmt/format.h>

#include "algebra/order.h"
#include "ir/limits.h"

namespace tensir::algebra {
namespace {

bool broadcasts(const Operation& operation) {
  return std::ranges::any_of(axes_of(operation.result.access), [&](AxisId axis) {
    return std::ranges::none_of(operation.inputs,
                                [&](const Access& input) { return contains(axes_of(input), axis); });
  });
}

std::string unused_index(const Operation& operation, const std::string& wanted) {
  std::string name = wanted;
  for (int count = 2; std::ranges::find(operation.indices, name, &Index::name) != operation.indices.end();
       ++count)
    name = fmt::format("{}{}", wanted.front(), count);
  return name;
}

}  // namespace

std::vector<int> count_accesses(const Program& program) {
  std::vector<int> counts(program.buffers.size());
  for_each_operation(program, [&](const Operation& operation) {
    for_each_read(program, operation, [&](BufferId read) { ++counts[read]; });
    for_each_result(operation, [&](const Access& result) { ++counts[result.buffer]; });
  });
  for_each_list(program.body, [&](const Statements& statements) {
    for (const Statement& statement : statements) {
      if (const auto* branch = std::get_if<Branch>(&statement.node)) ++counts[branch->condition];
    }
  });
  return counts;
}

Dataflow::Dataflow(const Program& program, const Statements& statements, const std::vector<int>& accesses)
    : readers_(statements.size()) {
  struct Use {
    std::size_t position = 0;
    bool overwrites = false;
    bool reads = false;
  };
  std::map<BufferId, std::vector<Use>> uses;  // by the operations of the list itself
  for (std::size_t position = 0; position < statements.size(); ++position) {
    for_each_operation_of(statements[position], [&](const Operation& operation) {
      for_each_result(operation, [&](const Access& result) { writers_[result.buffer].push_back(position); });
    });
    const auto* operation = std::get_if<Operation>(&statements[position].node);
    if (operation == nullptr) continue;
    for_each_read(program, *operation, [&](BufferId read) { uses[read].push_back({position, false, true}); });
    uses[operation->result.access.buffer].push_back({position, overwrites(program, *operation), false});
    for (const Access& result : operation->more_results) uses[result.buffer].push_back({position});
  }
  for (const auto& [buffer, list] : uses) {
    // In a loop, the first use would see what the last pass left.
    if (program.buffers[buffer].home != Home::temporary || std::ssize(list) != accesses[buffer] ||
        !list[0].overwrites)
      continue;
    for (std::size_t n = 0; n + 1 < list.size(); ++n) {
      if (list[n].overwrites && list[n + 1].reads && (n + 2 == list.size() || list[n + 2].overwrites))
        readers_[list[n].position] = list[n + 1].position;
    }
  }
}

bool Dataflow::is_kept(BufferId buffer, std::size_t from, std::size_t to) const {
  const auto found = writers_.find(buffer);
  if (found == writers_.end()) return true;
  const auto next = std::ranges::lower_bound(found->second, from);
  return next == found->second.end() || *next > to;
}

std::optional<std::string> why_not_join(const Program& program, const Operation& producer,
                                        const Operation& consumer) {
  const auto* inner = std::get_if<Product>(&producer.body);
  const auto* outer = std::get_if<Product>(&consumer.body);
  if (inner == nullptr || outer == nullptr || broadcasts(producer) || broadcasts(consumer))
    return "both must be products or sums, with each index of the result in some input";
  const BufferId id = producer.result.access.buffer;
  const Buffer& temporary = program.buffers[id];
  const auto read = std::ranges::find(consumer.inputs, id, &Access::buffer);
  if (read == consumer.inputs.end() || !is_whole(program, consumer, *read))
    return fmt::format("{} must take the whole of {} as an input", consumer.name, temporary.name);
  if (inner->type != outer->type || temporary.scalar != outer->type)
    return fmt::format("both must compute in the type of {}", temporary.name);
  for (const Access& input : consumer.inputs) {
    if (input.buffer == consumer.result.access.buffer && input.buffer != id)
      return fmt::format("{} reads {}, which it writes", consumer.name, program.buffers[input.buffer].name);
  }
  const std::size_t inputs = producer.inputs.size() + consumer.inputs.size() - 1;
  const std::size_t indices = producer.indices.size() + consumer.indices.size() - temporary.extents.size();
  if (inputs > ir::limits::einsum_inputs || indices > most_indices)
    return fmt::format("a product has at most {} inputs and {} indices", ir::limits::einsum_inputs,
                       most_indices);
  if (inner->scales.size() + outer->scales.size() > std::max<std::size_t>(inputs - 1, 1))
    return "there would be more scales than contractions to take them";
  // With so few inputs there is one order, and no step need name it.
  if (inputs <= 2)
    return why_not_order(program, joined(producer, consumer), inputs == 2 ? Pairs{{0, 1}} : Pairs{});
  return std::nullopt;
}

Operation joined(const Operation& producer, Operation consumer) {
  auto read = std::ranges::find(consumer.inputs, producer.result.access.buffer, &Access::buffer);
  std::vector<AxisId> renamed(producer.indices.size(), none);
  for (std::size_t mode = 0; mode < read->coordinates.size(); ++mode)
    renamed[producer.result.access.coordinates[mode].axes[0].first] = read->coordinates[mode].axes[0].first;
  for (std::size_t axis = 0; axis < renamed.size(); ++axis) {
    if (renamed[axis] != none) continue;
    renamed[axis] = static_cast<AxisId>(consumer.indices.size());
    consumer.indices.push_back(
        {unused_index(consumer, producer.indices[axis].name), producer.indices[axis].extent});
  }
  read = consumer.inputs.erase(read);
  for (Access input : producer.inputs) {
    rename_axes(input, [&](AxisId axis) { return renamed[axis]; });
    read = consumer.inputs.insert(read, std::move(input)) + 1;
  }
  const auto& inner = std::get<Product>(producer.body);
  auto& outer = std::get<Product>(consumer.body);
  outer.scales.insert(outer.scales.begin(), inner.scales.begin(), inner.scales.end());
  outer.limits = {inner.limits.additions + outer.limits.additions,
                  std::max(inner.limits.terms, outer.limits.terms)};
  sort_indices(consumer);
  return consumer;
}

}  // namespace tensir::algebra
