#include "lower/library/operand_copies.h"

#include "algebra/mask.h"
#include "lower/loops/queries.h"

namespace tensir::lower {
namespace {

void append_mode(Buffer& buffer, std::int64_t extent, std::int64_t alignment) {
  buffer.strides.push_back(
      buffer.extents.empty() ? 1 : round_up(buffer.strides.back() * buffer.extents.back(), alignment));
  buffer.extents.push_back(extent);
}

// The buffer, and its coordinates: a mode for each axis.
std::pair<Buffer, Access> arranged(const Program& program, const Access& operand,
                                   const MatrixLayout& layout) {
  std::vector<AxisId> axes = layout.rows;
  axes.insert(axes.end(), layout.columns.begin(), layout.columns.end());
  for (const AxisId axis : axes_of(operand)) {
    if (!contains(axes, axis)) axes.push_back(axis);
  }
  Buffer buffer{"", layout.scalar};
  Access access;
  for (const AxisId axis : axes) {
    append_mode(buffer, program.extents[axis],
                buffer.extents.size() == layout.rows.size() ? layout.lanes : 1);
    access.coordinates.push_back(along(axis));
  }
  return {buffer, access};
}

BufferId add_named(Program& program, Buffer buffer, const std::string& name) {
  buffer.name = name;
  while (std::ranges::find(program.buffers, buffer.name, &Buffer::name) != program.buffers.end())
    buffer.name += "'";
  return add_buffer(program, std::move(buffer));
}

bool is_laid_out_like(const Buffer& one, const Buffer& other) {
  return one.scalar == other.scalar && one.extents == other.extents && one.strides == other.strides;
}

}  // namespace

Access add_temporary_like(Program& program, const Access& operand, const MatrixLayout& layout,
                          const std::string& name, int region) {
  auto [buffer, access] = arranged(program, operand, layout);
  buffer.varies = true;
  buffer.region = region;
  access.buffer = add_named(program, std::move(buffer), name);
  return access;
}

Access add_constant_like(Program& program, const Access& operand, const MatrixLayout& layout, double factor,
                         const std::string& name) {
  auto [buffer, access] = arranged(program, operand, layout);
  const Buffer& source = program.buffers[operand.buffer];
  const std::vector<AxisId> axes = axes_of(access);
  // Where each entry comes from. A mode that is picked at run time stays whole.
  std::vector<std::int64_t> moves(axes.size());
  std::int64_t origin = 0;
  std::int64_t stride = 1;
  for (std::size_t mode = 0; mode < source.extents.size(); stride *= source.extents[mode++]) {
    const Coordinate& coordinate = operand.coordinates[mode];
    if (!coordinate.scalars.empty()) {
      append_mode(buffer, source.extents[mode], 1);
      access.coordinates.push_back(coordinate);
      moves.push_back(stride);
      continue;
    }
    origin += coordinate.offset * stride;
    for (const auto& term : coordinate.axes)
      moves[std::ranges::find(axes, term.first) - axes.begin()] += term.second * stride;
  }
  ir::Tensor data = ir::zero_tensor(layout.scalar, buffer.extents);
  algebra::for_each_point(
      buffer.extents, moves, origin, [&, &values = *source.data](std::size_t n, std::int64_t from) {
        const auto position = static_cast<std::int64_t>(n);
        // Rounded to the type computed in, and then scaled.
        ir::set_entry(data, position, values.at(from));
        if (factor != 1) ir::set_entry(data, position, factor * std::get<double>(ir::entry(data, position)));
      });
  buffer.home = Home::constant;
  buffer.data = std::make_shared<const ir::SparseTensor>(data);
  buffer.stored_dense = source.stored_dense;
  const auto known = std::ranges::find_if(program.buffers, [&, &wanted = buffer](const Buffer& other) {
    return other.data && is_laid_out_like(other, wanted) && *other.data == *wanted.data;
  });
  access.buffer = known != program.buffers.end() ? static_cast<BufferId>(known - program.buffers.begin())
                                                 : add_named(program, std::move(buffer), name);
  return access;
}

std::optional<Access> earlier_copy(const Program& program, const std::vector<const Statement*>& statements,
                                   const Access& operand, const MatrixLayout& layout) {
  const Buffer& source = program.buffers[operand.buffer];
  if (source.home != Home::argument || program.parameters[source.argument].written) return std::nullopt;
  auto [wanted, access] = arranged(program, operand, layout);
  const std::vector<AxisId> axes = axes_of(access);
  for (const Statement* statement : statements) {
    const auto* nest = std::get_if<Nest>(&statement->node);
    const auto* sum = nest != nullptr ? std::get_if<SumBody>(&nest->body) : nullptr;
    if (sum == nullptr || sum->terms.size() != 1 || sum->terms[0].inputs.size() != 1) continue;
    // Only a copy that a step made is named after its source, and no other nest writes to such a one.
    const Buffer& held = program.buffers[nest->result.buffer];
    if (held.name != nest->name || !held.name.ends_with("/" + source.name)) continue;
    const std::vector<AxisId> own = axes_of(nest->result);
    if (!is_laid_out_like(held, wanted) || !is_literal(sum->terms[0].alpha, 1) || own.size() != axes.size())
      continue;
    Nest renamed = *nest;
    for (std::size_t i = 0; i < own.size(); ++i) replace_axis(renamed, own[i], axes[i]);
    const auto same_extent = [&](AxisId one, AxisId other) {
      return program.extents[one] == program.extents[other];
    };
    if (std::get<SumBody>(renamed.body).terms[0].inputs[0] == operand &&
        renamed.result.coordinates == access.coordinates && std::ranges::equal(own, axes, same_extent)) {
      return renamed.result;
    }
  }
  return std::nullopt;
}

void fix_strides(Buffer& buffer, int lanes) {
  if (buffer.home != Home::temporary || !buffer.strides.empty()) return;
  // Padding would keep the first modes of a tensor from being fused.
  const int alignment = buffer.extents.size() == 2 && buffer.extents[0] > lanes / 2 ? lanes : 1;
  for (const std::int64_t extent : std::exchange(buffer.extents, {})) append_mode(buffer, extent, alignment);
}

}  // namespace tensir::lower
