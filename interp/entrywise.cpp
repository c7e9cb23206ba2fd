// apply, apply_along_axis, pack and unpack.
#include <algorithm>

#include "interp/machine.h"
#include "ir/parts.h"

namespace tensir::interp {
namespace {

// For each mode of the plain tensor, the mode of the tiled one that counts its tiles.
std::size_t outer_mode(const ir::Tiling& tiling, std::size_t mode) {
  const auto found = std::ranges::find(tiling.outer, static_cast<std::int64_t>(mode));
  return tiling.dims.size() + (tiling.outer.empty() ? mode : found - tiling.outer.begin());
}

}  // namespace

void Machine::execute(const ir::Pack& pack) {
  const View tiled = view(pack.tiled);
  const View plain = input(pack.plain, tiled, false);
  will_read(plain);
  const Cell pad = pack.pad ? scalar(*pack.pad, tiled.type->scalar) : Cell{};
  write_entries(tiled,
                [this, &tiling = pack.tiling, plain, pad,
                 indices = Integers(plain.type->extents.size())](const Integers& tiled_indices) mutable {
                  count_terms(1);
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

void Machine::execute(const ir::Unpack& unpack) {
  const View plain = view(unpack.plain);
  const View tiled = input(unpack.tiled, plain, false);
  will_read(tiled);
  write_entries(plain, [this, &tiling = unpack.tiling, tiled, indices = Integers(tiled.type->extents.size())](
                           const Integers& plain_indices) mutable {
    count_terms(1);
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

std::map<ir::ValueId, Cell> Machine::scalars_used_by(const ir::Apply& apply) const {
  std::map<ir::ValueId, Cell> scalars;
  const auto keep = [&](const ir::Operand& operand) {
    if (const auto* value = std::get_if<ir::ValueId>(&operand.source))
      scalars[*value] = scalars_[static_cast<std::size_t>(*value)];
  };
  std::ranges::for_each(apply.yielded, keep);
  ir::for_each_instruction(apply.body, [&](const ir::Instruction& instruction) {
    for (const auto& use : ir::parts_of(instruction).operands) keep(*use.operand);
  });
  return scalars;
}

// All entries are computed before any is written, since a result may be an input of the others.
void Machine::write_results(const ir::IndexMap& map, const std::vector<View>& results,
                            const ComputeAll& compute) {
  const Integers& extents = results[0].type->extents;
  const ir::MemrefType& packed = made_types_.emplace_back(ir::packed_memref(ir::ScalarType::u8, extents));
  std::vector<std::vector<Cell>> entries;
  std::vector<View> copies;
  for (std::size_t n = 0; history_ != nullptr && n < results.size(); ++n) {
    copies.push_back(
        {.root = View::Root::temporary, .type = &packed, .life = history_->add_storage(ir::span(packed))});
    write_entries(copies[n], [n, compute](const Integers& indices) { return compute(indices)[n]; });
  }
  for (std::int64_t entry = 0; history_ == nullptr && entry < ir::span(packed); ++entry)
    entries.push_back(compute(indices_of(entry, extents)));
  for (std::size_t n = 0; n < results.size(); ++n) {
    const Integers strides =
        strides_along(ir::result_indices(map, n).letters, map.result.letters, packed.strides);
    write_entries(results[n], [this, n, strides, copies, &entries](const Integers& indices) {
      const std::int64_t entry = offset_at(indices, strides);
      return history_ != nullptr ? history_->find(copies[n], entry).value() : entries[entry][n];
    });
  }
  if (history_ == nullptr) made_types_.pop_back();
}

void Machine::execute(const ir::Apply& apply) {
  std::vector<View> results;
  for (const ir::Operand& result : apply.results) {
    const View next = view(result);
    if (std::ranges::any_of(results, [&](const View& other) { return share_an_entry(other, next); }))
      throw Fault("fault.overlap", "two results overlap");
    results.push_back(next);
  }
  std::vector<View> inputs(apply.inputs.size());
  std::vector<Integers> strides;
  for (std::size_t n = 0; n < apply.inputs.size(); ++n) {
    const std::string& letters = apply.map.inputs[n].letters;
    for (std::size_t r = 0; r < results.size(); ++r)
      inputs[n] = input(apply.inputs[n], results[r], letters == ir::result_indices(apply.map, r).letters);
    will_read(inputs[n]);
    strides.push_back(strides_along(apply.map.result.letters, letters, inputs[n].type->strides));
  }
  // A history runs the region later, with the scalars as they are now.
  std::map<ir::ValueId, Cell> scalars;
  if (history_ != nullptr) scalars = scalars_used_by(apply);
  ComputeAll compute = [=, this, &apply,
                        operands = std::vector<Cell>(inputs.size())](const Integers& indices) mutable {
    count_terms(1 + std::ssize(apply.body.instructions), 10);
    for (std::size_t n = 0; n < inputs.size(); ++n)
      operands[n] = memory_.read(inputs[n], offset_at(indices, strides[n]));
    const auto exchange_scalars = [&] {
      for (auto& [value, cell] : scalars) std::swap(cell, scalars_[static_cast<std::size_t>(value)]);
    };
    exchange_scalars();
    for (std::size_t n = 0; n < inputs.size(); ++n) define(apply.body.parameters[n], operands[n]);
    run(apply.body);
    std::vector<Cell> yielded(results.size());
    for (std::size_t r = 0; r < results.size(); ++r)
      yielded[r] = scalar(apply.yielded[r], results[r].type->scalar);
    exchange_scalars();
    return yielded;
  };
  if (results.size() > 1) return write_results(apply.map, results, compute);
  write_entries(results[0],
                [compute = std::move(compute)](const Integers& indices) { return compute(indices)[0]; });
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
