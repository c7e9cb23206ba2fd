#include "algebra/root_buffers.h"

#include "ir/overloaded.h"

namespace tensir::algebra {
namespace {

ir::SparseTensor in_memory_order(const ir::Constant& constant) {
  std::vector<std::int64_t> offsets;
  constant.data.for_each_entry([&](std::int64_t position, ir::Number /*value*/) {
    std::int64_t& offset = offsets.emplace_back();
    for (std::size_t mode = 0; mode < constant.type.extents.size(); position /= constant.type.extents[mode++])
      offset += position % constant.type.extents[mode] * constant.type.strides[mode];
  });
  ir::Tensor values = ir::zero_tensor(constant.type.scalar, {std::ssize(offsets)});
  std::int64_t n = 0;
  constant.data.for_each_entry(
      [&](std::int64_t /*position*/, ir::Number value) { ir::set_entry(values, n++, value); });
  return {{ir::span(constant.type)}, offsets, values};
}

// Its diagonal is then one mode of a view, which only a flat buffer allows.
bool repeats_an_index(const ir::Indices& indices) {
  return std::ranges::any_of(indices.letters, [&](char letter) {
    return !contains(indices.looped, letter) && std::ranges::count(indices.letters, letter) > 1;
  });
}

}  // namespace

RootBuffers::RootBuffers(Program& program, const ir::Module& module, const ir::Function& function)
    : program_(program), module_(module), function_(function) {
  find_flat_roots(function.body);
}

RootBuffers::Root RootBuffers::root_of(const ir::Operand& operand) const {
  if (const auto* constant = std::get_if<ir::ConstantId>(&operand.source)) return *constant;
  const ir::ValueId id = std::get<ir::ValueId>(operand.source);
  const auto found = roots_.find(id);
  return found == roots_.end() ? Root(id) : found->second;
}

void RootBuffers::find_flat_roots(const ir::Region& region) {
  for (const ir::Instruction& instruction : region.instructions) {
    std::visit(
        Overloaded{[&](const ir::Subview& view) { roots_[view.result] = root_of(view.memref); },
                   [&](const ir::Permute& view) { roots_[view.result] = root_of(view.memref); },
                   [&](const ir::Reshape& view) { flat_.insert(roots_[view.result] = root_of(view.memref)); },
                   [&](const ir::GetWorkItem& get) {
                     roots_[get.result] = root_of(get.group);
                     if (get.offset) flat_.insert(root_of(get.group));
                   },
                   [&](const ir::ApplyAlongAxis& apply) {
                     for (std::size_t i = 0; i < apply.inputs.size(); ++i) {
                       roots_[apply.body.parameters[i]] = root_of(apply.inputs[i]);
                       if (repeats_an_index(apply.map.inputs[i])) flat_.insert(root_of(apply.inputs[i]));
                     }
                     roots_[apply.body.parameters.back()] = root_of(apply.result);
                     find_flat_roots(apply.body);
                   },
                   [&](const ir::For& loop) { find_flat_roots(loop.body); },
                   [&](const ir::If& choice) {
                     find_flat_roots(choice.then_region);
                     if (choice.else_region) find_flat_roots(*choice.else_region);
                   },
                   [](const auto& /*makes no view*/) {}},
        instruction.operation);
  }
}

View RootBuffers::add(Root root, Buffer buffer, const ir::MemrefType& type) {
  buffer.scalar = type.scalar;
  if (!flat_.contains(root) || buffer.pattern) {
    buffer.extents = type.extents;
    if (buffer.home == Home::argument) buffer.strides = type.strides;
  } else {
    buffer.extents = {ir::span(type)};
    buffer.strides = {1};
  }
  return whole_view(program_, add_buffer(program_, std::move(buffer)), type);
}

View RootBuffers::argument(ir::ValueId id, int position) {
  // No code depends on it, and no analysis follows the single entries of so large a buffer.
  constexpr std::int64_t open_extent = std::int64_t{1} << 23;
  const ir::Value& value = ir::value_of(function_, id);
  const ir::MemrefType type =
      std::visit(Overloaded{[](ir::ScalarType scalar) { return ir::packed_memref(scalar, {}); },
                            [](const ir::MemrefType& memref) { return ir::closed(memref, open_extent); },
                            [](const ir::GroupType& group) { return group.item; }},
                 value.type);
  Buffer buffer{"%" + value.name};
  buffer.home = Home::argument;
  buffer.argument = position;
  buffer.pattern = type.pattern;
  buffer.varies = std::holds_alternative<ir::GroupType>(value.type);
  return add(id, buffer, type);
}

View RootBuffers::temporary(ir::ValueId id, int region) {
  const ir::Value& value = ir::value_of(function_, id);
  Buffer buffer{"%" + value.name};
  buffer.varies = true;
  buffer.region = region;
  return add(id, buffer, std::get<ir::MemrefType>(value.type));
}

View RootBuffers::constant(ir::ConstantId id) {
  if (!constants_.contains(id)) {
    const ir::Constant& constant = ir::constant_of(module_, id);
    Buffer buffer{"@" + constant.name};
    buffer.home = Home::constant;
    buffer.data =
        std::make_shared<ir::SparseTensor>(flat_.contains(id) ? in_memory_order(constant) : constant.data);
    constants_[id] = add(id, buffer, constant.type);
  }
  return constants_[id];
}

}  // namespace tensir::algebra
