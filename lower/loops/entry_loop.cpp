#include "lower/loops/entry_loop.h"

#include "lower/loops/queries.h"

namespace tensir::lower {
namespace {

// Over the same entries of the result as `like`, on axes of its own.
Statement statement_over_result(Program& program, const Nest& like, const std::string& suffix, Access result,
                                SumBody body) {
  Nest nest{like.name + suffix, std::move(result), std::move(body), like.loops, like.tile_order};
  std::erase_if(nest.loops, [&](const Loop& loop) { return !contains(like.tile_order, loop.axis); });
  for (const AxisId axis : like.tile_order)
    replace_axis(nest, axis, add_axis(program, program.extents[axis]));
  return make_statement(program, std::move(nest));
}

Access temporary_for_result(Program& program, const Nest& nest, ir::ScalarType type) {
  Buffer buffer{nest.name + "/sum", type};
  buffer.varies = true;
  Access access{static_cast<BufferId>(program.buffers.size()), {}};
  for (const AxisId axis : axes_of(nest.result)) {
    buffer.extents.push_back(program.extents[axis]);
    access.coordinates.push_back(along(axis));
  }
  add_buffer(program, std::move(buffer));
  return access;
}

void put_scalar_for(Access& access, AxisId axis, BufferId scalar) {
  for (Coordinate& coordinate : access.coordinates) {
    for (const auto& term : coordinate.axes) {
      if (term.first == axis) coordinate.scalars.emplace_back(scalar, term.second);
    }
    std::erase_if(coordinate.axes, [&](const auto& term) { return term.first == axis; });
  }
}

}  // namespace

Entries entries_of(const ir::Pattern& pattern, const Access& access) {
  Entries entries{axes_of(access), {}, {}};
  entries.indices.resize(entries.axes.size());
  const bool diagonal = entries.axes.size() == 1;
  for (std::int64_t position = 0; position < std::ssize(pattern.entries); ++position) {
    const ir::Pattern::Entry& entry = pattern.entries[position];
    if (diagonal && entry.row != entry.column) continue;
    entries.indices[0].push_back(entry.row);
    if (!diagonal) entries.indices[1].push_back(entry.column);
    entries.positions.push_back(position);
  }
  return entries;
}

std::optional<Entries> entries_of(const Program& program, const Access& constant, std::int64_t most) {
  const Buffer& buffer = program.buffers[constant.buffer];
  Entries entries{axes_of(constant), {}, {}};
  // How far each axis moves in the constant's data, and in the order of the points.
  struct Move {
    std::int64_t stride = 0;
    std::int64_t extent = 1;
    std::int64_t points = 1;
  };
  std::vector<Move> moves;
  std::int64_t points = 1;
  for (const AxisId axis : entries.axes) {
    moves.push_back({0, program.extents[axis], points});
    points *= program.extents[axis];
  }
  std::int64_t origin = 0;
  std::int64_t stride = 1;
  for (std::size_t mode = 0; mode < buffer.extents.size(); stride *= buffer.extents[mode++]) {
    origin += constant.coordinates[mode].offset * stride;
    for (const auto& term : constant.coordinates[mode].axes)
      moves[std::ranges::find(entries.axes, term.first) - entries.axes.begin()].stride +=
          term.second * stride;
  }
  // Each stride exceeds all that the smaller ones reach.
  std::erase_if(moves, [](const Move& move) { return move.extent == 1; });
  std::ranges::sort(moves, std::greater{}, &Move::stride);
  std::vector<std::pair<std::int64_t, std::int64_t>> found;  // point and position
  buffer.data->for_each_entry([&](std::int64_t position, ir::Number /*value*/) {
    std::int64_t rest = position - origin;
    std::int64_t point = 0;
    if (rest < 0 || std::ssize(found) > most) return;
    for (const Move& move : moves) {
      if (rest / move.stride >= move.extent) return;
      point += rest / move.stride * move.points;
      rest %= move.stride;
    }
    if (rest == 0) found.emplace_back(point, position);
  });
  if (std::ssize(found) > most) return std::nullopt;
  std::ranges::sort(found);
  entries.indices.resize(entries.axes.size());
  for (auto [point, position] : found) {
    entries.positions.push_back(position);
    for (std::size_t i = 0; i < entries.axes.size(); point /= program.extents[entries.axes[i++]])
      entries.indices[i].push_back(point % program.extents[entries.axes[i]]);
  }
  return entries;
}

EntryLoop::EntryLoop(Program& program, const std::string& name, std::vector<Entries> of_terms)
    : program_(program),
      of_terms_(std::move(of_terms)),
      repeat_{add_buffer(program, {name + ".entry", ir::ScalarType::i64}), 0,
              std::ssize(of_terms_[0].positions), none},
      indices_(of_terms_.size()) {
  if (repeat_.end == 0) return;
  int looked_up = 0;
  for (std::size_t term = 0; term < of_terms_.size(); ++term) {
    for (std::size_t i = 0; i < of_terms_[term].axes.size(); ++i) {
      const std::vector<std::int64_t>& values = of_terms_[term].indices[i];
      indices_[term].push_back(term > 0 && values == of_terms_[0].indices[i]
                                   ? indices_[0][i]
                                   : look_up(name + ".index" + std::to_string(looked_up++), values));
    }
  }
}

Access EntryLoop::table(const std::string& name, const ir::Tensor& data) {
  Buffer buffer{name, data.scalar, Home::constant, {std::max<std::int64_t>(repeat_.end, 1)}};
  buffer.data = std::make_shared<const ir::SparseTensor>(data);
  buffer.stored_dense = true;
  return {add_buffer(program_, std::move(buffer)), {{0, {}, {{repeat_.counter, 1}}}}};
}

BufferId EntryLoop::look_up(const std::string& name, const std::vector<std::int64_t>& values) {
  constexpr ir::ScalarType type = ir::ScalarType::i32;
  ir::Tensor data = ir::zero_tensor(type, {repeat_.end});
  for (std::int64_t i = 0; i < repeat_.end; ++i) ir::set_entry(data, i, values[i]);
  const MapBody load{{{type, table(name + ".table", data)}}};
  const BufferId scalar = add_buffer(program_, {name, type});
  repeat_.body.push_back(make_statement(program_, Nest{name, {scalar, {}}, load}));
  return scalar;
}

Coordinate EntryLoop::position(std::size_t term) {
  const std::vector<std::int64_t>& positions = of_terms_[term].positions;
  const bool skips =
      repeat_.end > 0 && (positions.back() != repeat_.end - 1 || !std::ranges::is_sorted(positions));
  const std::string name = program_.buffers[repeat_.counter].name + ".position";
  return {0, {}, {{skips ? look_up(name, positions) : repeat_.counter, 1}}};
}

Access EntryLoop::value_in(BufferId constant, std::size_t term) {
  const Buffer buffer = program_.buffers[constant];
  ir::Tensor data = ir::zero_tensor(buffer.scalar, {std::max<std::int64_t>(repeat_.end, 1)});
  for (std::int64_t i = 0; i < repeat_.end; ++i)
    ir::set_entry(data, i, buffer.data->at(of_terms_[term].positions[i]));
  return table(buffer.name + ".table", data);
}

Statements EntryLoop::around(Nest nest) {
  if (repeat_.end == 0) return {};
  for (std::size_t i = 0; i < of_terms_[0].axes.size(); ++i) {
    const AxisId axis = of_terms_[0].axes[i];
    for (std::size_t term = 1; term < of_terms_.size(); ++term) {
      for (Access& input : std::get<SumBody>(nest.body).terms[term].inputs)
        put_scalar_for(input, axis, indices_[term][i]);
    }
    for_each_access(nest, [&](Access& access) { put_scalar_for(access, axis, indices_[0][i]); });
    std::erase_if(nest.loops, [&](const Loop& loop) { return loop.axis == axis; });
    std::erase(nest.tile_order, axis);
  }
  repeat_.body.push_back(make_statement(program_, std::move(nest)));
  return {make_statement(program_, std::move(repeat_))};
}

SumFrame::SumFrame(Program& program, Nest& nest, bool visits_all) {
  auto& sum = std::get<SumBody>(nest.body);
  const bool adds_once = nest.loops.size() == nest.tile_order.size();
  const bool overwrites = adds_once && is_literal(sum.beta, 0);
  // Partial sums must not be rounded to a narrower result, nor take the place of what is yet to be read.
  bool needs_temporary =
      !overwrites && ir::size_of(program.buffers[nest.result.buffer].scalar) < ir::size_of(sum.type);
  for_each_input(nest, [&](const Access& input) { needs_temporary |= input.buffer == nest.result.buffer; });
  if (needs_temporary) {
    const Access temporary = temporary_for_result(program, nest, sum.type);
    SumBody add = copy_of(temporary, sum.type);
    add.beta = std::exchange(sum.beta, number_of(sum.type, 0));
    after.push_back(statement_over_result(program, nest, "/finish", std::exchange(nest.result, temporary),
                                          std::move(add)));
  }
  if (visits_all) return;
  if (!is_literal(sum.beta, 1))
    before.push_back(statement_over_result(program, nest, "/start", nest.result, {sum.type, sum.beta, {}}));
  if (!overwrites) sum.beta = number_of(sum.type, 1);
}

}  // namespace tensir::lower
