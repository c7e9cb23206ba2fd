#include "interp/contraction_order.h"

#include <algorithm>
#include <bit>
#include <limits>

namespace tensir::interp {
namespace {

using LetterSet = std::uint64_t;

LetterSet set_of(std::string_view letters) {
  LetterSet set = 0;
  for (const char letter : letters) set |= LetterSet{1} << (letter - 'A');
  return set;
}

std::string letters_in(LetterSet set) {
  std::string letters;
  for (; set != 0; set &= set - 1) letters += static_cast<char>('A' + std::countr_zero(set));
  return letters;
}

// The operands that are still to be contracted.
class Network {
 public:
  using Pair = std::pair<std::size_t, std::size_t>;

  Network(const ContractionOrder& order, LetterSet result) : order_(order), result_(result) {}

  std::vector<LetterSet> operands;

  // The indices of the pair that anything else has.
  [[nodiscard]] LetterSet kept(Pair pair) const {
    LetterSet elsewhere = result_;
    for (std::size_t n = 0; n < operands.size(); ++n)
      elsewhere |= n == pair.first || n == pair.second ? 0 : operands[n];
    return (operands[pair.first] | operands[pair.second]) & elsewhere;
  }

  // Gives the number of products. The result takes the first one's place.
  double join(Pair pair) {
    const double products = points(operands[pair.first] | operands[pair.second]);
    operands[pair.first] = kept(pair);
    operands.erase(operands.begin() + static_cast<std::ptrdiff_t>(pair.second));
    return products;
  }

  // Each pair is judged by what a greedy order costs from there.
  [[nodiscard]] Pair next_pair() const {
    return least([&](Pair pair) {
      Network rest = *this;
      double products = rest.join(pair);
      while (rest.operands.size() > 1) products += rest.join(rest.most_shrinking_pair());
      return products;
    });
  }

 private:
  [[nodiscard]] double points(LetterSet set) const {
    double count = 1;
    for (; set != 0; set &= set - 1)
      count *= static_cast<double>(order_.extents['A' + std::countr_zero(set)]);
    return count;
  }

  template <class Cost>
  [[nodiscard]] Pair least(Cost cost) const {
    std::pair<double, Pair> best{std::numeric_limits<double>::infinity(), {0, 1}};
    for (std::size_t second = 1; second < operands.size(); ++second) {
      for (std::size_t first = 0; first < second; ++first)
        best = std::min(best, {cost(Pair{first, second}), Pair{first, second}});
    }
    return best.second;
  }

  [[nodiscard]] Pair most_shrinking_pair() const {
    return least([&](Pair pair) {
      return points(kept(pair)) - points(operands[pair.first]) - points(operands[pair.second]);
    });
  }

  const ContractionOrder& order_;
  LetterSet result_;
};

}  // namespace

Integers ContractionOrder::extents_of(std::string_view letters) const {
  Integers result;
  for (const char letter : letters) result.push_back(extents[letter]);
  return result;
}

double ContractionOrder::points(std::string_view letters) const {
  double count = 1;
  for (const char letter : letters) count *= static_cast<double>(extents[letter]);
  return count;
}

double ContractionOrder::inputs() const {
  return static_cast<double>(
      1 + std::ranges::count_if(steps, [](const Contraction& step) { return step.b.has_value(); }));
}

double ContractionOrder::products() const {
  double count = 0;
  for (const Contraction& step : steps) count += points(step.kept) * points(step.summed);
  return count;
}

double ContractionOrder::all_terms() const {
  double count = 1;
  for (const Contraction& step : steps) count *= points(step.summed);
  return count;
}

double ContractionOrder::own_terms() const {
  double count = 0;
  for (const Contraction& step : steps) count += points(step.summed);
  return count;
}

ContractionOrder contraction_order(const ir::LinearUpdate& update) {
  ContractionOrder order;
  const auto note_extents = [&](const ir::Indices& indices, const ir::Operand& operand) {
    const Integers& extents = std::get<ir::MemrefType>(operand.stated.value().type).extents;
    for (std::size_t mode = 0; mode < extents.size(); ++mode)
      order.extents[indices.letters[mode]] = extents[mode];
  };
  note_extents(update.map.result, update.result);
  Network network(order, set_of(update.map.result.letters));
  const std::size_t inputs = update.inputs.size();
  std::vector<std::size_t> numbers;
  for (std::size_t n = 0; n < inputs; ++n) {
    note_extents(update.map.inputs[n], update.inputs[n]);
    network.operands.push_back(set_of(update.map.inputs[n].letters));
    numbers.push_back(n);
  }
  const auto add_step = [&](std::size_t first, std::optional<std::size_t> second) {
    const LetterSet kept = network.kept({first, second.value_or(first)});
    const LetterSet summed = network.operands[first] & ~kept;
    order.steps.push_back({numbers[first], std::nullopt, letters_in(kept), letters_in(summed)});
    if (second) order.steps.back().b = numbers[*second];
    numbers[first] = inputs + order.steps.size() - 1;
  };
  // An index that only one input has is summed first.
  for (std::size_t n = 0; n < inputs; ++n) {
    if (inputs > 1 && network.kept({n, n}) == network.operands[n]) continue;
    add_step(n, std::nullopt);
    network.operands[n] = network.kept({n, n});
  }
  while (network.operands.size() > 1) {
    const Network::Pair pair = network.next_pair();
    add_step(pair.first, pair.second);
    network.join(pair);
    numbers.erase(numbers.begin() + static_cast<std::ptrdiff_t>(pair.second));
  }
  order.steps.back().kept = update.map.result.letters;
  return order;
}

}  // namespace tensir::interp
