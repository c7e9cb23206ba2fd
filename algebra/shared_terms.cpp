#include "algebra/shared_terms.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <queue>
#include <stdexcept>

namespace tensir::algebra {
namespace {

using Edge = SumGraph::Edge;

bool is_power_of_two(double value) {
  int exponent = 0;
  return std::abs(std::frexp(value, &exponent)) == 0.5;
}

bool is_exact_product(double a, double b, double product) { return std::fma(a, b, -product) == 0; }

// Which ratios may be taken out of a sum. A small one cannot bring an overflow much nearer.
struct Ratios {
  ir::ScalarType type = ir::ScalarType::f64;
  bool only_powers_of_two = false;

  [[nodiscard]] std::optional<double> of(double base, double other) const {
    constexpr double largest = 256;
    const double ratio = other / base;
    if (!(std::abs(ratio) <= largest && std::abs(ratio) >= 1 / largest) ||
        !is_exact_product(base, ratio, other))
      return std::nullopt;
    if (type == ir::ScalarType::f32 && static_cast<float>(ratio) != ratio) return std::nullopt;
    return only_powers_of_two && !is_power_of_two(ratio) ? std::nullopt : std::optional(ratio);
  }
};

// Greedy: the two nodes that have one ratio in the most sums become a sum of their own, again and again.
class PairSharer {
 public:
  PairSharer(const SumGraph& graph, Ratios ratios, int least_sums, int most_nodes)
      : graph_(graph), ratios_(ratios), least_sums_(least_sums), most_nodes_(most_nodes), uses_(graph.nodes) {
    for (const Edge& edge : graph.edges) uses_[edge.from].push_back({edge.to, edge.factor});
    for (Uses& uses : uses_) std::ranges::sort(uses);
  }

  SumGraph run() {
    for (int node = 0; node < graph_.nodes; ++node) offer_pairs_with(node);
    while (!offers_.empty() && graph_.nodes < most_nodes_) {
      const Offer claimed = offers_.top();
      offers_.pop();
      // A pair's sums hardly ever get more, so its offer is only checked when it is the best.
      const Offer offer = best_offer(claimed.base, claimed.other);
      if (!(offer < claimed)) share(offer);
      if (offer.sums >= least_sums_) offers_.push(offer);
    }
    graph_.edges.clear();
    for (int node = 0; node < graph_.nodes; ++node) {
      for (const auto& [sum, factor] : uses_[node]) graph_.edges.push_back({node, sum, factor});
    }
    return graph_;
  }

 private:
  using Uses = std::vector<std::pair<int, double>>;  // by rising sum

  // base + ratio * other
  struct Offer {
    int sums = 0;
    int base = 0;
    int other = 0;
    double ratio = 0;

    // A plain addition needs no constant.
    [[nodiscard]] auto rank() const { return std::tuple(sums, std::abs(ratio) == 1); }
    bool operator<(const Offer& offer) const { return rank() < offer.rank(); }
  };
  struct Later {
    bool operator()(const Offer& a, const Offer& b) const {
      return std::tuple(a.rank(), std::max(a.base, a.other), std::min(a.base, a.other)) <
             std::tuple(b.rank(), std::max(b.base, b.other), std::min(b.base, b.other));
    }
  };

  template <class Visit>
  void for_each_common_sum(int a, int b, Visit visit) const {
    auto second = uses_[b].begin();
    for (const auto& use : uses_[a]) {
      while (second != uses_[b].end() && second->first < use.first) ++second;
      if (second == uses_[b].end()) return;
      if (second->first == use.first) visit(use.first, use.second, second->second);
    }
  }

  Offer best_offer(int a, int b) {
    tally_.clear();
    const auto count = [&](int base, int other, std::optional<double> ratio) {
      if (!ratio) return false;
      auto same = std::ranges::find_if(
          tally_, [&](const Offer& offer) { return offer.base == base && offer.ratio == *ratio; });
      ++(same != tally_.end() ? *same : tally_.emplace_back(Offer{0, base, other, *ratio})).sums;
      return true;
    };
    const int low = std::min(a, b);
    const int high = std::max(a, b);
    for_each_common_sum(low, high, [&](int, double x, double y) {
      if (!count(low, high, ratios_.of(x, y))) count(high, low, ratios_.of(y, x));
    });
    return tally_.empty() ? Offer{} : *std::max_element(tally_.begin(), tally_.end());
  }

  void offer_pairs_with(int node) {
    for (int earlier = 0; earlier < node && std::ssize(uses_[node]) >= least_sums_; ++earlier) {
      if (std::ssize(uses_[earlier]) < least_sums_) continue;
      if (const Offer offer = best_offer(earlier, node); offer.sums >= least_sums_) offers_.push(offer);
    }
  }

  void share(const Offer& offer) {
    Uses taken;
    for_each_common_sum(offer.base, offer.other, [&](int sum, double base, double other) {
      if (ratios_.of(base, other) == offer.ratio) taken.emplace_back(sum, base);
    });
    const int shared = graph_.nodes++;
    for (const int node : {offer.base, offer.other}) {
      std::erase_if(uses_[node], [&](const auto& use) {
        return std::ranges::binary_search(taken, use.first, {}, &Uses::value_type::first);
      });
      uses_[node].emplace_back(shared, node == offer.base ? 1 : offer.ratio);
    }
    uses_.push_back(std::move(taken));
    offer_pairs_with(shared);
  }

  SumGraph graph_;
  Ratios ratios_;
  int least_sums_;
  int most_nodes_;
  std::vector<Uses> uses_;
  std::priority_queue<Offer, std::vector<Offer>, Later> offers_;
  std::vector<Offer> tally_;
};

SumGraph reversed(SumGraph graph) {
  for (Edge& edge : graph.edges) std::swap(edge.from, edge.to);
  return graph;
}

std::vector<std::vector<Edge>> terms_of(const SumGraph& graph) {
  std::vector<std::vector<Edge>> terms(graph.nodes);
  for (const Edge& edge : graph.edges) terms[edge.to].push_back(edge);
  return terms;
}

// That a term meets on its way to an output, with no fused multiplication and in the worst order.
std::int64_t most_roundings(const SumGraph& graph) {
  const std::vector<std::vector<Edge>> terms = terms_of(graph);
  std::vector<std::optional<std::int64_t>> known(graph.nodes);
  const std::function<std::int64_t(int)> roundings = [&](int node) {
    if (known[node]) return *known[node];
    std::int64_t most = 0;
    for (const Edge& edge : terms[node])
      most = std::max(
          most, roundings(edge.from) + (is_power_of_two(edge.factor) ? 0 : 1) + std::ssize(terms[node]) - 1);
    return known[node].emplace(most);
  };
  std::int64_t most = 0;
  for (int node = graph.inputs; node < graph.inputs + graph.outputs; ++node)
    most = std::max(most, roundings(node));
  return most;
}

// Inputs that sums have in common, and sums that outputs have in common; whichever goes first takes most.
SumGraph cheapest_graph(const SumGraph& matrix, Ratios ratios, int most_shared) {
  const int most_nodes = matrix.nodes + most_shared;
  const auto of_inputs = [&](const SumGraph& graph) {
    return PairSharer(graph, ratios, 2, most_nodes).run();
  };
  // Handing a sum to two outputs takes two operations.
  const auto of_outputs = [&](const SumGraph& graph) {
    return reversed(PairSharer(reversed(graph), ratios, 3, most_nodes).run());
  };
  return std::min(
      of_outputs(of_inputs(matrix)), of_inputs(of_outputs(matrix)),
      [](const SumGraph& a, const SumGraph& b) { return operation_count(a) < operation_count(b); });
}

}  // namespace

SumGraph share_terms(const SumGraph& matrix, ir::ScalarType type, std::int64_t terms, int most_shared) {
  if (!std::ranges::all_of(matrix.edges, [](const Edge& edge) { return std::isfinite(edge.factor); }))
    return matrix;
  // A planner asks for one matrix many times.
  constexpr std::size_t most_remembered = 256;
  static std::mutex mutex;
  static std::map<std::tuple<SumGraph, ir::ScalarType, std::int64_t, int>, SumGraph> remembered;
  const auto key = std::tuple(matrix, type, terms, most_shared);
  {
    const std::lock_guard lock(mutex);
    if (const auto found = remembered.find(key); found != remembered.end()) return found->second;
  }
  SumGraph graph = cheapest_graph(matrix, {type, false}, most_shared);
  if (most_roundings(graph) > terms) graph = cheapest_graph(matrix, {type, true}, most_shared);
  if (most_roundings(graph) > terms) graph = matrix;
  if (!multiplies_out(graph, matrix))
    throw std::logic_error("shared terms do not multiply out to their matrix");
  const std::lock_guard lock(mutex);
  if (remembered.size() == most_remembered) remembered.clear();
  return remembered[key] = graph;
}

bool multiplies_out(const SumGraph& graph, const SumGraph& matrix) {
  const std::vector<std::vector<Edge>> terms = terms_of(graph);
  std::vector<Edge> paths;
  bool is_exact = true;
  const std::function<void(int, int, double)> follow = [&](int node, int output, double product) {
    if (node < graph.inputs) paths.push_back({node, output, product});
    for (const Edge& edge : terms[node]) {
      is_exact = is_exact && (product == 1 || is_exact_product(product, edge.factor, product * edge.factor));
      follow(edge.from, output, product * edge.factor);
    }
  };
  for (int node = graph.inputs; node < graph.inputs + graph.outputs; ++node) follow(node, node, 1);
  std::vector<Edge> edges = matrix.edges;
  std::sort(paths.begin(), paths.end());
  std::sort(edges.begin(), edges.end());
  return is_exact && paths == edges;
}

std::int64_t operation_count(const SumGraph& graph) {
  std::vector<bool> starts_free(graph.nodes);
  for (const Edge& edge : graph.edges)
    starts_free[edge.to] = starts_free[edge.to] || (edge.factor == 1 && !graph.is_output(edge.to));
  return std::ssize(graph.edges) - std::count(starts_free.begin(), starts_free.end(), true);
}

}  // namespace tensir::algebra
