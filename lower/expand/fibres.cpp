#include "lower/expand/fibres.h"

#include <cmath>

namespace tensir::lower {
namespace {

using Edge = algebra::SumGraph::Edge;

class FibreWriter {
 public:
  FibreWriter(Expansion& expansion, const algebra::SumGraph& graph, const Fibres& fibres)
      : x_(expansion), graph_(graph), fibres_(fibres), nodes_(graph.nodes) {
    for (const Edge& edge : graph.edges) nodes_[edge.to].terms.push_back(edge);
    // A factor of 1 starts a sum for nothing.
    for (Node& node : nodes_) {
      if (node.terms.size() == 2 && node.terms[1].factor == 1) std::swap(node.terms[0], node.terms[1]);
    }
  }

  Block write(std::int64_t at_once) {
    std::vector<int> waiting;
    for (int node = graph_.inputs; node < graph_.nodes; ++node) {
      if (!is_pair(node)) waiting.push_back(node);
    }
    std::vector<bool> at_hand(graph_.nodes);
    while (!waiting.empty()) write_together(next_group(waiting, at_hand, at_once));
    return std::move(block_);
  }

 private:
  using Values = std::vector<Var>;  // for each fibre

  struct Node {
    std::vector<Edge> terms;  // that are still to be added
    Values values;
    bool is_planned = false;
  };

  // A sum of two terms is made when it is first needed, and so holds no register before.
  [[nodiscard]] bool is_pair(int node) const {
    return node >= graph_.inputs + graph_.outputs && !nodes_[node].is_planned &&
           nodes_[node].terms.size() == 2;
  }

  [[nodiscard]] bool can_follow(int node) const {
    return std::ranges::all_of(nodes_[node].terms, [&](const Edge& term) {
      return term.from < graph_.inputs || nodes_[term.from].is_planned ||
             (is_pair(term.from) && can_follow(term.from));
    });
  }

  // Sums with many terms in common. `at_hand` has the terms of the last group, and then those of this one.
  std::vector<int> next_group(std::vector<int>& waiting, std::vector<bool>& at_hand, std::int64_t size) {
    std::vector<int> group;
    while (std::ssize(group) < size && !waiting.empty()) {
      const auto likeness = [&](int node) {
        if (!can_follow(node)) return -1.0;
        const std::vector<Edge>& terms = nodes_[node].terms;
        const auto known = std::ranges::count_if(terms, [&](const Edge& term) { return at_hand[term.from]; });
        return (static_cast<double>(known) + 0.01 * static_cast<double>(terms.size())) /
               static_cast<double>(terms.size() + 1);
      };
      const auto best = std::ranges::max_element(waiting, {}, likeness);
      if (group.empty()) at_hand.assign(at_hand.size(), false);
      Node& node = nodes_[group.emplace_back(*best)];
      node.is_planned = true;
      at_hand[*best] = true;
      for (const Edge& term : node.terms) at_hand[term.from] = true;
      waiting.erase(best);
    }
    return group;
  }

  void write_together(const std::vector<int>& group) {
    for (const int node : group) {
      while (!nodes_[node].terms.empty()) {
        const int operand = nodes_[node].terms.front().from;
        const Values values = values_of(operand);
        for (const int other : group) {
          std::vector<Edge>& terms = nodes_[other].terms;
          const auto term = std::ranges::find(terms, operand, &Edge::from);
          if (term == terms.end()) continue;
          add(other, values, term->factor);
          terms.erase(term);
        }
      }
      if (graph_.is_output(node)) store(node);
    }
  }

  Values values_of(int number) {
    Node& node = nodes_[number];
    if (number < graph_.inputs && node.values.empty()) {
      for (std::size_t fibre = 0; fibre < fibres_.count; ++fibre)
        node.values.push_back(fibres_.load(block_, fibre, number));
    } else if (is_pair(number)) {
      const Values first = values_of(node.terms[0].from);
      const Values second = values_of(node.terms[1].from);
      add(number, first, node.terms[0].factor);
      add(number, second, node.terms[1].factor);
      node.terms.clear();
      node.is_planned = true;
    }
    return node.values;
  }

  void start(int number) {
    for (std::size_t fibre = 0; fibre < fibres_.count; ++fibre)
      nodes_[number].values.push_back(
          graph_.is_output(number) ? fibres_.start(block_, fibre, number - graph_.inputs) : none);
  }

  void add(int number, const Values& values, double factor) {
    using enum ir::ScalarOp;
    Values& sums = nodes_[number].values;
    if (sums.empty()) start(number);
    for (std::size_t fibre = 0; fibre < fibres_.count; ++fibre) {
      // Factors that differ only in sign share a register.
      const double taken = sums[fibre] != none ? std::abs(factor) : factor;
      const Var constant = std::abs(factor) == 1 ? none : x_.literal(block_, fibres_.type, taken);
      if (sums[fibre] != none) {
        block_.push_back({Accumulate{sums[fibre], fibres_.type, values[fibre], constant, factor < 0}});
      } else {
        const ir::ScalarOp op = constant != none ? mul : (factor == 1 ? cast : neg);
        sums[fibre] = x_.compute(block_, op, fibres_.type, values[fibre], constant);
      }
    }
  }

  void store(int number) {
    if (nodes_[number].values.empty()) start(number);
    for (std::size_t fibre = 0; fibre < fibres_.count; ++fibre) {
      const Var sum = nodes_[number].values[fibre];
      fibres_.store(block_, fibre, number - graph_.inputs,
                    sum != none ? sum : x_.literal(block_, fibres_.type, 0.0));
    }
  }

  Expansion& x_;
  const algebra::SumGraph& graph_;
  const Fibres& fibres_;
  std::vector<Node> nodes_;
  Block block_;
};

}  // namespace

Block expand_fibres(Expansion& expansion, const algebra::SumGraph& graph, const Fibres& fibres,
                    std::int64_t at_once) {
  return FibreWriter(expansion, graph, fibres).write(at_once);
}

}  // namespace tensir::lower
