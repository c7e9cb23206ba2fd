#include "plan/rewrites.h"

#include <fmt/format.h>

#include "algebra/inline.h"
#include "algebra/order.h"

namespace tensir::plan {
namespace {

// The writer's grouping may suit the vectors or the caches better, so a few flops are no reason to leave it.
constexpr double most_share_of_flops = 0.8;

// One pass over the program as it stands.
class Regrouper {
 public:
  Regrouper(const algebra::Program& program, std::int64_t items, algebra::Counter& counter)
      : program_(program), items_(items), counter_(counter), accesses_(algebra::count_accesses(program)) {}

  std::vector<algebra::Step> steps;
  bool left_inputs_out = false;  // of a chain that was regrouped

  void regroup(const algebra::Statements& list) {
    const algebra::Dataflow flow(program_, list, accesses_);
    std::vector<std::vector<std::size_t>> producers(list.size());
    for (std::size_t position = 0; position < list.size(); ++position) {
      if (const auto reader = flow.only_reader(position)) producers[*reader].push_back(position);
    }
    std::vector<bool> is_taken(list.size());
    for (std::size_t last = list.size(); last-- > 0;) {
      if (is_taken[last] || producers[last].empty()) continue;
      const Chain chain = chain_into(list, last, flow, producers);
      for (const std::size_t member : chain.members) is_taken[member] = true;
      if (chain.members.empty()) continue;
      const algebra::PricedOrder best = best_order(chain.product);
      if (best.flops >= most_share_of_flops * chain.written_flops ||
          algebra::why_not_order(program_, chain.product, best.pairs))
        continue;
      for (const std::size_t member : chain.members)
        steps.emplace_back(algebra::Inline{at(list, member).name, chain.product.name});
      steps.emplace_back(algebra::Order{chain.product.name, best.pairs});
      left_inputs_out = left_inputs_out || chain.is_cut;
    }
  }

  void order(const algebra::Operation& product) {
    if (!algebra::needs_order(product)) return;
    const algebra::Pairs pairs = best_order(product).pairs;
    algebra::require_order(program_, product, pairs);
    steps.emplace_back(algebra::Order{product.name, pairs});
  }

 private:
  struct Chain {
    algebra::Operation product;
    std::vector<std::size_t> members{};  // besides the last
    double written_flops = 0;
    bool is_cut = false;
  };

  static const algebra::Operation& at(const algebra::Statements& list, std::size_t position) {
    return std::get<algebra::Operation>(list[position].node);
  }

  algebra::PricedOrder best_order(const algebra::Operation& product) {
    if (!sparsity_) sparsity_.emplace(program_);
    return algebra::best_order(product, *sparsity_, items_, counter_);
  }

  // Takes in the costliest producer first, for as long as all zeros can be counted.
  Chain chain_into(const algebra::Statements& list, std::size_t last, const algebra::Dataflow& flow,
                   const std::vector<std::vector<std::size_t>>& producers) {
    Chain chain{at(list, last)};
    std::multimap<double, std::size_t, std::greater<>> candidates;
    const auto add_producers_of = [&](std::size_t member) {
      for (const std::size_t position : producers[member]) {
        if (!algebra::why_not_join(program_, at(list, position), chain.product))
          candidates.emplace(best_order(at(list, position)).flops, position);
      }
    };
    for (add_producers_of(last); !candidates.empty();) {
      const auto candidate = candidates.extract(candidates.begin());
      const std::size_t position = candidate.mapped();
      const algebra::Operation& producer = at(list, position);
      const auto is_kept = [&](const algebra::Access& input) {
        return flow.is_kept(input.buffer, position + 1, last);
      };
      if (!std::ranges::all_of(producer.inputs, is_kept) ||
          algebra::why_not_join(program_, producer, chain.product))
        continue;
      if (chain.product.inputs.size() + producer.inputs.size() - 1 > algebra::most_counted_inputs) {
        chain.is_cut = true;
        continue;
      }
      if (chain.members.empty()) chain.written_flops = best_order(chain.product).flops;
      chain.product = algebra::joined(producer, chain.product);
      chain.written_flops += candidate.key();
      chain.members.push_back(position);
      add_producers_of(position);
    }
    return chain;
  }

  const algebra::Program& program_;
  std::int64_t items_;
  algebra::Counter& counter_;
  std::vector<int> accesses_;
  std::optional<algebra::Sparsity> sparsity_;
};

}  // namespace

std::vector<algebra::Step> choose_orders(algebra::Program& program, std::int64_t items, Chains chains) {
  std::vector<algebra::Step> steps;
  const auto take = [&](const std::vector<algebra::Step>& found) {
    for (const algebra::Step& step : found) {
      if (const std::optional<std::string> reason = algebra::check(program, step))
        throw ir::Error(fmt::format("@{} cannot be ordered: {}", program.name, *reason));
      algebra::apply(program, steps.emplace_back(step));
    }
  };
  // A chain that is too long for one search is regrouped from its end, piece by piece.
  constexpr int most_passes = 40;
  algebra::Counter counter(1 << 25);
  for (int pass = 0; chains == Chains::regrouped && pass < most_passes; ++pass) {
    Regrouper regrouper(program, items, counter);
    algebra::for_each_list(program.body, [&](const algebra::Statements& list) { regrouper.regroup(list); });
    take(regrouper.steps);
    if (!regrouper.left_inputs_out) break;
  }
  counter = algebra::Counter(1 << 26);
  Regrouper regrouper(program, items, counter);
  algebra::for_each_operation(program, [&](const algebra::Operation& product) { regrouper.order(product); });
  take(regrouper.steps);
  return steps;
}

}  // namespace tensir::plan
