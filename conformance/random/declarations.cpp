// Types, arguments, constants and temporaries.
#include <fmt/format.h>

#include <array>
#include <numeric>

#include "conformance/random/generator.h"

namespace tensir::conformance {
namespace {

// The structures that operators have: a band, blocks on the diagonal, or a Kronecker product with the
// identity.
std::vector<bool> structured_non_zeros(const interp::Integers& extents, interp::Random& random) {
  const std::int64_t structure = random.between(0, 3);
  const std::int64_t size = random.between(1, 6);
  const std::int64_t inner = random.between(1, 6);
  std::vector<bool> result(ir::entry_count(ir::packed_memref(ir::ScalarType::f64, extents)));
  for (std::int64_t n = 0; n < std::ssize(result); ++n) {
    const std::int64_t i = n % extents[0];
    const std::int64_t j = n / extents[0] % extents[1];
    const std::array<bool, 4> is_set{std::abs(i - j) < size, i / size == j / inner, i % size == j % size,
                                     i % inner == j % inner && i / (size * inner) == j / (size * inner)};
    result[n] = is_set.at(structure);
  }
  return result;
}

// Which entries are not zero: a structure, scattered ones with whole rows and columns missing, or a triangle.
std::vector<bool> non_zeros(const interp::Integers& extents, interp::Random& random) {
  if (extents.size() > 1 && random.chance(0.25)) return structured_non_zeros(extents, random);
  const double density = random.chance(0.03) ? 0 : random.pick({0.2, 0.5, 0.8, 1.0});
  const bool is_triangular = extents.size() > 1 && random.chance(0.2);
  const double missing = random.pick({0.0, 0.0, 0.25});
  std::vector<std::vector<bool>> is_missing;
  for (const std::int64_t extent : extents) {
    is_missing.emplace_back();
    for (std::int64_t n = 0; n < extent; ++n) is_missing.back().push_back(random.chance(missing));
  }
  std::vector<bool> result(ir::entry_count(ir::packed_memref(ir::ScalarType::f64, extents)));
  for (std::int64_t n = 0; n < std::ssize(result); ++n) {
    const interp::Integers indices = interp::indices_of(n, extents);
    bool is_set = random.chance(density) && !(is_triangular && indices[0] >= indices[1]);
    for (std::size_t mode = 0; mode < extents.size(); ++mode)
      is_set = is_set && !is_missing[mode][indices[mode]];
    result[n] = is_set;
  }
  return result;
}

}  // namespace

ir::MemrefType Generator::layout(ir::ScalarType scalar, const Integers& extents) {
  ir::MemrefType type = ir::packed_memref(scalar, extents);
  if (!random_.chance(oddity_)) return type;
  Integers modes(extents.size());
  std::iota(modes.begin(), modes.end(), 0);
  if (random_.chance(0.5)) random_.shuffle(modes);
  std::int64_t stride = random_.pick({1, 1, 1, 1, 2});
  for (const std::int64_t mode : modes) {
    type.strides[mode] = stride;
    stride = stride * extents[mode] + random_.pick({0, 0, 1, 3});
  }
  // A type that is spelled without strides has the packed ones, in a mode of extent 1 too.
  const ir::MemrefType packed = ir::packed_memref(scalar, extents);
  return type == packed ? packed : type;
}

ir::MemrefType Generator::sparse_layout(ir::ScalarType scalar, const Integers& extents) {
  ir::Pattern pattern{name("p"), extents[0], extents[1]};
  std::vector<std::string> entries;
  const std::vector<bool> is_set = non_zeros(extents, random_);
  for (std::int64_t n = 0; n < std::ssize(is_set); ++n) {
    if (!is_set[n]) continue;
    pattern.entries.push_back({n % extents[0], n / extents[0]});
    entries.push_back(fmt::format("({},{})", n % extents[0], n / extents[0]));
  }
  program_.globals.push_back(fmt::format("pattern @{} : {}x{} = [{}]", pattern.name, extents[0], extents[1],
                                         fmt::join(entries, ", ")));
  ir::MemrefType type = ir::packed_memref(scalar, extents);
  type.pattern = std::make_shared<const ir::Pattern>(std::move(pattern));
  return type;
}

ir::GroupType Generator::group_of(const ir::MemrefType& item) {
  using enum ir::GroupLayout;
  const bool differs = random_.chance(layout_mixing_);
  ir::GroupType group{item, differs ? random_.pick({pointers, distance, interleaved}) : layout_.value()};
  if (group.layout == interleaved) group.parameter = differs ? random_.pick({2, 4, 8, 16}) : block_width_;
  if (group.layout == distance)
    group.parameter = std::max<std::int64_t>(ir::span(item), 1) + random_.pick({0, 0, 1, 5});
  return group;
}

std::string Generator::declare(const ir::Type& type) {
  std::string argument = name("%a");
  program_.arguments.push_back(argument + ": " + ir::to_string(type));
  return argument;
}

// What follows the group in get_work_item: a neighbour's number, an offset, or nothing.
std::string Generator::item_choice(const ir::GroupType& group, bool is_read_only, double probability) {
  if (is_read_only && random_.chance(probability)) return " at " + index(random_.pick({1, 6, 45}));
  if (group.layout == ir::GroupLayout::interleaved || !random_.chance(probability)) return "";
  return ", " +
         index(group.layout == ir::GroupLayout::pointers ? 4 : group.parameter - ir::span(group.item) + 1);
}

Generator::Memref Generator::argument(const ir::MemrefType& type, bool is_written) {
  Memref memref{.type = type, .root = ++roots_};
  const bool is_item = layout_ && (is_written || random_.chance(0.75));
  const bool may_write = axis_results_.empty() && (is_item || !layout_);
  if (is_written || (may_write && random_.chance(0.3))) memref.writable_at = 0;
  if (is_item) {
    const ir::GroupType group = group_of(type);
    const std::string choice = item_choice(group, memref.writable_at == read_only, oddity_ / 2);
    const std::string declared = declare(group);
    memref.name = name("%m");
    line(fmt::format("{} = get_work_item {}{} : {}", memref.name, declared, choice, ir::to_string(group)));
    if (random_.chance(oddity_ / 2)) {
      Memref twin = memref;
      twin.name = name("%m");
      const std::string other = item_choice(group, memref.writable_at == read_only, 0.5);
      line(fmt::format("{} = get_work_item {}{} : {}", twin.name, declared, other, ir::to_string(group)));
      memrefs_.push_back(twin);
    }
  } else {
    memref.name = declare(type);
  }
  memrefs_.push_back(memref);
  return memref;
}

Generator::Memref Generator::constant(const ir::MemrefType& type) {
  std::vector<bool> is_set = non_zeros(type.extents, random_);
  if (type.pattern) {
    is_set.assign(is_set.size(), false);
    for (const ir::Pattern::Entry& entry : type.pattern->entries) {
      is_set[entry.row + entry.column * type.extents[0]] = random_.chance(0.9);
    }
  }
  const bool is_fractional = ir::is_float(type.scalar) && random_.chance(0.12);
  const bool is_signed = ir::is_float(type.scalar) || ir::is_signed_integer(type.scalar);
  std::vector<double> values;
  for (const bool set : is_set) {
    const auto size = static_cast<double>(random_.between(1, is_fractional ? 999 : 4));
    values.push_back(set ? size * (is_signed ? random_.sign() : 1) / (is_fractional ? 1000 : 1) : 0);
  }
  Memref memref{name("@k"), type, ++roots_};
  program_.globals.push_back(
      fmt::format("constant {} : {} = [{:g}]", memref.name, ir::to_string(type), fmt::join(values, ", ")));
  memrefs_.push_back(memref);
  return memref;
}

Generator::Memref Generator::temporary(const ir::MemrefType& type) {
  Memref memref{name("%t"), type, ++roots_, static_cast<int>(axis_results_.size()), true, region_};
  temporary_roots_.insert(memref.root);
  line(fmt::format("{} = alloca : {}", memref.name, ir::to_string(type)));
  return memref;
}

// An argument, or an entry of one that differs from item to item.
Generator::Scalar Generator::given_integer(ir::ScalarType type, const std::function<std::int64_t()>& draw) {
  constexpr std::int64_t items = 7;
  const bool varies = layout_ && !in_apply_ && random_.chance(0.7);
  ir::Tensor data = ir::zero_tensor(type, varies ? Integers{2, items} : Integers{});
  for (std::int64_t n = 0; n < ir::entry_count(data); ++n) ir::set_entry(data, n, draw());
  const ir::MemrefType item = ir::packed_memref(type, {2});
  const ir::Type declared = varies ? ir::Type(group_of(item)) : ir::Type(type);
  const std::string argument = declare(declared);
  program_.given[argument.substr(1)] = std::move(data);
  if (!varies) return {argument, type};
  const std::string memref = name("%m");
  Scalar loaded{name("%s"), type};
  line(fmt::format("{} = get_work_item {} : {}", memref, argument, ir::to_string(declared)));
  line(fmt::format("{} = load {}[{}] : {}", loaded.name, memref, random_.between(0, 1), ir::to_string(item)));
  return loaded;
}

}  // namespace tensir::conformance
