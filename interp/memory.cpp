#include "interp/memory.h"

#include <fmt/format.h>

#include <algorithm>

#include "interp/fault.h"
#include "ir/limits.h"

namespace tensir::interp {
namespace {

Integers sorted_positions(const View& view) {
  Integers positions = offsets_of(view.type->extents, view.type->strides);
  for (std::int64_t& position : positions) position = position_of(view, position);
  std::erase(positions, outside_pattern);
  std::ranges::sort(positions);
  return positions;
}

}  // namespace

std::int64_t position_of(const View& view, std::int64_t offset) {
  if (const ir::Pattern* pattern = view.type->pattern.get()) {
    const auto dense_offset = [&](const ir::Pattern::Entry& e) { return e.row + e.column * pattern->rows; };
    const auto found = std::ranges::lower_bound(pattern->entries, offset, {}, dense_offset);
    if (found == pattern->entries.end() || dense_offset(*found) != offset) return outside_pattern;
    offset = found - pattern->entries.begin();
  }
  return view.start + view.step * offset;
}

bool same_view(const View& a, const View& b) {
  return a.root == b.root && a.number == b.number && a.start == b.start && *a.type == *b.type;
}

bool share_an_entry(const View& a, const View& b) {
  if (a.root != b.root || a.number != b.number) return false;
  const auto end = [](const View& view) { return view.start + view.step * ir::span(*view.type); };
  if (end(a) <= b.start || end(b) <= a.start) return false;
  const Integers of_a = sorted_positions(a);
  return std::ranges::any_of(
      sorted_positions(b), [&](std::int64_t position) { return std::ranges::binary_search(of_a, position); });
}

Memory::Memory(const ir::Module& module, const ir::Function& function, Expectation& expectation,
               History* history)
    : module_(module),
      function_(function),
      expectation_(expectation),
      history_(history),
      is_shared_result_(ir::shared_results(function)),
      constants_(module.constants.size()) {
  changes_.arguments.resize(function.body.parameters.size());
  for (std::size_t n = 0; history != nullptr && n < changes_.arguments.size(); ++n)
    history->add_storage(std::ssize(expectation.after.arguments[n].bytes) /
                         ir::size_of(scalar_of_argument(n)));
}

View Memory::allocate(ir::ValueId temporary) {
  const ir::Value& value = ir::value_of(function_, temporary);
  const auto& type = std::get<ir::MemrefType>(value.type);
  const auto number = static_cast<std::size_t>(temporary);
  if (history_ != nullptr) {
    changes_.temporaries[number].clear();
    return {.root = View::Root::temporary,
            .number = number,
            .type = &type,
            .life = history_->add_storage(ir::span(type))};
  }
  constexpr std::int64_t most = ir::limits::allocation_bytes / static_cast<std::int64_t>(sizeof(Cell));
  if (ir::span(type) > most) {
    throw Fault("", fmt::format("%{} is too large to interpret: it has over {} scalars", value.name, most));
  }

  changes_.temporaries[number].assign(ir::span(type), Cell{.is_written = false});
  return {.root = View::Root::temporary, .number = number, .type = &type};
}

void Memory::release(ir::ValueId temporary) {
  changes_.temporaries.erase(static_cast<std::size_t>(temporary));
}

void Memory::require_alive(const View& view) const {
  if (view.root != View::Root::temporary || changes_.temporaries.contains(view.number)) return;
  throw Fault("fault.dead",
              fmt::format("%{} is used after its lifetime_stop", function_.values[view.number].name));
}

ir::ScalarType Memory::scalar_of_argument(std::size_t argument) const {
  return ir::scalar_of(ir::argument_of(function_, argument).type);
}

Cell Memory::callers_value(std::size_t argument, std::int64_t position) {
  const ir::ScalarType type = scalar_of_argument(argument);
  if (!expectation_.read.empty()) expectation_.read[argument][position] = true;
  return cell_of(
      ir::read_scalar(type, &expectation_.after.arguments[argument].bytes[position * ir::size_of(type)]));
}

const ir::SparseTensor& Memory::constant(std::size_t number) {
  std::optional<ir::SparseTensor>& in_memory = constants_[number];
  if (in_memory) return *in_memory;
  const ir::Constant& constant = module_.constants[number];
  const View whole{.type = &constant.type};
  Integers positions;
  ir::Tensor values{constant.type.scalar};
  constant.data.for_each_entry([&](std::int64_t n, ir::Number value) {
    const std::int64_t position =
        position_of(whole, offset_at(indices_of(n, constant.type.extents), constant.type.strides));
    if (position == outside_pattern) return;
    values.bytes.resize(values.bytes.size() + ir::size_of(values.scalar));
    ir::set_entry(values, std::ssize(positions), value);
    positions.push_back(position);
  });
  return in_memory.emplace(Integers{ir::span(constant.type)}, positions, values);
}

std::optional<Integers> Memory::entries_if_thin(const View& view) {
  constexpr std::int64_t least_points = 1 << 18;
  constexpr std::int64_t least_points_for_each = 4;
  const ir::MemrefType& type = *view.type;
  const std::int64_t points = ir::entry_count(type);
  if (points < least_points || (!type.pattern && view.root != View::Root::constant)) return std::nullopt;
  const std::int64_t count = type.pattern ? ir::span(type) : constant(view.number).non_zero_count();
  if (count * least_points_for_each > points) return std::nullopt;
  Integers entries;
  if (type.pattern) {
    for (const ir::Pattern::Entry& entry : type.pattern->entries)
      entries.push_back(entry.row + entry.column * type.pattern->rows);
    return entries;
  }
  const Integers packed = ir::packed_memref(type.scalar, type.extents).strides;
  std::vector<std::size_t> modes(packed.size());
  std::iota(modes.begin(), modes.end(), 0);
  std::erase_if(modes, [&](std::size_t mode) { return type.extents[mode] == 1; });
  std::ranges::sort(modes, std::greater{}, [&](std::size_t mode) { return type.strides[mode]; });
  constant(view.number).for_each_entry([&](std::int64_t position, ir::Number /*value*/) {
    std::int64_t offset = position - view.start;
    std::int64_t entry = 0;
    for (const std::size_t mode : modes) {
      const std::int64_t index = offset / type.strides[mode];
      if (offset < 0 || index >= type.extents[mode]) return;
      entry += index * packed[mode];
      offset %= type.strides[mode];
    }
    if (offset == 0) entries.push_back(entry);
  });
  return entries;
}

std::optional<Cell> Memory::read_if_written(const View& view, std::int64_t offset) {
  const std::int64_t position = position_of(view, offset);
  if (position == outside_pattern) return structural_zero();
  if (view.root == View::Root::constant) {
    Cell cell = cell_of(constant(view.number).at(position));
    cell.is_fixed = true;
    cell.is_copy = cell.value != 0;  // a zero need not be stored, so it may lose its sign
    return cell;
  }
  if (history_ != nullptr) {
    const std::optional<Cell> cell = history_->find(view, position);
    return cell || view.root == View::Root::temporary ? cell : callers_value(view.number, position);
  }
  if (view.root == View::Root::temporary) {
    const Cell& cell = changes_.temporaries.at(view.number)[position];
    return cell.is_written ? std::optional(cell) : std::nullopt;
  }
  const auto& written = changes_.arguments[view.number];
  const auto found = written.find(position);
  return found != written.end() ? found->second : callers_value(view.number, position);
}

Cell Memory::read(const View& view, std::int64_t offset) {
  if (const std::optional<Cell> cell = read_if_written(view, offset)) return *cell;
  const ir::Value& temporary = function_.values[view.number];
  const auto& type = std::get<ir::MemrefType>(temporary.type);
  const Integers offsets = offsets_of(type.extents, type.strides);
  const std::int64_t n = std::ranges::find(offsets, view.start + offset) - offsets.begin();
  throw Fault("fault.unwritten", fmt::format("%{}[{}] is read but was never written", temporary.name,
                                             fmt::join(indices_of(n, type.extents), ", ")));
}

std::vector<Cell> Memory::read(const View& view, const Integers& offsets) {
  std::vector<Cell> cells;
  cells.reserve(offsets.size());
  for (const std::int64_t offset : offsets) cells.push_back(read(view, offset));
  return cells;
}

void Memory::write(const View& view, std::int64_t offset, const Cell& cell) {
  const std::int64_t position = position_of(view, offset);
  if (view.root == View::Root::temporary) {
    changes_.temporaries.at(view.number)[position] = cell;
  } else {
    changes_.arguments[view.number][position] = cell;
  }
}

void Memory::will_read(const View& view) {
  if (view.root == View::Root::argument) history_->note_reads(view, expectation_.read[view.number]);
}

void Memory::allow_also(const Changes& other) {
  for (std::size_t argument = 0; argument < other.arguments.size(); ++argument) {
    auto& ours = changes_.arguments[argument];
    const auto& theirs = other.arguments[argument];
    for (const auto& entry : theirs) {
      if (!ours.contains(entry.first)) ours[entry.first] = callers_value(argument, entry.first);
    }
    for (auto& [position, cell] : ours) {
      const auto found = theirs.find(position);
      cell = either(cell, found != theirs.end() ? found->second : callers_value(argument, position),
                    scalar_of_argument(argument));
    }
  }
  for (auto& [number, ours] : changes_.temporaries) {
    const auto theirs = other.temporaries.find(number);
    const ir::ScalarType type = ir::scalar_of(function_.values[number].type);
    for (std::size_t n = 0; n < ours.size(); ++n) {
      if (!ours[n].is_written) continue;
      const bool in_both = theirs != other.temporaries.end() && theirs->second[n].is_written;
      ours[n] = either(ours[n], in_both ? theirs->second[n] : unknown_cell(0), type);
    }
  }
}

void Memory::give_up_on(std::size_t argument, std::int64_t position) {
  auto& written = changes_.arguments[argument];
  if (!written.contains(position)) written[position] = callers_value(argument, position);
  written[position].error = infinity;
  written[position].is_exact = written[position].is_copy = false;
}

void Memory::move_to_expectation(std::size_t argument) {
  const ir::ScalarType type = scalar_of_argument(argument);
  std::vector<std::byte>& bytes = expectation_.after.arguments[argument].bytes;
  for (const auto& [position, cell] : changes_.arguments[argument]) {
    ir::write_scalar(type, &bytes[position * ir::size_of(type)], number_of(cell, type));
    expectation_.written[argument].push_back(
        {position, bound(cell), cell.is_copy, cell.or_nan, cell.or_infinite});
  }
  changes_.arguments[argument].clear();
}

void Memory::finish_item() {
  for (std::size_t argument = 0; argument < changes_.arguments.size(); ++argument) {
    if (!is_shared_result_[argument]) move_to_expectation(argument);
  }
}

void Memory::finish_call() {
  for (std::size_t argument = 0; argument < changes_.arguments.size(); ++argument)
    move_to_expectation(argument);
}

}  // namespace tensir::interp
