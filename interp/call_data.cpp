#include "interp/call_data.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <numeric>

#include "interp/cell.h"
#include "interp/node_data.h"
#include "interp/random.h"
#include "interp/usage.h"
#include "ir/limits.h"

namespace tensir::interp {
namespace {

std::int64_t items_in(const ir::Value& argument, const ir::Tensor& tensor) {
  const auto& group = std::get<ir::GroupType>(argument.type);
  if (tensor.extents.size() == group.item.extents.size() + 1) return tensor.extents.back();
  return ir::to_memory(argument, tensor).items;  // which refuses the shape
}

void require_known_names(const ir::Function& function, const Given& given) {
  std::vector<std::string> names;
  for (const ir::ValueId argument : function.body.parameters)
    names.push_back(ir::value_of(function, argument).name);
  for (const auto& entry : given) {
    if (std::ranges::find(names, entry.first) != names.end()) continue;
    throw ir::Error(fmt::format("@{} has no argument %{}; it has {}{}", function.name, entry.first,
                                names.empty() ? "none" : "%", fmt::join(names, ", %")));
  }
}

// How far an offset or an item number may reach, as far as the program and the given integers tell.
std::int64_t farthest_index(const ir::Function& function, const Usage& usage, const Given& given) {
  constexpr std::int64_t most = std::int64_t{1} << 24;  // past it, a fault is likelier than a real index
  std::int64_t farthest = usage.largest_literal <= most ? usage.largest_literal : 0;
  for (std::size_t n = 0; n < usage.arguments.size(); ++n) {
    const ir::Value& argument = argument_of(function, n);
    if (!usage.arguments[n].indexes || ir::is_float(ir::scalar_of(argument.type))) continue;
    const auto found = given.find(argument.name);
    if (found == given.end()) {
      throw ir::Error(
          fmt::format("argument %{0} of @{1} is used as an index, so it must be given, as in --arg {0}={2}",
                      argument.name, function.name,
                      std::holds_alternative<ir::ScalarType>(argument.type) ? "0" : "FILE.npy"));
    }
    for (std::int64_t position = 0; position < ir::entry_count(found->second); ++position) {
      const double value = std::visit([](auto x) { return std::abs(static_cast<double>(x)); },
                                      ir::entry(found->second, position));
      if (value <= most) farthest = std::max(farthest, static_cast<std::int64_t>(value));
    }
  }
  return farthest;
}

// A group's tensor with at least so many items, by repeating those that it has.
ir::Tensor repeated(const ir::Value& argument, const ir::Tensor& tensor, std::int64_t items) {
  if (tensor.bytes.empty())
    throw ir::Error(fmt::format("argument %{} is given with no items", argument.name));
  std::vector<std::int64_t> extents = tensor.extents;
  extents.back() = items;
  ir::Tensor result = ir::zero_tensor(tensor.scalar, extents);
  for (std::size_t done = 0; done < result.bytes.size(); done += tensor.bytes.size()) {
    std::memcpy(&result.bytes[done], tensor.bytes.data(),
                std::min(tensor.bytes.size(), result.bytes.size() - done));
  }
  return result;
}

// Gives each item of a `pointers` group `room` scalars on both sides.
void spread_items(const ir::Value& argument, ir::ArgumentMemory& memory, std::int64_t room, Random* order) {
  const ir::MemrefType& type = std::get<ir::GroupType>(argument.type).item;
  const std::int64_t size = ir::size_of(type.scalar);
  const std::int64_t span = ir::span(type);
  const std::int64_t distance = span + 2 * room;
  if (memory.items > 0 && distance * size > ir::limits::allocation_bytes / memory.items) {
    throw ir::Error(fmt::format("argument %{} needs too much memory for its offsets", argument.name));
  }
  std::vector<std::int64_t> slots(memory.items);
  std::iota(slots.begin(), slots.end(), 0);
  if (order != nullptr) order->shuffle(slots);
  std::vector<std::byte> bytes(memory.items * distance * size);
  for (std::int64_t item = 0; item < memory.items; ++item) {
    const std::int64_t start = slots[item] * distance + room;
    std::copy_n(memory.bytes.begin() + memory.item_starts[item] * size, span * size,
                bytes.begin() + start * size);
    memory.item_starts[item] = start;
  }
  memory.bytes = std::move(bytes);
}

// Seeded values keep away from zero, so that every term weighs something and a divisor is safe.
ir::Number random_number(ir::ScalarType type, const DataRecipe& recipe, double density, Random& random) {
  const int amplitude = recipe.amplitude;
  if (!ir::is_float(type)) {
    if (recipe.thins_all && !random.chance(density)) return std::int64_t{0};
    return random.between(1, recipe.thins_all ? amplitude : 9) *
           (ir::is_signed_integer(type) ? random.sign() : 1);
  }
  if (recipe.specials > 0 && random.chance(recipe.specials)) {
    const FloatFormat& format = format_of(type);
    const double value =
        random.pick({std::nan(""), infinity, 0.0, 0.0, 3 * format.smallest, format.largest / 3});
    return (recipe.extremes || !std::isfinite(value) ? value : 0.0) * random.sign();
  }
  if (amplitude == 0) {
    const double value = 1.5 * random.fraction() - 0.75;
    return value + std::copysign(0.25, value);
  }
  if (!random.chance(density)) return 0.0;
  return static_cast<double>(random.between(1, amplitude)) * random.sign();
}

}  // namespace

std::optional<std::int64_t> given_items(const ir::Function& function, const Given& given) {
  const Usage usage = usage_of(function);
  std::optional<std::int64_t> items;
  std::string first;
  for (std::size_t n = 0; n < usage.arguments.size(); ++n) {
    const ir::Value& argument = argument_of(function, n);
    const auto found = given.find(argument.name);
    if (found == given.end() || !std::holds_alternative<ir::GroupType>(argument.type)) continue;
    const std::int64_t count = items_in(argument, found->second);
    if (usage.arguments[n].with_at) continue;
    if (items && *items != count) {
      throw ir::Error(
          fmt::format("argument %{} has {} items, but %{} has {}", argument.name, count, first, *items));
    }
    items = count;
    first = argument.name;
  }
  return items;
}

ir::Call make_call(const ir::Function& function, const Given& given, const DataRecipe& recipe) {
  require_known_names(function, given);
  const Usage usage = usage_of(function);
  const std::int64_t farthest = farthest_index(function, usage, given);
  const NodeData nodes(function, usage, given, recipe.items, recipe.few_nodes);
  ir::Call call{.count = ir::has_group(function) ? recipe.items : 1};
  for (std::size_t n = 0; n < usage.arguments.size(); ++n) {
    const ir::Value& argument = argument_of(function, n);
    const ArgumentUsage& used = usage.arguments[n];
    const ir::ScalarType type = ir::scalar_of(argument.type);
    const auto* group = std::get_if<ir::GroupType>(&argument.type);
    const auto found = given.find(argument.name);
    const bool is_given = found != given.end();
    Random random(recipe.seed, n);

    ir::ArgumentMemory memory;
    const std::int64_t items = used.with_at ? std::max(recipe.items, farthest + 1) : recipe.items;
    const bool makes_nodes = used.node_limit && !used.indexes && (!is_given || recipe.few_nodes > 0);
    if (makes_nodes) {
      memory = nodes.indices(argument, used, items, random);
    } else if (is_given) {
      memory = ir::to_memory(argument, found->second);
      const bool needs_all_items = group != nullptr && (used.as_current_item || !used.with_at);
      if (needs_all_items && memory.items < recipe.items) {
        memory = ir::to_memory(argument, repeated(argument, found->second, recipe.items));
      }
    } else {
      memory = ir::zero_memory(argument, group != nullptr ? items : nodes.open_extent());
    }
    if (group != nullptr && group->layout == ir::GroupLayout::pointers &&
        (used.with_offset || recipe.scatter)) {
      spread_items(argument, memory, used.with_offset ? farthest : 1, recipe.scatter ? &random : nullptr);
    }

    const bool replaces = recipe.amplitude > 0 && ir::is_float(type) && !used.indexes;
    const bool stays_zero = recipe.zero_betas && used.is_beta;
    const double density =
        std::holds_alternative<ir::ScalarType>(argument.type) && !recipe.thins_all ? 1 : recipe.density;
    if ((!is_given || replaces) && !stays_zero && !makes_nodes) {
      for (std::size_t byte = 0; byte < memory.bytes.size(); byte += ir::size_of(type)) {
        ir::write_scalar(type, &memory.bytes[byte], random_number(type, recipe, density, random));
      }
    }
    call.arguments.push_back(std::move(memory));
  }
  return call;
}

ir::Call plain_call(const ir::Function& function, const Given& given, std::int64_t items,
                    std::uint64_t seed) {
  return make_call(function, given, {.items = items, .seed = seed});
}

void poison_unread(const ir::Function& function, ir::Call& call, Expectation& expectation) {
  for (std::size_t n = 0; n < call.arguments.size(); ++n) {
    const ir::ScalarType type = ir::scalar_of(argument_of(function, n).type);
    const std::int64_t size = ir::size_of(type);
    std::vector<bool> is_written(expectation.read[n].size());
    for (const WrittenEntry& entry : expectation.written[n]) is_written[entry.position] = true;
    for (std::size_t position = 0; position < is_written.size(); ++position) {
      if (expectation.read[n][position]) continue;
      // Signalling NaNs that differ from place to place: arithmetic on one changes it, and so does a copy
      // from elsewhere. An integer is far too large for an index.
      const std::uint64_t tag = 1 + (position + 7919 * n) % 0xfffff;
      std::byte* scalar = &call.arguments[n].bytes[position * size];
      if (type == ir::ScalarType::f32) {
        ir::write_scalar(ir::ScalarType::u32, scalar, static_cast<std::int64_t>(0x7f800000 | tag));
      } else if (type == ir::ScalarType::f64) {
        ir::write_scalar(ir::ScalarType::u64, scalar, static_cast<std::int64_t>(0x7ff0000000000000 | tag));
      } else {
        ir::write_scalar(type, scalar, static_cast<std::int64_t>((0x60ULL << (8 * size - 8)) + tag % 31));
      }
      if (!is_written[position])
        std::memcpy(&expectation.after.arguments[n].bytes[position * size], scalar, size);
    }
  }
}

}  // namespace tensir::interp
