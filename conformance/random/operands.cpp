// Finding or making a memref of a given shape.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "conformance/random/generator.h"

namespace tensir::conformance {

using ir::ScalarType;

Generator::Integers Generator::shape() {
  Letters letters;
  const std::string indices = new_letters(letters, random_.pick({0, 1, 1, 2, 2, 2, 2, 2, 2, 3, 3, 4}));
  return extents_of(indices, letters);
}

ScalarType Generator::similar(ScalarType type) {
  if (!random_.chance(type_mixing_)) return type;
  return ir::is_float(type) ? random_.pick({ScalarType::f32, ScalarType::f64}) : integer_type();
}

bool Generator::fits(const Memref& memref, const Need& need) const {
  const ScalarType type = memref.type.scalar;
  return (need.may_convert ? ir::is_float(type) == ir::is_float(need.scalar) : type == need.scalar) &&
         (!memref.type.pattern || need.may_be_sparse) &&
         (!need.is_result || memref.writable_at == std::ssize(axis_results_)) &&
         std::ranges::count(need.other_roots, memref.root) == 0;
}

std::optional<Generator::Memref> Generator::recent(const std::function<bool(const Memref&)>& accept) {
  std::optional<Memref> found;
  for (auto memref = memrefs_.rbegin(); memref != memrefs_.rend(); ++memref) {
    if (std::ranges::count(axis_results_, memref->root) > 0 || !accept(*memref)) continue;
    found = *memref;
    if (random_.chance(0.55)) break;
  }
  return found;
}

Generator::Memref Generator::any_input(bool may_be_sparse) {
  const std::optional<Memref> found = recent([&](const Memref& memref) {
    return (may_be_sparse || !memref.type.pattern) && ir::entry_count(memref.type) <= most_terms_;
  });
  if (!found || random_.chance(0.1)) return fresh({shape(), main_scalar_, true, may_be_sparse});
  const ir::MemrefType& type = found->type;
  if (type.pattern || type.extents.empty() || !random_.chance(0.1 + oddity_ / 2)) return *found;
  // Reading only a part leaves some of the producer's work without a use.
  const std::size_t mode = random_.between(0, std::ssize(type.extents) - 1);
  if (random_.chance(0.3)) return slice(*found, mode, index(type.extents[mode]));
  const std::int64_t begin = random_.between(0, type.extents[mode] - 1);
  return part(*found, mode, begin, random_.between(begin + 1, type.extents[mode]));
}

Generator::Memref Generator::any_result(bool may_be_sparse) {
  const std::optional<Memref> found = recent([&](const Memref& memref) {
    return memref.writable_at == std::ssize(axis_results_) && (may_be_sparse || !memref.type.pattern) &&
           ir::entry_count(memref.type) <= most_terms_;
  });
  return found && random_.chance(0.7) ? *found : fresh({shape(), main_scalar_, true, may_be_sparse, true});
}

Generator::Memref Generator::operand(const Need& need) {
  const std::optional<Memref> same =
      recent([&](const Memref& memref) { return fits(memref, need) && memref.type.extents == need.extents; });
  if (same && random_.chance(0.6)) return *same;
  if (random_.chance(oddity_ + 0.05)) {
    const std::optional<Memref> whole = recent([&](const Memref& memref) {
      return fits(memref, need) && !memref.type.pattern && memref.type.extents.size() >= need.extents.size();
    });
    if (const std::optional<Memref> found = whole ? view_of(*whole, need.extents) : std::nullopt)
      return *found;
  }
  if (need.is_result || depth_ >= 2 || !random_.chance(0.2)) return fresh(need);
  Memref made = temporary(layout(need.may_convert ? similar(need.scalar) : need.scalar, need.extents));
  ++depth_;
  update_into(made);
  --depth_;
  made.is_blank = false;
  return made;
}

Generator::Memref Generator::fresh(const Need& need) {
  // A larger tensor around it, for each item of each trial, would take gigabytes.
  const bool is_large_item = layout_ && ir::entry_count(ir::packed_memref(need.scalar, need.extents)) > 65536;
  if (!random_.chance(oddity_) || is_large_item) return fresh_root(need);
  Need whole = need;
  whole.may_be_sparse = false;
  if (random_.chance(0.7)) {
    for (std::int64_t& extent : whole.extents) extent += random_.pick({0, 0, 1, 3});
    if (random_.chance(0.5)) whole.extents.push_back(random_.between(1, 4));
    if (random_.chance(0.4)) random_.shuffle(whole.extents);
    const Memref root = fresh_root(whole);
    return view_of(root, need.extents).value();
  }
  // Either one long mode, with any stride, or a mode split in two.
  ir::MemrefType type = ir::packed_memref(need.scalar, need.extents);
  const std::int64_t entries = ir::entry_count(type);
  const bool splits = entries % 2 == 0 && random_.chance(0.5);
  ir::MemrefType flat = ir::packed_memref(need.scalar, splits ? Integers{2, entries / 2} : Integers{entries});
  const std::int64_t stride = random_.pick({1, 1, 2});
  for (std::int64_t& each : flat.strides) each *= stride;
  for (std::int64_t& each : type.strides) each *= stride;
  const Memref root = !need.is_result || (axis_results_.empty() && random_.chance(0.5))
                          ? argument(flat, need.is_result)
                          : temporary(flat);
  return view(root, "reshape " + root.name, type);
}

Generator::Memref Generator::fresh_root(const Need& need) {
  const ScalarType scalar = need.may_convert ? similar(need.scalar) : need.scalar;
  if (need.is_result && (!axis_results_.empty() || random_.chance(0.55)))
    return temporary(layout(scalar, need.extents));
  const bool is_sparse =
      need.may_be_sparse && need.extents.size() == 2 && random_.chance(need.is_result ? 0.1 : 0.2);
  const ir::MemrefType type = is_sparse ? sparse_layout(scalar, need.extents) : layout(scalar, need.extents);
  if (!need.is_result && ir::entry_count(type) <= 400 && random_.chance(0.3)) return constant(type);
  return argument(type, need.is_result);
}

// Each mode, longest first, goes to a free mode of the whole that is long enough, so it fails only if it
// must.
std::optional<Generator::Memref> Generator::view_of(const Memref& whole, const Integers& extents) {
  const ir::MemrefType& outer = whole.type;
  std::vector<std::size_t> wanted(extents.size());
  std::iota(wanted.begin(), wanted.end(), 0);
  std::ranges::stable_sort(wanted, [&](std::size_t a, std::size_t b) { return extents[a] > extents[b]; });
  std::string letters(outer.extents.size(), '_');
  for (const std::size_t mode : wanted) {
    std::vector<std::size_t> free;
    for (std::size_t place = 0; place < letters.size(); ++place) {
      if (letters[place] == '_' && outer.extents[place] >= extents[mode]) free.push_back(place);
    }
    if (free.empty()) return std::nullopt;
    letters[random_.pick(free)] = static_cast<char>('a' + mode);
  }

  ir::MemrefType type{outer.scalar};
  std::vector<std::string> slices;
  for (std::size_t place = 0; place < letters.size(); ++place) {
    if (letters[place] == '_') {
      slices.push_back(index(outer.extents[place]));
      continue;
    }
    const std::int64_t extent = extents[letters[place] - 'a'];
    const std::int64_t begin = random_.between(0, outer.extents[place] - extent);
    slices.push_back(extent == outer.extents[place] ? ":" : fmt::format("{}:{}", begin, begin + extent));
    type.extents.push_back(extent);
    type.strides.push_back(outer.strides[place]);
  }
  const Memref cut =
      type == outer ? whole
                    : view(whole, fmt::format("subview {}[{}]", whole.name, fmt::join(slices, ", ")), type);
  std::erase(letters, '_');
  std::string sorted = letters;
  std::ranges::sort(sorted);
  if (sorted == letters) return cut;
  return view(cut, fmt::format("permute {{{} to {}}}, {}", letters, sorted, cut.name),
              {outer.scalar, extents, interp::strides_along(sorted, letters, type.strides)});
}

Generator::Memref Generator::view(const Memref& whole, const std::string& instruction, ir::MemrefType type) {
  Memref result{name("%v"), std::move(type), whole.root, whole.writable_at, whole.is_blank};
  line(fmt::format("{} = {} : {} to {}", result.name, instruction, ir::to_string(whole.type),
                   ir::to_string(result.type)));
  return result;
}

Generator::Memref Generator::slice(const Memref& whole, std::size_t mode, const std::string& index) {
  std::vector<std::string> slices(whole.type.extents.size(), ":");
  slices[mode] = index;
  ir::MemrefType type = whole.type;
  type.extents.erase(type.extents.begin() + static_cast<std::ptrdiff_t>(mode));
  type.strides.erase(type.strides.begin() + static_cast<std::ptrdiff_t>(mode));
  return view(whole, fmt::format("subview {}[{}]", whole.name, fmt::join(slices, ", ")), type);
}

Generator::Memref Generator::part(const Memref& whole, std::size_t mode, std::int64_t begin,
                                  std::int64_t end) {
  std::vector<std::string> slices(whole.type.extents.size(), ":");
  slices[mode] = fmt::format("{}:{}", begin, end);
  ir::MemrefType type = whole.type;
  type.extents[mode] = end - begin;
  return view(whole, fmt::format("subview {}[{}]", whole.name, fmt::join(slices, ", ")), type);
}

void Generator::note_written(Memref memref) {
  if (temporary_roots_.contains(memref.root)) unread_.insert(memref.root);
  memref.is_blank = false;
  memrefs_.push_back(std::move(memref));
}

}  // namespace tensir::conformance
