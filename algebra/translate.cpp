#include "algebra/translate.h"

#include <fmt/format.h>

#include <map>
#include <utility>

#include "algebra/root_buffers.h"
#include "algebra/tiling_copies.h"
#include "ir/overloaded.h"

namespace tensir::algebra {
namespace {

// The entry that an index list names, with any new letter as a further index of the operation.
Access access_by(const ir::Indices& list, const View& view, Operation& operation) {
  std::vector<Coordinate> positions;
  for (std::size_t mode = 0; mode < view.modes.size(); ++mode) {
    const std::string name(1, list.letters[mode]);
    const auto axis = std::ranges::find(operation.indices, name, &Index::name) - operation.indices.begin();
    if (axis == std::ssize(operation.indices)) operation.indices.push_back({name, view.modes[mode].extent});
    positions.push_back(along(static_cast<AxisId>(axis)));
  }
  return access_at(view, positions);
}

// Blocks of one item are items one after the other.
ir::Type simplest_layout(const ir::Type& type) {
  const auto* group = std::get_if<ir::GroupType>(&type);
  if (group == nullptr || group->layout != ir::GroupLayout::interleaved || group->parameter != 1) return type;
  return ir::GroupType{group->item, ir::GroupLayout::distance, ir::span(group->item)};
}

// Collects the scalar instructions of an operation, and its inputs.
class FormulaBuilder {
 public:
  explicit FormulaBuilder(const Program& program) : program_(program) {}

  int literal(ir::Number number, ir::ScalarType type) { return add({type, number}); }
  int read(Access entry) {
    const auto input = static_cast<InputId>(operation.inputs.size());
    return add({program_.buffers[operation.inputs.emplace_back(std::move(entry)).buffer].scalar, input});
  }
  int compute(ir::ScalarOp op, std::vector<int> operands, ir::ScalarType type) {
    return add({type, Formula<InputId>::Operation{op, std::move(operands)}});
  }
  [[nodiscard]] ir::ScalarType type_of(int value) const { return formula_.values[value].type; }

  Operation yielding(int value) && {
    formula_.values.resize(value + 1);
    operation.body = std::move(formula_);
    return std::move(operation);
  }

  Operation operation;
  std::map<ir::ValueId, int> known;

 private:
  int add(Formula<InputId>::Value value) {
    formula_.values.push_back(std::move(value));
    return static_cast<int>(formula_.values.size()) - 1;
  }

  const Program& program_;
  Formula<InputId> formula_;
};

class Translator {
 public:
  Translator(const ir::Module& module, const ir::Function& function)
      : function_(function), roots_(program_, module, function) {
    program_.source = module.source;
  }

  Program build() {
    program_.name = function_.name;
    const std::vector<bool> written = ir::written_arguments(function_);
    for (const ir::ValueId id : function_.body.parameters) {
      const ir::Value& value = ir::value_of(function_, id);
      const int position = static_cast<int>(program_.parameters.size());
      program_.parameters.push_back({value.name, simplest_layout(value.type), written[position]});
      views_[id] = roots_.argument(id, position);
    }
    program_.body = build(function_.body, 0);
    return std::move(program_);
  }

 private:
  Statements build(const ir::Region& region, int region_id) {
    Statements statements;
    Statements* const outer = std::exchange(out_, &statements);
    const int outer_region = std::exchange(region_, region_id);
    for (const ir::Instruction& instruction : region.instructions) {
      label_ = instruction.label;
      span_ = instruction.span;
      std::visit([&](const auto& operation) { add(operation); }, instruction.operation);
    }
    out_ = outer;
    region_ = outer_region;
    return statements;
  }

  void emit(const std::string& name, Operation operation) {
    operation.name = name;
    operation.region = region_;
    operation.span = span_;
    out_->push_back({std::move(operation)});
  }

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

  BufferId define_scalar(const std::string& name, FormulaBuilder& formula, int value) {
    const BufferId id = new_scalar(name, formula.type_of(value));
    Operation operation = std::move(formula).yielding(value);
    operation.result.access = {id, {}};
    for_each_read(program_, operation,
                  [&](BufferId read) { program_.buffers[id].varies |= program_.buffers[read].varies; });
    emit(name_for(name), std::move(operation));
    return id;
  }

  BufferId define_integer(const std::string& name, const ir::Operand& integer) {
    FormulaBuilder formula(program_);
    return define_scalar(name, formula, value_in(formula, integer, ir::ScalarType::i64));
  }

  int value_in(FormulaBuilder& formula, const ir::Operand& operand, ir::ScalarType type) {
    if (const auto* literal = std::get_if<ir::Literal>(&operand.source))
      return formula.literal(ir::literal_as(*literal, type), type);
    const auto found = formula.known.find(std::get<ir::ValueId>(operand.source));
    return found != formula.known.end() ? found->second : formula.read(view_of(operand).origin);
  }

  int value_in(FormulaBuilder& formula, const ir::Scalar& scalar) {
    std::vector<int> operands;
    operands.reserve(scalar.operands.size());
    for (const ir::Operand& operand : scalar.operands)
      operands.push_back(value_in(formula, operand, scalar.type));
    return formula.known[scalar.result] =
               formula.compute(scalar.op, operands, ir::scalar_of(value(scalar.result).type));
  }

  void add(const ir::LinearUpdate& update) {
    const ir::ScalarType type = ir::compute_type(update);
    Operation operation;
    operation.result = {access_by(update.map.result, view_of(update.result), operation),
                        scale_of(update.beta, type)};
    const std::size_t kept = operation.indices.size();
    for (std::size_t i = 0; i < update.inputs.size(); ++i)
      operation.inputs.push_back(access_by(update.map.inputs[i], view_of(update.inputs[i]), operation));
    double terms = 1;
    for (std::size_t i = kept; i < operation.indices.size(); ++i)
      terms *= static_cast<double>(operation.indices[i].extent);
    Product product{type, {}, {terms - 1, terms}};
    if (const Scale alpha = scale_of(update.alpha, type); !is_literal(alpha, 1))
      product.scales.push_back(alpha);
    operation.body = std::move(product);
    sort_indices(operation);
    emit(name_for(update.result), std::move(operation));
  }

  void add(const ir::Apply& apply) {
    FormulaBuilder formula(program_);
    const Access result = access_by(apply.map.result, view_of(apply.result), formula.operation);
    for (std::size_t i = 0; i < apply.inputs.size(); ++i) {
      formula.known[apply.body.parameters[i]] =
          formula.read(access_by(apply.map.inputs[i], view_of(apply.inputs[i]), formula.operation));
    }
    for (const ir::Instruction& instruction : apply.body.instructions)
      value_in(formula, std::get<ir::Scalar>(instruction.operation));
    const int yielded = value_in(formula, apply.yielded, program_.buffers[result.buffer].scalar);
    Operation operation = std::move(formula).yielding(yielded);
    operation.result.access = result;
    sort_indices(operation);
    emit(name_for(apply.result), std::move(operation));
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
      body.push_back({std::move(repeat)});
    }
    std::ranges::move(body, std::back_inserter(*out_));
  }

  void add_parts(const std::string& name, std::vector<Operation> parts) {
    for (std::size_t i = 0; i < parts.size(); ++i)
      emit(i == 0 ? name : fmt::format("{}/{}", name, i + 1), std::move(parts[i]));
  }

  void add(const ir::Pack& pack) {
    const View plain = view_of(pack.plain);
    const ir::ScalarType type = program_.buffers[plain.origin.buffer].scalar;
    std::optional<ir::Number> pad;
    if (pack.pad) pad = std::get<ir::Number>(scale_of(*pack.pad, type));
    add_parts(name_for(pack.tiled), tiling_copies(pack.tiling, type, plain, view_of(pack.tiled), true, pad));
  }

  void add(const ir::Unpack& unpack) {
    const View plain = view_of(unpack.plain);
    const ir::ScalarType type = program_.buffers[plain.origin.buffer].scalar;
    add_parts(name_for(unpack.plain),
              tiling_copies(unpack.tiling, type, plain, view_of(unpack.tiled), false, {}));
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
      Buffer other = program_.buffers[view.origin.buffer];
      other.name = "%" + value(get.result).name;
      other.item = define_integer(value(get.result).name + ".item", *get.item);
      view.origin.buffer = add_buffer(program_, other);
    }
    if (get.offset) {
      Coordinate offset = position_of(*get.offset);
      // A known coordinate is never negative, and that of a sparse matrix is a row.
      if (offset.offset < 0 || (offset.offset > 0 && program_.buffers[view.origin.buffer].pattern)) {
        offset = {0, {}, {{define_integer(value(get.result).name + ".offset", *get.offset), 1}}};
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
    FormulaBuilder formula(program_);
    const int entry = formula.read(access_at(view_of(load.memref), positions));
    views_[load.result] = {{define_scalar(value(load.result).name, formula, entry), {}}, {}};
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
    out_->push_back({std::move(repeat)});
  }

  void add(const ir::If& choice) {
    Branch branch{view_of(choice.condition).origin.buffer, regions_ + 1, regions_ + 2};
    regions_ += 2;
    branch.then_body = build(choice.then_region, branch.then_region);
    if (choice.else_region) branch.else_body = build(*choice.else_region, branch.else_region);
    out_->push_back({std::move(branch)});
  }

  void add(const ir::Scalar& scalar) {
    FormulaBuilder formula(program_);
    views_[scalar.result] = {
        {define_scalar(value(scalar.result).name, formula, value_in(formula, scalar)), {}}, {}};
  }

  const ir::Function& function_;
  Program program_;
  RootBuffers roots_;
  std::map<ir::ValueId, View> views_;
  std::map<std::string, int> writers_;
  Statements* out_ = nullptr;
  std::string label_;
  ir::Span span_;
  int region_ = 0;
  int regions_ = 0;
};

}  // namespace

Program translate(const ir::Module& module, const ir::Function& function) {
  return Translator(module, function).build();
}

}  // namespace tensir::algebra
