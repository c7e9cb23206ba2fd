#include "lower/loops/build_loops.h"

#include "algebra/order.h"
#include "lower/loops/densify.h"
#include "lower/loops/queries.h"

namespace tensir::lower {
namespace {

// Skipping zeros costs time to compile for every entry that is not zero.
bool has_too_many_values(const ir::SparseTensor& data) { return data.non_zero_count() > (1 << 15); }

SumBody body_of(algebra::Operation& operation, const algebra::Product& product) {
  const Scale alpha = product.scales.empty() ? Scale(number_of(product.type, 1)) : product.scales.front();
  return {product.type, operation.result.beta.value(), {{alpha, std::move(operation.inputs)}}};
}

MapBody body_of(const algebra::Operation& operation, const algebra::Formula<algebra::InputId>& formula) {
  MapBody body;
  for (const auto& value : formula.values) {
    auto& source = body.values.emplace_back(MapBody::Value{value.type}).source;
    std::visit(Overloaded{[&](const ir::Number& number) { source = number; },
                          [&](algebra::InputId input) { source = operation.inputs[static_cast<int>(input)]; },
                          [&](const algebra::Formula<algebra::InputId>::Operation& computed) {
                            source = MapBody::Operation{computed.op, computed.operands};
                          }},
               value.source);
  }
  for (const auto& loop : formula.loops)
    body.loops.push_back({loop.first, loop.end, loop.passes, loop.next, loop.until});
  body.more_values = formula.more_values;
  return body;
}

Statements loops_of(Program& program, const algebra::Statements& statements);

Nest loops_of(Program& program, algebra::Operation operation) {
  // The planner breaks ties by the axes' numbers, in favour of the result's first modes.
  std::vector<AxisId> axes(operation.indices.size(), none);
  for (const AxisId own : axes_of(operation.result.access))
    axes[own] = add_axis(program, operation.indices[own].extent);
  std::vector<std::string> names;
  for (const algebra::Index& index : operation.indices) {
    if (AxisId& axis = axes[names.size()]; axis == none) axis = add_axis(program, index.extent);
    names.push_back(index.name);
  }
  const auto in_program = [&](AxisId axis) { return axes[axis]; };
  for_each_result(operation, [&](Access& result) { rename_axes(result, in_program); });
  for (Access& input : operation.inputs) rename_axes(input, in_program);
  auto body = std::visit(
      [&](const auto& scalar) -> decltype(Nest::body) { return body_of(operation, scalar); }, operation.body);
  Nest nest = make_nest(operation.name, operation.result.access, std::move(body), axes, names);
  nest.more_results = std::move(operation.more_results);
  nest.fold = operation.result.fold;
  // Every point of a scatter has an entry of its own to go to.
  if (lookup_in(program, nest.result) != none) nest.tile_order = axes;
  return nest;
}

Repeat loops_of(Program& program, const algebra::Repeat& repeat) {
  return {repeat.counter, repeat.begin, repeat.end, repeat.region, loops_of(program, repeat.body)};
}

Branch loops_of(Program& program, const algebra::Branch& branch) {
  return {branch.condition, branch.then_region, branch.else_region, loops_of(program, branch.then_body),
          loops_of(program, branch.else_body)};
}

Statements loops_of(Program& program, const algebra::Statements& statements) {
  Statements loops;
  for (const algebra::Statement& statement : statements) {
    std::visit([&](const auto& node) { loops.push_back(make_statement(program, loops_of(program, node))); },
               statement.node);
  }
  return loops;
}

}  // namespace

Program build_loops(algebra::Program operations, ItemsRun items) {
  algebra::order_remaining(operations);
  Program program{operations.name, operations.parameters, operations.buffers};
  for (Buffer& buffer : program.buffers)
    buffer.stored_dense = buffer.data && has_too_many_values(*buffer.data);
  program.body = loops_of(program, operations.body);
  add_partial_folds(program, items);
  densify(program);
  return program;
}

}  // namespace tensir::lower
