// The instructions on tensors, one entry at a time, for a History.
#include <algorithm>
#include <map>
#include <numeric>

#include "interp/machine.h"
#include "ir/offsets.h"

namespace tensir::interp {
namespace {

std::int64_t offset_at(const Integers& indices, const Integers& strides) {
  return std::inner_product(indices.begin(), indices.end(), strides.begin(), std::int64_t{0});
}

// For each mode of the plain tensor, the mode of the tiled one that counts its tiles.
std::size_t outer_mode(const ir::Tiling& tiling, std::size_t mode) {
  const auto found = std::ranges::find(tiling.outer, static_cast<std::int64_t>(mode));
  return tiling.dims.size() + (tiling.outer.empty() ? mode : found - tiling.outer.begin());
}

// The terms of one input for the latest entry. The next entry often has the same.
struct Terms {
  View input;
  Integers strides;  // along the result's modes
  Integers summed_extents;
  Integers summed_strides;
  std::int64_t offset = -1;
  std::vector<Cell> cells{};
};

}  // namespace

void Machine::defer(const View& result, History::Compute compute) {
  history_->record(
      result, [this, place = place_, item = item_, compute = std::move(compute)](const Integers& indices) {
        try {
          return compute(indices);
        } catch (const Fault& fault) {
          report(fault, place, item);
        }
      });
}

void Machine::defer(const ir::LinearUpdate& update, const Scaling& scaling, const View& result,
                    const std::vector<View>& inputs) {
  const std::string summed = letters_where(update.map.inputs[0].letters, false, update.map.result.letters);
  std::array<Terms, 2> factors;
  for (std::size_t n = 0; n < inputs.size(); ++n) {
    const std::string& letters = update.map.inputs[n].letters;
    const ir::MemrefType& type = *inputs[n].type;
    factors.at(n) = {inputs[n], strides_along(update.map.result.letters, letters, type.strides),
                     extents_along(summed, letters, type.extents),
                     strides_along(summed, letters, type.strides)};
    memory_.will_read(inputs[n]);
  }
  if (ir::is_float(scaling.type) ? !is_plain_zero(scaling.beta) : scaling.beta.integer != 0)
    memory_.will_read(result);
  defer(result, [this, scaling, result, factors = std::move(factors)](const Integers& indices) mutable {
    for (Terms& factor : factors) {
      if (factor.input.type == nullptr) continue;
      const std::int64_t offset = offset_at(indices, factor.strides);
      if (offset == factor.offset) continue;
      factor.offset = -1;  // reading may be cut short
      factor.cells.clear();
      ir::for_each_offset(factor.summed_extents, factor.summed_strides, [&](std::int64_t, std::int64_t term) {
        factor.cells.push_back(
            converted(memory_.read(factor.input, offset + term), factor.input.type->scalar, scaling.type));
      });
      factor.offset = offset;
    }
    history_->work += std::ssize(factors[0].cells);
    return updated_entry(scaling, factors[0].cells, factors[1].cells, result,
                         offset_at(indices, result.type->strides));
  });
}

void Machine::defer(const ir::Apply& apply, const View& result, const std::vector<View>& inputs) {
  // The scalars that the region uses or defines, as they are now.
  std::map<ir::ValueId, Cell> scalars;
  const auto keep = [&](const ir::Operand& operand) {
    if (const auto* value = std::get_if<ir::ValueId>(&operand.source))
      scalars[*value] = scalars_[static_cast<std::size_t>(*value)];
  };
  keep(apply.yielded);
  for (const ir::Instruction& instruction : apply.body.instructions)
    std::ranges::for_each(std::get<ir::Scalar>(instruction.operation).operands, keep);
  std::vector<Integers> strides;
  for (std::size_t n = 0; n < inputs.size(); ++n) {
    strides.push_back(
        strides_along(apply.map.result.letters, apply.map.inputs[n].letters, inputs[n].type->strides));
    memory_.will_read(inputs[n]);
  }
  defer(result, [=, this, &apply](const Integers& indices) mutable {
    std::vector<Cell> operands;
    for (std::size_t n = 0; n < inputs.size(); ++n)
      operands.push_back(memory_.read(inputs[n], offset_at(indices, strides[n])));
    const auto exchange_scalars = [&] {
      for (auto& [value, cell] : scalars) std::swap(cell, scalars_[static_cast<std::size_t>(value)]);
    };
    exchange_scalars();
    for (std::size_t n = 0; n < inputs.size(); ++n) define(apply.body.parameters[n], operands[n]);
    run(apply.body);
    const Cell yielded = scalar(apply.yielded, result.type->scalar);
    exchange_scalars();
    history_->work += 10 * std::ssize(apply.body.instructions);
    return yielded;
  });
}

void Machine::defer(const ir::Pack& pack, const View& tiled, const View& plain, const Cell& pad) {
  memory_.will_read(plain);
  defer(tiled, [this, &tiling = pack.tiling, plain, pad](const Integers& tiled_indices) {
    Integers indices(plain.type->extents.size());
    for (std::size_t mode = 0; mode < indices.size(); ++mode)
      indices[mode] = tiled_indices[outer_mode(tiling, mode)];
    for (std::size_t inner = 0; inner < tiling.dims.size(); ++inner) {
      std::int64_t& index = indices[tiling.dims[inner]];
      index = index * tiling.tiles[inner] + tiled_indices[inner];
      if (index >= plain.type->extents[tiling.dims[inner]]) return pad;
    }
    return memory_.read(plain, offset_at(indices, plain.type->strides));
  });
}

void Machine::defer(const ir::Unpack& unpack, const View& plain, const View& tiled) {
  memory_.will_read(tiled);
  defer(plain, [this, &tiling = unpack.tiling, tiled](const Integers& plain_indices) {
    Integers indices(tiled.type->extents.size());
    for (std::size_t mode = 0; mode < plain_indices.size(); ++mode)
      indices[outer_mode(tiling, mode)] = plain_indices[mode];
    for (std::size_t inner = 0; inner < tiling.dims.size(); ++inner) {
      std::int64_t& outer = indices[outer_mode(tiling, tiling.dims[inner])];
      indices[inner] = outer % tiling.tiles[inner];
      outer /= tiling.tiles[inner];
    }
    return memory_.read(tiled, offset_at(indices, tiled.type->strides));
  });
}

}  // namespace tensir::interp
