#include "lower/loops/build_loops.h"

#include <fmt/format.h>

#include <map>

#include "lower/loops/densify.h"
#include "lower/loops/queries.h"
#include "lower/loops/root_buffers.h"
#include "lower/loops/tiling_nests.h"

namespace tensir::lower {
namespace {

// The axes of one instruction, by letter.
class Letters {
 public:
  Access access(Program& program, const View& view, const ir::Indices& indices) {
    std::vector<Coordinate> positions;
    for (std::size_t mode = 0; mode < view.modes.size(); ++mode) {
      const std::string name(1, indices.letters[mode]);
      if (!contains(names, name)) {
        names.push_back(name);
        axes.push_back(add_axis(program, view.modes[mode].extent));
      }
      positions.push_back(along(axes[std::ranges::find(names, name) - names.begin()]));
    }
    return access_at(view, positions);
  }

  // The result's first mode is the fastest in memory, so its loop goes innermost.
  Access result(Program& program, const View& view, const ir::Indices& indices) {
    Access result = access(program, view, indices);
    std::ranges::reverse(names);
    std::ranges::reverse(axes);
    return result;
  }

  std::vector<std::string> names;
  std::vector<AxisId> axes;
};

class Builder {
 public:
  Builder(const ir::Module& module, const ir::Function& function)
      : function_(function), roots_(program_, module, function) {}

  Program build() {
    program_.name = function_.name;
    const std::vector<bool> written = ir::written_arguments(function_);
    for (const ir::ValueId id : function_.body.parameters) {
      const ir::Value& value = ir::value_of(function_, id);
      const int position = static_cast<int>(program_.parameters.size());
      program_.parameters.push_back({value.name, value.type, written[position]});
      views_[id] = roots_.argument(id, position);
    }
    program_.body = build(function_.body, 0);
    densify(program_);
    return std::move(program_);
  }

 private:
  Statements build(const ir::Region& region, int region_id) {
    Statements statements;
    Statements* const outer = std::exchange(out_, &statements);
    const int outer_region = std::exchange(region_, region_id);
    for (const ir::Instruction& instruction : region.instructions) {
      label_ = instruction.label;
      std::visit([&](const auto& operation) { add(operation); }, instruction.operation);
    }
    out_ = outer;
    region_ = outer_region;
    return statements;
  }

  void emit(decltype(Statement::node) node) { out_->push_back(make_statement(program_, std::move(node))); }

  // The label, or the result's name and a count of the instructions so far that write to that name.
  std::string name_for(const std::string& result) {
    if (!label_.empty()) return label_;
    const int count = ++writers_[result];
    return count == 1 ? "%" + result : fmt::format("%{}#{}", result, count);
  }
  std::string name_for(const ir::Operand& result) {
    return name_for(value(std::get<ir::ValueId>(result.source)).name);
  }

  [[nodiscard]] const ir::Value& value(ir::ValueId id) const { return ir::value_of(function_, id); }

  View view_of(const ir::Operand& operand) {
    if (const auto* constant = std::get_if<ir::ConstantId>(&operand.source))
      return roots_.constant(*constant);
    return views_.at(std::get<ir::ValueId>(operand.source));
  }

  Scale scale_of(const ir::Operand& operand, ir::ScalarType type) {
    if (const auto* literal = std::get_if<ir::Literal>(&operand.source))
      return ir::literal_as(*literal, type);
    return view_of(operand).origin;
  }

  Coordinate position_of(const ir::Operand& index) {
    if (const auto* literal = std::get_if<ir::Literal>(&index.source)) {
      return {std::get<std::int64_t>(ir::literal_as(*literal, ir::ScalarType::i64)), {}, {}};
    }
    return {0, {}, {{view_of(index).origin.buffer, 1}}};
  }

  BufferId new_scalar(const std::string& name, ir::ScalarType type) {
    Buffer buffer{"%" + name, type};
    buffer.region = region_;
    return add_buffer(program_, buffer);
  }

  BufferId define_scalar(const std::string& name, MapBody body) {
    const BufferId id = new_scalar(name, body.values.back().type);
    Statement statement = make_statement(program_, Nest{name_for(name), {id, {}}, std::move(body)});
    for (const BufferId read : own_effects(program_, statement).reads) {
      program_.buffers[id].varies |= program_.buffers[read].varies;
    }
    out_->push_back(std::move(statement));
    return id;
  }

  using MapValues = std::map<ir::ValueId, int>;

  int map_operand(MapBody& body, const MapValues& known, const ir::Operand& operand, ir::ScalarType type) {
    if (const auto* literal = std::get_if<ir::Literal>(&operand.source)) {
      body.values.push_back({type, ir::literal_as(*literal, type)});
    } else if (const auto found = known.find(std::get<ir::ValueId>(operand.source)); found != known.end()) {
      return found->second;
    } else {
      const Access outer = view_of(operand).origin;
      body.values.push_back({program_.buffers[outer.buffer].scalar, outer});
    }
    return static_cast<int>(body.values.size()) - 1;
  }

  void map_scalar(MapBody& body, MapValues& known, const ir::Scalar& scalar) {
    MapBody::Operation operation{scalar.op, {}};
    for (const ir::Operand& operand : scalar.operands) {
      operation.operands.push_back(map_operand(body, known, operand, scalar.type));
    }
    known[scalar.result] = static_cast<int>(body.values.size());
    body.values.push_back({ir::scalar_of(value(scalar.result).type), operation});
  }

  // log, product, sum and axpby
  void add(const ir::Einsum& /*einsum*/) { throw ir::Error("einsum runs only in the interpreter"); }
  void add(const ir::LinearUpdate& update) {
    Letters letters;
    const Access result = letters.result(program_, view_of(update.result), update.map.result);
    const ir::ScalarType type = ir::compute_type(update);
    Term term{scale_of(update.alpha, type), {}};
    for (std::size_t i = 0; i < update.inputs.size(); ++i) {
      term.inputs.push_back(letters.access(program_, view_of(update.inputs[i]), update.map.inputs[i]));
    }
    emit(make_nest(name_for(update.result), result, SumBody{type, scale_of(update.beta, type), {term}},
                   letters.axes, letters.names));
  }

  void add(const ir::Apply& apply) {
    Letters letters;
    const Access result = letters.result(program_, view_of(apply.result), apply.map.result);
    MapBody body;
    MapValues known;
    for (std::size_t i = 0; i < apply.inputs.size(); ++i) {
      const Access input = letters.access(program_, view_of(apply.inputs[i]), apply.map.inputs[i]);
      known[apply.body.parameters[i]] = static_cast<int>(i);
      body.values.push_back({program_.buffers[input.buffer].scalar, input});
    }
    for (const ir::Instruction& instruction : apply.body.instructions) {
      map_scalar(body, known, std::get<ir::Scalar>(instruction.operation));
    }
    const int yielded = map_operand(body, known, apply.yielded, program_.buffers[result.buffer].scalar);
    body.values.resize(yielded + 1);
    emit(make_nest(name_for(apply.result), result, std::move(body), letters.axes, letters.names));
  }

  void add(const ir::ApplyAlongAxis& apply) {
    const View result = view_of(apply.result);
    std::map<char, BufferId> counters;
    std::vector<Repeat> repeats;
    for (std::size_t mode = 0; mode < result.modes.size(); ++mode) {
      const char letter = apply.map.result.letters[mode];
      if (!contains(apply.map.result.looped, letter)) continue;
      counters[letter] = new_scalar(std::string(1, letter), ir::ScalarType::i64);
      repeats.push_back({counters[letter], 0, result.modes[mode].extent, ++regions_});
    }
    for (std::size_t i = 0; i <= apply.inputs.size(); ++i) {
      const bool is_result = i == apply.inputs.size();
      View view = is_result ? result : view_of(apply.inputs[i]);
      const std::string& letters = (is_result ? apply.map.result : apply.map.inputs[i]).letters;
      for (std::size_t mode = letters.size(); mode-- > 0;) {
        const std::size_t first = letters.find(letters[mode]);
        if (counters.contains(letters[mode])) {
          advance(view, mode, {0, {}, {{counters[letters[mode]], 1}}});
        } else if (first < mode) {
          view.modes[first].factor += view.modes[mode].factor;
        } else {
          continue;
        }
        view.modes.erase(view.modes.begin() + static_cast<std::ptrdiff_t>(mode));
      }
      views_[apply.body.parameters[i]] = view;
    }
    Statements body = build(apply.body, repeats.empty() ? region_ : repeats.front().region);
    for (Repeat& repeat : repeats) {
      repeat.body = std::exchange(body, {});
      body.push_back(make_statement(program_, std::move(repeat)));
    }
    std::ranges::move(body, std::back_inserter(*out_));
  }

  void add_parts(const std::string& name, std::vector<Nest> nests) {
    for (std::size_t i = 0; i < nests.size(); ++i) {
      nests[i].name = i == 0 ? name : fmt::format("{}/{}", name, i + 1);
      emit(std::move(nests[i]));
    }
  }

  void add(const ir::Pack& pack) {
    const View plain = view_of(pack.plain);
    std::optional<ir::Number> pad;
    if (pack.pad)
      pad = std::get<ir::Number>(scale_of(*pack.pad, program_.buffers[plain.origin.buffer].scalar));
    add_parts(name_for(pack.tiled),
              tiling_nests(program_, pack.tiling, plain, view_of(pack.tiled), true, pad));
  }

  void add(const ir::Unpack& unpack) {
    add_parts(name_for(unpack.plain),
              tiling_nests(program_, unpack.tiling, view_of(unpack.plain), view_of(unpack.tiled), false, {}));
  }

  void add(const ir::Alloca& allocation) {
    views_[allocation.result] = roots_.temporary(allocation.result, region_);
  }

  // Lifetimes come from the uses, and one thread needs no barrier.
  void add(const ir::LifetimeStop& /*stop*/) {}
  void add(const ir::Barrier& /*barrier*/) {}

  void add(const ir::GetWorkItem& get) {
    View view = view_of(get.group);
    if (get.item) {
      MapBody index;
      map_operand(index, {}, *get.item, ir::ScalarType::i64);
      Buffer other = program_.buffers[view.origin.buffer];
      other.name = "%" + value(get.result).name;
      other.item = define_scalar(value(get.result).name + ".item", std::move(index));
      view.origin.buffer = add_buffer(program_, other);
    }
    if (get.offset) {
      Coordinate offset = position_of(*get.offset);
      // A known coordinate is never negative, and that of a sparse matrix is a row.
      if (offset.offset < 0 || (offset.offset > 0 && program_.buffers[view.origin.buffer].pattern)) {
        const MapBody literal{{{ir::ScalarType::i64, ir::Number(offset.offset)}}};
        offset = {0, {}, {{define_scalar(value(get.result).name + ".offset", literal), 1}}};
      }
      view.origin.coordinates[0] = offset;
      program_.buffers[view.origin.buffer].shifted = true;
    }
    views_[get.result] = view;
  }

  void add(const ir::Load& load) {
    std::vector<Coordinate> positions;
    positions.reserve(load.indices.size());
    for (const ir::Operand& index : load.indices) positions.push_back(position_of(index));
    const Access entry = access_at(view_of(load.memref), positions);
    const MapBody body{{{program_.buffers[entry.buffer].scalar, entry}}};
    views_[load.result] = {{define_scalar(value(load.result).name, body), {}}, {}};
  }

  void add(const ir::Subview& subview) {
    View view = view_of(subview.memref);
    for (std::size_t mode = subview.slices.size(); mode-- > 0;) {
      std::visit(Overloaded{[&](const ir::Operand& index) {
                              advance(view, mode, position_of(index));
                              view.modes.erase(view.modes.begin() + static_cast<std::ptrdiff_t>(mode));
                            },
                            [&](const ir::Subview::Range& range) {
                              const std::int64_t begin = range.begin.value_or(0);
                              advance(view, mode, {begin, {}, {}});
                              view.modes[mode].extent = range.end.value_or(view.modes[mode].extent) - begin;
                            }},
                 subview.slices[mode]);
    }
    views_[subview.result] = view;
  }

  // Whatever is reshaped has a flat buffer, so the type's strides apply as they are.
  void add(const ir::Reshape& reshape) {
    const auto& type = std::get<ir::MemrefType>(value(reshape.result).type);
    View view{view_of(reshape.memref).origin, {}};
    for (std::size_t mode = 0; mode < type.extents.size(); ++mode) {
      view.modes.push_back({type.extents[mode], 0, type.strides[mode]});
    }
    views_[reshape.result] = view;
  }

  void add(const ir::Permute& permute) {
    const View source = view_of(permute.memref);
    View view{source.origin, {}};
    for (const char letter : permute.map.result.letters) {
      view.modes.push_back(source.modes[permute.map.inputs[0].letters.find(letter)]);
    }
    views_[permute.result] = view;
  }

  void add(const ir::For& loop) {
    const ir::Value& counter = value(loop.body.parameters[0]);
    Repeat repeat{new_scalar(counter.name, ir::scalar_of(counter.type)), loop.begin, loop.end, ++regions_};
    views_[loop.body.parameters[0]] = {{repeat.counter, {}}, {}};
    repeat.body = build(loop.body, repeat.region);
    emit(std::move(repeat));
  }

  void add(const ir::If& choice) {
    Branch branch{view_of(choice.condition).origin.buffer, regions_ + 1, regions_ + 2};
    regions_ += 2;
    branch.then_body = build(choice.then_region, branch.then_region);
    if (choice.else_region) branch.else_body = build(*choice.else_region, branch.else_region);
    emit(std::move(branch));
  }

  void add(const ir::Scalar& scalar) {
    MapBody body;
    MapValues known;
    map_scalar(body, known, scalar);
    views_[scalar.result] = {{define_scalar(value(scalar.result).name, std::move(body)), {}}, {}};
  }

  const ir::Function& function_;
  Program program_;
  RootBuffers roots_;
  std::map<ir::ValueId, View> views_;
  std::map<std::string, int> writers_;
  Statements* out_ = nullptr;
  std::string label_;
  int region_ = 0;
  int regions_ = 0;
};

}  // namespace

Program build_loops(const ir::Module& module, const ir::Function& function) {
  return Builder(module, function).build();
}

}  // namespace tensir::lower
