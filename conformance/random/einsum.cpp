// Products of several inputs, in one instruction or in a chain.
#include "conformance/random/generator.h"

namespace tensir::conformance {

void Generator::einsum() {
  // Its best order costs far less than all its terms.
  const std::int64_t most_points = 8 * most_terms_;
  Letters letters;
  std::string all;
  std::int64_t points = 1;
  for (std::int64_t n = random_.between(1, 8); n > 0; --n) {
    const std::int64_t next = extent();
    if (points * next > most_points) continue;
    points *= next;
    all += static_cast<char>('a' + letters.size());
    letters[all.back()] = next;
  }

  std::vector<Indexed> inputs;
  Need result{.scalar = main_scalar_, .may_convert = true, .may_be_sparse = true, .is_result = true};
  std::string used;
  for (std::int64_t n = random_.pick({1, 2, 3, 3, 3, 4, 4, 5, 6, 7, 8}); n > 0; --n) {
    random_.shuffle(all);
    std::string indices = all.substr(0, random_.pick({0, 1, 2, 2, 2, 2, 3, 3}));
    if (!indices.empty() && indices.size() < 3 && random_.chance(0.1)) indices += indices.front();
    Need need{extents_of(indices, letters), main_scalar_, true, true};
    const bool is_sparse = indices.size() == 2 && random_.chance(0.25);
    inputs.push_back(
        {is_sparse ? argument(sparse_layout(main_scalar_, need.extents), false) : operand(need), indices});
    result.other_roots.push_back(inputs.back().memref.root);
    used += indices;
  }
  const std::string kept = jumbled(some_of(used, 0.5).substr(0, 4), false);
  result.extents = extents_of(kept, letters);
  write_update(Update::einsum, inputs, {operand(result), kept});
}

// Constants that act on one mode after each other, as the factors of an operator do.
void Generator::chain_of_matrices() {
  Letters letters;
  Indexed passed{any_input(false), ""};
  passed.letters = letters_of(passed.memref, letters, false);
  if (passed.letters.empty() || ir::entry_count(passed.memref.type) > most_terms_ / 2)
    return update_from(passed.memref);
  const ir::ScalarType scalar = passed.memref.type.scalar;
  const std::size_t mode = random_.between(0, std::ssize(passed.letters) - 1);
  for (std::int64_t n = random_.between(2, 3); n > 0; --n) {
    const char summed = passed.letters[mode];
    const char row = summed == 'y' ? 'z' : 'y';
    letters[row] =
        random_.chance(0.5) ? letters[summed] : std::min<std::int64_t>(extent(), 2 * letters[summed]);
    Indexed next = passed;
    next.letters[mode] = row;
    next.memref = temporary(ir::packed_memref(scalar, extents_of(next.letters, letters)));
    const std::string indices{row, summed};
    write_update(Update::log,
                 {{constant(ir::packed_memref(scalar, extents_of(indices, letters))), indices}, passed},
                 next);
    passed = next;
    passed.memref.is_blank = false;
  }
}

}  // namespace tensir::conformance
