#include "algebra/stack.h"

#include <fmt/format.h>

#include <array>
#include <map>

namespace tensir::algebra {
namespace {

const Operation& operation_at(const Statements& list, std::size_t position) {
  return std::get<Operation>(list[position].node);
}

// With no extent for the rows either.
Operation without_matrix(Operation operation, const MatrixProduct& form) {
  const AxisId row = operation.result.access.coordinates[form.result_mode].axes[0].first;
  operation.indices[row].extent = 0;
  operation.inputs.erase(operation.inputs.begin() + static_cast<std::ptrdiff_t>(form.matrix));
  return operation;
}

BufferId stacked_matrix(Program& program, const Statements& list, const std::vector<std::size_t>& positions,
                        std::int64_t rows) {
  std::string name;
  std::vector<std::int64_t> places;
  std::vector<ir::Number> values;
  std::int64_t first_row = 0;
  std::int64_t columns = 0;
  ir::ScalarType scalar{};
  for (const std::size_t position : positions) {
    const Operation& operation = operation_at(list, position);
    const MatrixProduct form = as_matrix_product(program, operation).value();
    const Buffer& matrix = program.buffers[operation.inputs[form.matrix].buffer];
    name +=
        fmt::format("{}{}{}", name.empty() ? "@" : "+", matrix.name.substr(1), form.row_mode == 0 ? "" : "'");
    matrix.data->for_each_entry([&](std::int64_t place, ir::Number value) {
      const std::array indices{place % matrix.extents[0], place / matrix.extents[0]};
      places.push_back(first_row + indices[form.row_mode] + rows * indices[1 - form.row_mode]);
      values.push_back(value);
    });
    first_row += matrix.extents[form.row_mode];
    columns = matrix.extents[1 - form.row_mode];
    scalar = matrix.scalar;
  }
  const auto same = std::ranges::find(program.buffers, name, &Buffer::name);
  if (same != program.buffers.end()) return static_cast<BufferId>(same - program.buffers.begin());
  ir::Tensor entries = ir::zero_tensor(scalar, {std::ssize(values)});
  for (std::int64_t n = 0; n < std::ssize(values); ++n) ir::set_entry(entries, n, values[n]);
  Buffer stacked{name, scalar, Home::constant, {rows, columns}};
  stacked.data = std::make_shared<const ir::SparseTensor>(stacked.extents, places, entries);
  return add_buffer(program, std::move(stacked));
}

}  // namespace

std::optional<MatrixProduct> as_matrix_product(const Program& program, const Operation& operation) {
  const Access& result = operation.result.access;
  if (!std::holds_alternative<Product>(operation.body) || operation.inputs.size() != 2 ||
      program.buffers[result.buffer].home != Home::temporary || !overwrites(program, operation))
    return std::nullopt;
  for (std::size_t input = 0; input < 2; ++input) {
    const Access& matrix = operation.inputs[input];
    const std::vector<AxisId> axes = axes_of(matrix);
    const std::vector<AxisId> of_operand = axes_of(operation.inputs[1 - input]);
    if (!program.buffers[matrix.buffer].data || matrix.coordinates.size() != 2 || axes.size() != 2 ||
        !is_whole(program, operation, matrix))
      continue;
    const std::vector<AxisId> kept = axes_of(result);
    const std::size_t row_mode = contains(kept, axes[0]) ? 0 : 1;
    const AxisId row = axes[row_mode];
    const AxisId column = axes[1 - row_mode];
    if (contains(kept, row) && !contains(of_operand, row) && !contains(kept, column) &&
        contains(of_operand, column) && operation.indices.size() == kept.size() + 1)
      return MatrixProduct{input, row_mode,
                           static_cast<std::size_t>(std::ranges::find(kept, row) - kept.begin())};
  }
  return std::nullopt;
}

bool are_alike(const Program& program, const Operation& a, const Operation& b) {
  const MatrixProduct form_of_a = as_matrix_product(program, a).value();
  const MatrixProduct form_of_b = as_matrix_product(program, b).value();
  const Operation first = without_matrix(a, form_of_a);
  const Operation second = without_matrix(b, form_of_b);
  const auto kind_of = [&](const Operation& operation, const MatrixProduct& form) {
    const Buffer& result = program.buffers[operation.result.access.buffer];
    const auto& product = std::get<Product>(operation.body);
    return std::tuple(form.result_mode, result.scalar, result.region, product.type, product.scales,
                      program.buffers[operation.inputs[form.matrix].buffer].scalar);
  };
  return kind_of(a, form_of_a) == kind_of(b, form_of_b) && first.inputs == second.inputs &&
         std::ranges::equal(first.indices, second.indices, {}, &Index::extent, &Index::extent);
}

std::optional<std::string> why_not_stack(const Program& program, const Statements& list,
                                         const std::vector<std::size_t>& positions) {
  const Operation& first = operation_at(list, positions.front());
  std::map<BufferId, std::size_t> writers;  // of each result
  std::int64_t entries = 0;
  for (const std::size_t position : positions) {
    const Operation& operation = operation_at(list, position);
    if (!as_matrix_product(program, operation))
      return fmt::format("{} does not fill a temporary with a constant matrix times an operand",
                         operation.name);
    if (!are_alike(program, first, operation))
      return fmt::format("{} and {} differ in more than their matrices", first.name, operation.name);
    writers.emplace(operation.result.access.buffer, position);
    entries += entry_count(program.buffers[operation.result.access.buffer]);
  }
  if (entries > most_tracked_entries)
    return fmt::format("the results have over {} entries", most_tracked_entries);
  std::size_t writes = 0;
  for_each_operation(program, [&](const Operation& operation) {
    for_each_result(operation, [&](const Access& result) { writes += writers.count(result.buffer); });
  });
  if (writes != writers.size()) return "each result must be a temporary that nothing else writes";

  const BufferId operand = first.inputs[1 - as_matrix_product(program, first)->matrix].buffer;
  std::optional<BufferId> in_the_way;
  for (std::size_t position = positions.front(); position <= positions.back(); ++position) {
    for_each_operation_of(list[position], [&](const Operation& operation) {
      for_each_result(operation, [&](const Access& result) {
        if (result.buffer == operand) in_the_way = operand;
      });
      for_each_read(program, operation, [&](BufferId read) {
        if (writers.contains(read) && position <= writers.at(read)) in_the_way = read;
      });
    });
  }
  if (in_the_way)
    return fmt::format("the uses of {} between them must stay in their order",
                       program.buffers[*in_the_way].name);
  return std::nullopt;
}

void stack(Program& program, Statements& list, const std::vector<std::size_t>& positions) {
  auto& first = std::get<Operation>(list[positions.front()].node);
  const MatrixProduct form = as_matrix_product(program, first).value();
  const BufferId result = first.result.access.buffer;
  std::map<BufferId, std::int64_t> first_rows;
  std::int64_t rows = 0;
  for (const std::size_t position : positions) {
    const BufferId part = operation_at(list, position).result.access.buffer;
    first_rows[part] = rows;
    rows += program.buffers[part].extents[form.result_mode];
  }
  Access& matrix = first.inputs[form.matrix];
  matrix.buffer = stacked_matrix(program, list, positions, rows);
  std::swap(matrix.coordinates[0], matrix.coordinates[form.row_mode]);
  first.indices[matrix.coordinates[0].axes[0].first].extent = rows;
  program.buffers[result].extents[form.result_mode] = rows;
  for (std::size_t n = positions.size(); n-- > 1;)
    list.erase(list.begin() + static_cast<std::ptrdiff_t>(positions[n]));
  for_each_operation(program, [&](Operation& operation) {
    for (Access& input : operation.inputs) {
      const auto part = first_rows.find(input.buffer);
      if (part == first_rows.end()) continue;
      input.buffer = result;
      input.coordinates[form.result_mode].offset += part->second;
    }
  });
}

}  // namespace tensir::algebra
