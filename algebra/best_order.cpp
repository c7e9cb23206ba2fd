#include "algebra/best_order.h"

#include <array>
#include <bit>
#include <limits>

namespace tensir::algebra {
namespace {

using AxisSet = std::uint64_t;
using InputSet = std::uint32_t;

AxisSet set_of(const Access& access) {
  AxisSet set = 0;
  for (const AxisId axis : axes_of(access)) set |= AxisSet{1} << axis;
  return set;
}

std::vector<AxisId> axes_in(AxisSet set) {
  std::vector<AxisId> axes;
  for (; set != 0; set &= set - 1) axes.push_back(std::countr_zero(set));
  return axes;
}

// The product of the extents of a set of axes, a byte of it at a time.
class Points {
 public:
  explicit Points(const std::vector<Index>& indices) : tables_((indices.size() + 7) / 8) {
    for (std::size_t byte = 0; byte < tables_.size(); ++byte) {
      tables_[byte][0] = 1;
      for (unsigned bits = 1; bits < 256; ++bits) {
        const std::size_t axis = 8 * byte + std::countr_zero(bits);
        tables_[byte][bits] = tables_[byte][bits & (bits - 1)] *
                              (axis < indices.size() ? static_cast<double>(indices[axis].extent) : 1);
      }
    }
  }

  double operator()(AxisSet set) const {
    double points = 1;
    for (std::size_t byte = 0; set != 0; set >>= 8U) points *= tables_[byte++][set & 255U];
    return points;
  }

 private:
  std::vector<std::array<double, 256>> tables_;
};

// What a set of inputs contracts to does not depend on the order within it: neither its indices, nor its
// zeros, nor the entries that are needed.
class Search {
 public:
  Search(const Operation& product, const Sparsity& sparsity, std::int64_t items, Counter& counter)
      : product_(product),
        counter_(counter),
        points_(product.indices),
        all_((InputSet{1} << product.inputs.size()) - 1),
        sets_(all_ + 1),
        flops_(all_ + 1, std::numeric_limits<double>::infinity()),
        demand_(sparsity.demand(product)) {
    InputSet shared = 0;
    bool has_zeros = demand_.share() < 1;
    for (std::size_t i = 0; i < product.inputs.size(); ++i) {
      const Access& input = product.inputs[i];
      masks_.push_back(sparsity.non_zeros(product, input));
      has_zeros = has_zeros || masks_[i].share() < 1;
      Set& leaf = sets_[InputSet{1} << i];
      leaf.axes = set_of(input);
      if (leaf.axes != 0) leaf.fastest = AxisSet{1} << axes_of(input).front();
      leaf.unmasked_density = sparsity.density(input);
      leaf.term_density = masks_[i].share() * leaf.unmasked_density;
      if (product.region == 0 && sparsity.is_shared(input)) shared |= InputSet{1} << i;
    }
    counts_zeros_ = has_zeros && product.inputs.size() <= most_counted_inputs;
    if (counts_zeros_) zeros_.resize(all_ + 1);
    describe_sets(shared, 1 / static_cast<double>(items));
  }

  PricedOrder run() {
    const double most_terms = std::get<Product>(product_.body).limits.terms * (1 + 1e-9);
    for (InputSet set = 1; set <= all_; ++set) {
      const InputSet rest = set & (set - 1);
      if (rest == 0) flops_[set] = flops_of_leaf(set);
      // The first part has the lowest input.
      for (InputSet second = rest; second != 0; second = (second - 1) & rest) {
        const InputSet first = set ^ second;
        const double parts = flops_[first] + flops_[second];
        if (parts >= flops_[set]) continue;
        const double flops = parts + flops_of_pair(first, second);
        if (flops >= flops_[set] ||
            points_(sets_[first].open & sets_[second].open & ~sets_[set].open) > most_terms)
          continue;
        flops_[set] = flops;
        sets_[set].second = second;
        sets_[set].fastest = fastest_of_pair(first, second);
      }
    }
    PricedOrder best{{}, flops_[all_]};
    if (best.flops < std::numeric_limits<double>::infinity()) add_pairs(all_, best.pairs);
    return best;
  }

 private:
  struct Set {
    AxisSet axes = 0;
    AxisSet open = 0;  // those that the result or another input has too
    double entries = 1;
    double term_density = 1;  // with all zeros taken to lie at random
    double density = 1;
    double unmasked_density = 1;
    double weight = 1;
    InputSet second = 0;  // of the best split
    AxisSet fastest = 0;  // the index of its first mode, after that split
  };
  struct Zeros {
    Conjunction non_zero;
    Conjunction demand;
    double live = 1;  // the share of entries that are both
  };

  void describe_sets(InputSet shared, double share_of_an_item) {
    for (InputSet set = 1; set <= all_; ++set) {
      const InputSet rest = set & (set - 1);
      sets_[set].axes = sets_[rest].axes | sets_[set ^ rest].axes;
      sets_[set].term_density = sets_[rest].term_density * sets_[set ^ rest].term_density;
    }
    const AxisSet result = set_of(product_.result.access);
    for (InputSet number = 1; number <= all_; ++number) {
      Set& set = sets_[number];
      set.open = set.axes & (sets_[all_ ^ number].axes | result);
      set.entries = points_(set.open);
      const bool is_small = set.entries <= most_tracked_entries;
      if (is_small || std::has_single_bit(number))
        set.density = std::min(1.0, set.term_density * points_(set.axes & ~set.open));
      if (is_small && (number & ~shared) == 0) set.weight = share_of_an_item;
    }
  }

  [[nodiscard]] Conjunction masks_of(InputSet set) const {
    Conjunction masks;
    for (; set != 0; set &= set - 1) masks.push_back(masks_[std::countr_zero(set)]);
    return masks;
  }

  const Zeros& zeros_of(InputSet set) {
    if (zeros_[set]) return *zeros_[set];
    Zeros& zeros = zeros_[set].emplace();
    const bool is_small = sets_[set].entries <= most_tracked_entries;
    const std::vector<AxisId> open = axes_in(sets_[set].open);
    if (is_small || std::has_single_bit(set)) zeros.non_zero = counter_.onto(masks_of(set), open);
    if (is_small || set == all_)
      zeros.demand = counter_.onto(masks_of(all_ ^ set) + Conjunction{demand_}, open);
    zeros.live = counter_.share(zeros.non_zero + zeros.demand);
    return zeros;
  }

  // The first term of an entry adds nothing. Each entry is written, even where an estimate finds it no term.
  double flops_of(InputSet number, double operations) {
    const Set& set = sets_[number];
    const double live = set.entries * (counts_zeros_ ? zeros_of(number).live : set.density);
    return set.weight * std::max(operations - live, std::has_single_bit(number) ? 0 : live);
  }

  // The indices that only this input has are summed first.
  double flops_of_leaf(InputSet leaf) {
    const Set& set = sets_[leaf];
    if (set.open == set.axes) return 0;
    const double share = counts_zeros_
                             ? counter_.share(masks_of(leaf) + zeros_of(leaf).demand) * set.unmasked_density
                             : set.term_density;
    return flops_of(leaf, points_(set.axes) * share);
  }

  double flops_of_pair(InputSet first, InputSet second) {
    const Set& a = sets_[first];
    const Set& b = sets_[second];
    const InputSet both = first | second;
    const double share =
        counts_zeros_
            ? counter_.share(zeros_of(first).non_zero + zeros_of(second).non_zero + zeros_of(both).demand) *
                  std::min(a.unmasked_density, b.unmasked_density)
            : a.density * b.density;
    // Among orders with as many flops, the one that leans least on zeros, and then has the longest vectors.
    constexpr double tie_break = 1e-9;
    const double points = points_(a.open | b.open);
    const double columns = points / points_(fastest_of_pair(first, second));
    return flops_of(both, 2 * points * share) + tie_break * (points + columns / 100);
  }

  // The larger operand's first mode stays, or a new index takes its place.
  [[nodiscard]] AxisSet fastest_of_pair(InputSet first, InputSet second) const {
    const bool is_second_larger = sets_[first].entries < sets_[second].entries;
    const Set& larger = sets_[is_second_larger ? second : first];
    const AxisSet open = sets_[first | second].open;
    const AxisSet added = open & ~larger.open;
    return (larger.fastest & open) != 0 ? larger.fastest : added & -added;
  }

  // Gives the number of the set's result.
  int add_pairs(InputSet set, Pairs& pairs) const {
    if (std::has_single_bit(set)) return std::countr_zero(set);
    const int first = add_pairs(set ^ sets_[set].second, pairs);
    const int second = add_pairs(sets_[set].second, pairs);
    pairs.emplace_back(first, second);
    return static_cast<int>(product_.inputs.size() + pairs.size()) - 1;
  }

  const Operation& product_;
  Counter& counter_;
  Points points_;
  InputSet all_;
  std::vector<Set> sets_;
  std::vector<double> flops_;  // of each set's best order
  Mask demand_;
  std::vector<Mask> masks_;
  bool counts_zeros_ = false;
  std::vector<std::optional<Zeros>> zeros_;
};

}  // namespace

PricedOrder best_order(const Operation& product, const Sparsity& sparsity, std::int64_t items,
                       Counter& counter) {
  return Search(product, sparsity, items, counter).run();
}

}  // namespace tensir::algebra
