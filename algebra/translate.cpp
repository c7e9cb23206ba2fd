#include "algebra/translate.h"

#include <fmt/format.h>

#include <map>
#include <utility>

#include "algebra/formula_builder.h"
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

  FormulaBuilder new_formula() {
    return {program_, function_, [this](const ir::Operand& scalar) { return view_of(scalar).origin; }};
  }

  std::vector<BufferId> define_scalars(const std::vector<std::string>& names, FormulaBuilder& formula,
                                       const std::vector<int>& values) {
    std::vector<BufferId> ids;
    ids.reserve(values.size());
    for (const int value : values) ids.push_back(new_scalar(names[ids.size()], formula.type_of(value)));
    Operation operation = std::move(formula).yielding(values);
    operation.result.access = {ids.front(), {}};
    bool varies = false;
    for_each_read(program_, operation,
                  [&](BufferId read) { varies = varies || program_.buffers[read].varies; });
    for (const BufferId id : ids) {
      program_.buffers[id].varies = varies;
      if (id != ids.front()) operation.more_results.push_back({id, {}});
    }
    emit(name_for(names.front()), std::move(operation));
    return ids;
  }

  BufferId define_integer(const std::string& name, const ir::Operand& integer) {
    FormulaBuilder formula = new_formula();
    return define_scalars({name}, formula, {formula.value_of(integer, ir::ScalarType::i64)}).front();
  }

  // Each gets a buffer, for the instructions that follow.
  void define_values(const std::vector<ir::ValueId>& results, FormulaBuilder& formula) {
    std::vector<std::string> names;
    std::vector<int> values;
    for (const ir::ValueId result : results) {
      names.push_back(value(result).name);
      values.push_back(formula.known.at(result));
    }
    const std::vector<BufferId> ids = define_scalars(names, formula, values);
    for (std::size_t n = 0; n < ids.size(); ++n) views_[results[n]] = {{ids[n], {}}, {}};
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
    FormulaBuilder formula = new_formula();
    std::vector<Access> results;
    for (const ir::Operand& result : apply.results)
      results.push_back(
          access_by(ir::result_indices(apply.map, results.size()), view_of(result), formula.operation));
    for (std::size_t i = 0; i < apply.inputs.size(); ++i) {
      formula.known[apply.body.parameters[i]] =
          formula.read(access_by(apply.map.inputs[i], view_of(apply.inputs[i]), formula.operation));
    }
    formula.add(apply.body);
    std::vector<int> yielded;
    for (const Access& result : results)
      yielded.push_back(
          formula.value_of(apply.yielded[yielded.size()], program_.buffers[result.buffer].scalar));
    Operation operation = std::move(formula).yielding(yielded);
    operation.result.access = results.front();
    operation.more_results.assign(results.begin() + 1, results.end());
    sort_indices(operation);
    emit(name_for(apply.results.front()), std::move(operation));
  }

  void add(const ir::Reduce& reduce) {
    const View result = view_of(reduce.result);
    const Buffer& buffer = program_.buffers[result.origin.buffer];
    if (reduce.fold == ir::Fold::add && !is_shared_result(program_.parameters, buffer)) {
      const ir::Operand one{ir::Literal{std::int64_t{1}}};
      return add(ir::LinearUpdate{reduce.map, one, {reduce.input}, one, reduce.result, {}});
    }
    FormulaBuilder formula = new_formula();
    const Access entry = access_by(reduce.map.result, result, formula.operation);
    const int input = formula.read(access_by(reduce.map.inputs[0], view_of(reduce.input), formula.operation));
    Operation operation = std::move(formula).yielding({input});
    operation.result = {entry, {}, reduce.fold};
    sort_indices(operation);
    emit(name_for(reduce.result), std::move(operation));
  }

  // Over the modes of the local tensor, with the index as the formula's first value.
  void add_indirect(const ir::Operand& global, const ir::Operand& indices, const ir::Operand& local,
                    bool gathers) {
    FormulaBuilder formula = new_formula();
    const View entries = view_of(local);
    const View nodes = view_of(indices);
    std::vector<Coordinate> positions;
    for (std::size_t mode = entries.modes.size(); mode-- > 0;) {
      positions.insert(positions.begin(), along(static_cast<AxisId>(positions.size())));
      formula.operation.indices.push_back({fmt::format("m{}", mode), entries.modes[mode].extent});
    }
    const auto first_of_nodes = positions.end() - std::ssize(nodes.modes);
    formula.read(access_at(nodes, {first_of_nodes, positions.end()}));
    const BufferId lookup = new_scalar("", ir::ScalarType::i64);
    program_.buffers[lookup].name = "$0";
    program_.buffers[lookup].is_lookup = true;
    std::vector<Coordinate> place(positions.begin(), first_of_nodes);
    place.push_back({0, {}, {{lookup, 1}}});
    Access from = access_at(view_of(global), place);
    Access to = access_at(entries, positions);
    if (!gathers) std::swap(from, to);
    const int moved = formula.read(std::move(from));
    Operation operation = std::move(formula).yielding({moved});
    operation.result = {std::move(to), {}, gathers ? std::nullopt : std::optional(ir::Fold::add)};
    emit(name_for(gathers ? local : global), std::move(operation));
  }

  void add(const ir::Gather& gather) { add_indirect(gather.source, gather.indices, gather.result, true); }
  void add(const ir::ScatterAdd& scatter) {
    add_indirect(scatter.result, scatter.indices, scatter.input, false);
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
    FormulaBuilder formula = new_formula();
    formula.known[load.result] = formula.read(access_at(view_of(load.memref), positions));
    define_values({load.result}, formula);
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
    FormulaBuilder formula = new_formula();
    formula.add(scalar);
    define_values({scalar.result}, formula);
  }

  void add(const ir::Repeat& repeat) {
    FormulaBuilder formula = new_formula();
    formula.add(repeat);
    define_values(repeat.results, formula);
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
