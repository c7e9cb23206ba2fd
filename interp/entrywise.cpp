// apply, apply_along_axis, pack and unpack.
#include <algorithm>

#include "interp/machine.h"

namespace tensir::interp {
namespace {

constexpr std::int64_t in_padding = -1;

// For each entry of the tiled tensor, in column-major order, its offset in the plain one.
Integers plain_offsets(const ir::Tiling& tiling, const ir::MemrefType& plain, const ir::MemrefType& tiled) {
  Integers offsets(ir::entry_count(tiled));
  for (std::size_t mode = 0; mode < plain.extents.size(); ++mode) {
    const auto number = static_cast<std::int64_t>(mode);
    const std::size_t inner = std::ranges::find(tiling.dims, number) - tiling.dims.begin();
    const std::size_t outer =
        tiling.outer.empty() ? mode : std::ranges::find(tiling.outer, number) - tiling.outer.begin();
    const bool is_tiled = inner < tiling.dims.size();
    Integers weights(tiled.extents.size());
    if (is_tiled) weights[inner] = 1;
    weights[tiling.dims.size() + outer] = is_tiled ? tiling.tiles[inner] : 1;

    const Integers indices = offsets_of(tiled.extents, weights);
    for (std::size_t n = 0; n < offsets.size(); ++n) {
      const bool is_inside = offsets[n] != in_padding && indices[n] < plain.extents[mode];
      offsets[n] = is_inside ? offsets[n] + indices[n] * plain.strides[mode] : in_padding;
    }
  }
  return offsets;
}

}  // namespace

void Machine::execute(const ir::Pack& pack) {
  const View tiled = view(pack.tiled);
  const View plain = input(pack.plain, tiled, false);
  const Cell pad = pack.pad ? scalar(*pack.pad, tiled.type->scalar) : Cell{};
  if (history_ != nullptr) return defer(pack, tiled, plain, pad);
  const Integers from = plain_offsets(pack.tiling, *plain.type, *tiled.type);
  const Integers to = offsets_of(tiled.type->extents, tiled.type->strides);
  expectation_.terms += std::ssize(to);
  for (std::size_t n = 0; n < to.size(); ++n) {
    memory_.write(tiled, to[n], from[n] == in_padding ? pad : memory_.read(plain, from[n]));
  }
}

void Machine::execute(const ir::Unpack& unpack) {
  const View plain = view(unpack.plain);
  const View tiled = input(unpack.tiled, plain, false);
  if (history_ != nullptr) return defer(unpack, plain, tiled);
  const Integers from = offsets_of(tiled.type->extents, tiled.type->strides);
  const Integers to = plain_offsets(unpack.tiling, *plain.type, *tiled.type);
  expectation_.terms += std::ssize(to);
  for (std::size_t n = 0; n < to.size(); ++n) {
    if (to[n] != in_padding) memory_.write(plain, to[n], memory_.read(tiled, from[n]));
  }
}

void Machine::execute(const ir::Apply& apply) {
  const View result = view(apply.result);
  const std::string& result_letters = apply.map.result.letters;
  std::vector<View> sources;
  for (std::size_t n = 0; n < apply.inputs.size(); ++n)
    sources.push_back(input(apply.inputs[n], result, apply.map.inputs[n].letters == result_letters));
  if (history_ != nullptr) return defer(apply, result, sources);
  std::vector<std::vector<Cell>> inputs;
  for (std::size_t n = 0; n < sources.size(); ++n) {
    const Integers strides =
        strides_along(result_letters, apply.map.inputs[n].letters, sources[n].type->strides);
    inputs.push_back(memory_.read(sources[n], offsets_of(result.type->extents, strides)));
  }
  const Integers offsets = offsets_of(result.type->extents, result.type->strides);
  expectation_.terms += std::ssize(offsets) * (1 + std::ssize(apply.body.instructions));
  for (std::size_t entry = 0; entry < offsets.size(); ++entry) {
    for (std::size_t n = 0; n < inputs.size(); ++n) define(apply.body.parameters[n], inputs[n][entry]);
    run(apply.body);
    memory_.write(result, offsets[entry], scalar(apply.yielded, result.type->scalar));
  }
}

void Machine::execute(const ir::ApplyAlongAxis& apply) {
  const View result = view(apply.result);
  const ir::Indices& result_indices = apply.map.result;
  const std::string axes = letters_where(result_indices.letters, true, result_indices.looped);
  const Integers extents = extents_along(axes, result_indices.letters, result.type->extents);

  std::vector<View> operands;
  std::vector<Integers> offsets;
  for (std::size_t n = 0; n <= apply.inputs.size(); ++n) {
    const bool is_result = n == apply.inputs.size();
    operands.push_back(is_result ? result : input(apply.inputs[n], result, false));
    const std::string& letters = (is_result ? result_indices : apply.map.inputs[n]).letters;
    offsets.push_back(offsets_of(extents, strides_along(axes, letters, operands[n].type->strides)));
  }
  axis_results_.push_back(result);
  operands.back().owner = static_cast<int>(axis_results_.size());
  for (std::size_t pass = 0; pass < offsets.back().size(); ++pass) {
    for (std::size_t n = 0; n < operands.size(); ++n) {
      View part = operands[n];
      part.start += part.step * offsets[n][pass];
      define(apply.body.parameters[n], part);
    }
    run(apply.body);
  }
  axis_results_.pop_back();
}

}  // namespace tensir::interp
