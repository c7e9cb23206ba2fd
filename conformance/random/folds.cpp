// gather, scatter_add and reduce.
#include <fmt/format.h>

#include <algorithm>

#include "conformance/random/generator.h"

namespace tensir::conformance {

using ir::ScalarType;

// No other instruction gets them, so they stay below the limit. Where an argument holds them as they are, the
// trials make them up.
Generator::Memref Generator::nodes(const Integers& extents, std::int64_t limit, bool is_open) {
  using enum ScalarType;
  const ir::MemrefType type = layout(random_.pick({i8, i16, i32, i32, i32, i64}), extents);
  const auto draw = [&] { return random_.between(-1, std::min<std::int64_t>(limit, 100) - 1); };
  if (!is_open && random_.chance(0.15)) {
    Integers values(ir::entry_count(type));
    std::ranges::generate(values, draw);
    Memref constant{name("@k"), type, ++roots_};
    program_.globals.push_back(
        fmt::format("constant {} : {} = [{}]", constant.name, ir::to_string(type), fmt::join(values, ", ")));
    return constant;
  }
  const std::size_t visible = memrefs_.size();
  const bool is_computed = random_.chance(0.2);
  Memref given = argument(type, false);
  memrefs_.resize(visible);
  if (!is_computed) return given;

  // The argument is the last that was declared with this item, before those that pick it.
  const auto declared = std::find_if(
      program_.arguments.rbegin(), program_.arguments.rend(),
      [&](const std::string& text) { return !program_.given.contains(names_in(text).front().substr(1)); });
  Integers all = extents;
  if (declared->find("group<") != std::string::npos) all.push_back(47);
  ir::Tensor data = ir::zero_tensor(type.scalar, all);
  for (std::int64_t n = 0; n < ir::entry_count(data); ++n) ir::set_entry(data, n, draw() + 1);
  program_.given[names_in(*declared).front().substr(1)] = std::move(data);
  Memref computed = temporary(layout(type.scalar, extents));
  Letters letters;
  const std::string indices = spell(letters_of(given, letters, false));
  const Scalar entry{name("%x"), type.scalar};
  line(fmt::format("apply {{{0} to {0}}}, {1}, {2} : {3} to {4} ({5}: {6}) {{", indices, given.name,
                   computed.name, ir::to_string(type), ir::to_string(computed.type), entry.name,
                   ir::name_of(type.scalar)));
  line("yield " + define("sub", type.scalar, {entry.name, "1"}).name);
  line("}");
  return computed;
}

// An argument that no other instruction gets.
Generator::Memref Generator::global_vector(ScalarType scalar, bool is_open) {
  Integers extents;
  for (std::int64_t n = random_.pick({0, 0, 0, 1, 1, 2}); n > 0; --n)
    extents.push_back(random_.between(1, 4));
  ir::MemrefType type = layout(scalar, extents);
  std::int64_t stride = 1;
  for (std::size_t mode = 0; mode < extents.size(); ++mode)
    stride = std::max(stride, type.strides[mode] * extents[mode]);
  type.strides.push_back(stride + (random_.chance(oddity_) ? 2 : 0));
  type.extents.push_back(is_open ? 1 : random_.pick({2, 5, 40, 300}));
  type.is_open = is_open;
  return {declare(type), type, ++roots_};
}

// A fold reads its result.
Generator::Memref Generator::written(Memref result) {
  if (result.is_blank) update_into(result);
  result.is_blank = false;
  return result;
}

void Generator::gather() {
  Memref source = random_.chance(0.5) ? any_input(false) : Memref{};
  if (source.type.extents.empty()) source = global_vector(main_scalar_, random_.chance(0.8));
  Letters letters;
  Integers extents(source.type.extents.begin(), source.type.extents.end() - 1);
  for (const std::int64_t extent : extents) letters[static_cast<char>('a' + letters.size())] = extent;
  const Integers picked = extents_of(new_letters(letters, random_.pick({0, 1, 1, 1, 2, 2, 3})), letters);
  const Memref indices =
      nodes(picked, source.type.is_open ? 30 : source.type.extents.back(), source.type.is_open);
  extents.insert(extents.end(), picked.begin(), picked.end());
  const Memref result = operand({extents, source.type.scalar, false, false, true, {source.root}});
  line(fmt::format("gather {}[{}], {} : {}, {} to {}", source.name, indices.name, result.name,
                   ir::to_string(source.type), ir::to_string(indices.type), ir::to_string(result.type)));
  note_read(source);
  note_written(result);
  if (source.type.is_open && random_.chance(0.2)) scalars_.push_back(load(source));
}

void Generator::scatter_add() {
  const bool is_global = axis_results_.empty() && random_.chance(0.7);
  Memref target = is_global ? global_vector(main_scalar_, random_.chance(0.7)) : written(any_result(false));
  if (const auto earlier = shared_results_.find("add");
      is_global && earlier != shared_results_.end() && random_.chance(0.5))
    target = earlier->second;
  if (target.type.extents.empty()) return reduce();
  if (is_global) shared_results_.emplace("add", target);
  if (is_global && !target.type.is_open && target.type.extents.size() > 1 && random_.chance(0.4))
    target = slice(target, 0, index(target.type.extents[0]));
  Letters letters;
  Integers extents(target.type.extents.begin(), target.type.extents.end() - 1);
  for (const std::int64_t extent : extents) letters[static_cast<char>('a' + letters.size())] = extent;
  const Integers picked = extents_of(new_letters(letters, random_.pick({0, 1, 1, 1, 2, 2, 3})), letters);
  const Memref indices =
      nodes(picked, target.type.is_open ? 30 : target.type.extents.back(), target.type.is_open);
  extents.insert(extents.end(), picked.begin(), picked.end());
  const Memref input = operand({extents, target.type.scalar, false, false, false, {target.root}});
  line(fmt::format("scatter_add {}, {}[{}] : {}, {} to {}", input.name, target.name, indices.name,
                   ir::to_string(input.type), ir::to_string(indices.type), ir::to_string(target.type)));
  note_read(input);
  if (!is_global) note_written(target);
}

void Generator::reduce() {
  const std::string fold = random_.pick({"add", "add", "min", "max"});
  const Memref input =
      random_.chance(0.15) ? fresh({{random_.pick({70, 129, 200, 520})}, main_scalar_}) : any_input(false);
  Letters letters;
  const std::string indices = letters_of(input, letters, true);
  const std::string kept = jumbled(some_of(indices, 0.35), false);
  Integers extents = extents_of(kept, letters);
  const bool is_shared = may_fold_across_items() && random_.chance(0.7);
  Memref result;
  if (is_shared) {
    // As in a histogram, the item may choose where it goes.
    const bool is_picked = random_.chance(0.3);
    if (is_picked) extents.push_back(random_.between(1, 5));
    result = {"", layout(input.type.scalar, extents), ++roots_};
    for (const auto& [how, earlier] : shared_results_) {
      if (how == fold && !earlier.type.is_open && earlier.type.extents == extents &&
          earlier.type.scalar == input.type.scalar)
        result = earlier;
    }
    if (result.name.empty()) result.name = declare(result.type);
    shared_results_.emplace(fold, result);
    if (is_picked) result = slice(result, extents.size() - 1, index(extents.back()));
  } else {
    result = written(operand({extents, input.type.scalar, false, false, true, {input.root}}));
  }
  line(fmt::format("reduce {} {{{} to {}}}, {}, {} : {} to {}", fold, spell(indices), spell(kept), input.name,
                   result.name, ir::to_string(input.type), ir::to_string(result.type)));
  note_read(input);
  if (!is_shared) note_written(result);
}

}  // namespace tensir::conformance
