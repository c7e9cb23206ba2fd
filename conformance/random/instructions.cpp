// The instructions that write tensors.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "conformance/random/generator.h"

namespace tensir::conformance {

using interp::letters_where;
using ir::ScalarType;

Generator::Integers Generator::extents_of(const std::string& indices, const Letters& letters) {
  Integers extents;
  for (const char letter : indices) extents.push_back(letters.at(letter));
  return extents;
}

std::string Generator::spell(const std::string& letters, const std::string& bracketed) {
  std::string text;
  for (const char letter : letters) {
    text +=
        bracketed.find(letter) == std::string::npos ? std::string(1, letter) : fmt::format("[{}]", letter);
  }
  return text.empty() ? "_" : text;
}

std::string Generator::letters_of(const Memref& memref, Letters& letters, bool may_repeat) {
  std::string indices;
  for (const std::int64_t extent : memref.type.extents) {
    const auto twin = std::ranges::find_if(indices, [&](char letter) { return letters[letter] == extent; });
    const bool repeats = may_repeat && twin != indices.end() && random_.chance(0.2);
    indices += repeats ? *twin : static_cast<char>('a' + letters.size());
    letters[indices.back()] = extent;
  }
  return indices;
}

std::string Generator::new_letters(Letters& letters, std::int64_t count) {
  std::int64_t terms = 1;
  for (const auto& letter : letters) terms *= letter.second;
  std::string indices;
  while (std::ssize(indices) < count && letters.size() < 5) {
    std::int64_t next = extent();
    if (terms * next > most_terms_) next = extents_.front();
    if (terms * next > most_terms_) break;
    terms *= next;
    indices += static_cast<char>('A' + letters.size());
    letters[indices.back()] = next;
  }
  return indices;
}

std::string Generator::some_of(const std::string& letters, double share) {
  std::string some;
  for (const char letter : letters_where(letters, false, "")) {
    if (random_.chance(share)) some += letter;
  }
  return some;
}

std::string Generator::jumbled(std::string letters, bool may_repeat) {
  if (may_repeat && !letters.empty() && letters.size() < 3 && random_.chance(oddity_ / 4)) {
    letters += random_.pick(letters);
  }
  if (random_.chance(0.6)) random_.shuffle(letters);
  return letters;
}

Generator::Update Generator::any_update() {
  using enum Update;
  return random_.pick({log, log, log, log, log, product, sum, axpby, axpby});
}

void Generator::update_from(const Memref& source) {
  const Update kind = any_update();
  Letters letters;
  std::vector<Indexed> inputs{{source, letters_of(source, letters, true)}};
  const std::string own = letters_where(inputs[0].letters, false, "");
  const bool sums = kind == Update::log || kind == Update::sum;
  const std::string summed = sums ? some_of(own, 0.5) : "";
  const std::string kept = letters_where(own, false, summed);
  const std::int64_t more = kind == Update::sum ? 0 : random_.pick({0, kind == Update::log ? 1 : 0, 1, 2});
  const std::string added = new_letters(letters, more);

  Need need{
      .scalar = source.type.scalar, .may_convert = true, .may_be_sparse = true, .other_roots = {source.root}};
  if (kind == Update::log || kind == Update::product) {
    const std::string indices = jumbled(summed + some_of(kept, sums ? 0.15 : 0.7) + added, true);
    inputs.push_back({operand({extents_of(indices, letters), need.scalar, true, true}), indices});
    need.other_roots.push_back(inputs.back().memref.root);
  }
  const std::string indices = jumbled(kept + added, false);
  need.extents = extents_of(indices, letters);
  need.is_result = true;
  write_update(kind, inputs, {operand(need), indices});
}

void Generator::update_into(const Memref& result) {
  const Update kind = any_update();
  Letters letters;
  const std::string kept = letters_of(result, letters, false);
  const bool sums = kind == Update::log || kind == Update::sum;
  const std::string summed = sums ? new_letters(letters, random_.pick({0, 1, 1, 1, 1, 1, 2})) : "";
  const std::string first = some_of(kept, kind == Update::sum ? 1 : kind == Update::log ? 0.5 : 0.8);
  std::vector<std::string> lists{first + summed};
  if (kind == Update::log || kind == Update::product) {
    lists.push_back(summed + some_of(first, sums ? 0.15 : 0.7) + letters_where(kept, false, first));
  }
  std::vector<Indexed> inputs;
  for (const std::string& list : lists) {
    const std::string indices = jumbled(list, true);
    inputs.push_back(
        {operand({extents_of(indices, letters), result.type.scalar, true, true, false, {result.root}}),
         indices});
  }
  write_update(kind, inputs, {result, kept});
}

void Generator::update_in_place() {
  Memref result = any_result(true);
  if (result.is_blank) update_into(result);
  result.is_blank = false;
  Letters letters;
  const Indexed same{result, letters_of(result, letters, false)};
  if (random_.chance(0.3)) return write_update(Update::axpby, {same}, same);
  if (random_.chance(0.15)) return write_update(Update::product, {same, same}, same);
  const std::string indices = jumbled(some_of(same.letters, 0.6), true);
  const Memref other =
      operand({extents_of(indices, letters), result.type.scalar, true, true, false, {result.root}});
  write_update(Update::product, {same, {other, indices}}, same);
}

void Generator::update_between_halves() {
  Memref whole = any_result(false);
  if (whole.is_blank) update_into(whole);
  whole.is_blank = false;
  const Integers& extents = whole.type.extents;
  const std::size_t mode = extents.empty() ? 0 : random_.between(0, std::ssize(extents) - 1);
  if (extents.empty() || extents[mode] < 2) return update_into(whole);
  const std::int64_t half = extents[mode] / 2;
  std::vector<Memref> halves{part(whole, mode, 0, half),
                             part(whole, mode, extents[mode] - half, extents[mode])};
  random_.shuffle(halves);
  Letters letters;
  const std::string indices = letters_of(halves[0], letters, false);
  if (random_.chance(0.5)) return write_update(Update::axpby, {{halves[0], indices}}, {halves[1], indices});
  std::string read = indices;
  read[mode] = 'Z';
  const Memref matrix = operand({{half, half}, whole.type.scalar, true, true, false, {whole.root}});
  write_update(Update::log, {{matrix, {indices[mode], 'Z'}}, {halves[0], read}}, {halves[1], indices});
}

std::string Generator::scale(ScalarType type, bool is_signed, bool is_beta) {
  if (random_.chance(0.15)) return value(similar(type)).name;
  if (random_.chance(is_beta ? 0.2 : 0.02)) return "0";
  if (random_.chance(0.65)) return "1";
  if (!ir::is_float(type)) return random_.pick({"2", "3", is_signed ? "-1" : "100"});
  return random_.chance(0.1) ? "0.3" : random_.pick({"-1.0", "2.0", "0.5", "-3.0"});
}

void Generator::write_update(Update kind, std::vector<Indexed> inputs, const Indexed& result) {
  random_.shuffle(inputs);
  const ScalarType type = result.memref.type.scalar;
  bool is_signed = ir::is_signed_integer(type);
  const std::string looped = kind == Update::log ? some_of(result.letters, 0.1) : "";
  std::vector<std::string> lists;
  std::vector<std::string> names;
  std::vector<std::string> types;
  for (const auto& [memref, letters] : inputs) {
    is_signed = is_signed && ir::is_signed_integer(memref.type.scalar);
    lists.push_back(spell(letters, looped));
    names.push_back(memref.name);
    types.push_back(ir::to_string(memref.type));
    note_read(memref);
  }
  const std::string alpha = scale(type, is_signed, false);
  const std::string beta = result.memref.is_blank ? "0" : scale(type, is_signed, true);
  const bool names_precision = ir::is_float(type) && random_.chance(type_mixing_ / 2);
  constexpr std::array words{"log", "product", "sum", "axpby", "einsum"};
  line(fmt::format("{} {{{} to {}}}, {}, {}, {}, {} : {} to {}{}", words.at(static_cast<std::size_t>(kind)),
                   fmt::join(lists, ", "), spell(result.letters, looped), alpha, fmt::join(names, ", "), beta,
                   result.memref.name, fmt::join(types, ", "), ir::to_string(result.memref.type),
                   names_precision ? random_.pick({" in f32", " in f64"}) : ""));
  note_written(result.memref);
}

void Generator::apply() { apply_with(0); }

void Generator::apply_with(std::int64_t more_results) {
  Letters letters;
  std::vector<Indexed> inputs;
  Indexed result;
  const auto any_type = [&] { return random_.chance(0.12) ? integer_type() : main_scalar_; };
  if (random_.chance(0.6)) {
    const Memref source = any_input(false);
    inputs.push_back({source, letters_of(source, letters, true)});
    const std::string own = letters_where(inputs[0].letters, false, "");
    result.letters = jumbled(own + new_letters(letters, random_.pick({0, 0, 0, 1})), false);
    result.memref =
        operand({extents_of(result.letters, letters), any_type(), true, false, true, {source.root}});
  } else {
    result.memref = any_result(false);
    result.letters = letters_of(result.memref, letters, false);
    if (!result.memref.is_blank && random_.chance(0.6)) inputs.push_back(result);
  }
  std::vector<Indexed> results{result};
  std::vector<int> roots{result.memref.root};
  if (!inputs.empty()) roots.push_back(inputs[0].memref.root);
  for (; more_results > 0; --more_results) {
    const std::string indices = jumbled(result.letters, false);
    results.push_back(
        {operand({extents_of(indices, letters), any_type(), true, false, true, roots}), indices});
    roots.push_back(results.back().memref.root);
    if (!results.back().memref.is_blank && random_.chance(0.5)) inputs.push_back(results.back());
  }
  roots.clear();
  for (const Indexed& each : results) roots.push_back(each.memref.root);
  for (std::int64_t n = random_.between(0, 2); n > 0; --n) {
    const std::string indices = jumbled(some_of(result.letters, 0.8), true);
    inputs.push_back(
        {operand({extents_of(indices, letters), any_type(), true, false, false, roots}), indices});
  }

  std::vector<std::string> lists;
  std::string names;
  std::vector<std::string> types;
  std::vector<std::string> parameters;
  std::vector<Scalar> entries;
  for (const auto& [memref, indices] : inputs) {
    entries.push_back({name("%x"), memref.type.scalar});
    lists.push_back(spell(indices));
    names += memref.name + ", ";
    types.push_back(ir::to_string(memref.type));
    parameters.push_back(fmt::format("{}: {}", entries.back().name, ir::name_of(memref.type.scalar)));
    note_read(memref);
  }
  const auto of_results = [&](const std::function<std::string(const Indexed&)>& text_of) {
    std::vector<std::string> texts(results.size());
    std::ranges::transform(results, texts.begin(), text_of);
    return fmt::to_string(fmt::join(texts, ", "));
  };
  line(fmt::format("apply {{{} to {}}}, {}{} : {} to {} ({}) {{", fmt::join(lists, ", "),
                   of_results([](const Indexed& each) { return spell(each.letters); }), names,
                   of_results([](const Indexed& each) { return each.memref.name; }), fmt::join(types, ", "),
                   of_results([](const Indexed& each) { return ir::to_string(each.memref.type); }),
                   fmt::join(parameters, ", ")));
  in_apply_ = true;
  scope([&] {
    scalars_.insert(scalars_.end(), entries.begin(), entries.end());
    std::vector<std::string> yielded;
    for (const Indexed& each : results) {
      const ScalarType type = each.memref.type.scalar;
      if (entries.empty() && random_.chance(0.5)) {
        yielded.push_back(literal(type));
        continue;
      }
      Scalar x = entries.empty() ? value(type) : entries.front();
      for (std::size_t n = 1; n < entries.size(); ++n) x = combine(x, cast(entries[n], x.type).name);
      for (std::int64_t n = random_.between(0, 3); n > 0; --n) x = transform(x);
      yielded.push_back(cast(x, type).name);
      // The next result shares this one's work, or takes a mere entry.
      if (results.size() > 1 && !entries.empty()) entries = {random_.pick(entries), x};
      if (results.size() > 1 && !entries.empty() && random_.chance(0.3)) entries.pop_back();
    }
    line(fmt::format("yield {}", fmt::join(yielded, ", ")));
  });
  in_apply_ = false;
  line("}");
  for (const Indexed& each : results) note_written(each.memref);
}

void Generator::pack() {
  const bool unpacks = random_.chance(0.45);
  const Memref plain = unpacks ? any_result(false) : any_input(false);
  if (plain.type.extents.empty() || plain.type.extents.size() > 4)
    return unpacks ? update_into(plain) : update_from(plain);
  Integers outer(plain.type.extents.size());
  std::iota(outer.begin(), outer.end(), 0);
  Integers dims = outer;
  random_.shuffle(dims);
  dims.resize(random_.between(1, std::min<std::int64_t>(2, std::ssize(dims))));
  Integers tiles;
  Integers counts = plain.type.extents;
  bool is_partial = false;
  for (const std::int64_t mode : dims) {
    tiles.push_back(std::min<std::int64_t>(random_.pick({1, 2, 3, 4, 4, 8, 16}), counts[mode] + 1));
    is_partial = is_partial || counts[mode] % tiles.back() != 0;
    counts[mode] = (counts[mode] + tiles.back() - 1) / tiles.back();
  }
  std::string tiling = fmt::format("dims<{}> tiles<{}>", fmt::join(dims, ","), fmt::join(tiles, ","));
  if (random_.chance(0.5)) {
    random_.shuffle(outer);
    tiling += fmt::format(" outer<{}>", fmt::join(outer, ","));
  }
  Integers extents = tiles;
  for (const std::int64_t mode : outer) extents.push_back(counts[mode]);
  const Memref tiled = operand({extents, plain.type.scalar, false, false, !unpacks, {plain.root}});
  if (!unpacks && (is_partial || random_.chance(0.2)))
    tiling += fmt::format(" pad<{}>", literal(plain.type.scalar));
  const Memref& from = unpacks ? tiled : plain;
  const Memref& to = unpacks ? plain : tiled;
  line(fmt::format("{} {}, {}, {} : {} to {}", unpacks ? "unpack" : "pack", tiling, from.name, to.name,
                   ir::to_string(from.type), ir::to_string(to.type)));
  note_read(from);
  note_written(to);
}

}  // namespace tensir::conformance
