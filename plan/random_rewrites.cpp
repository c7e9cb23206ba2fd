#include <numeric>

#include "algebra/order.h"
#include "plan/random_draws.h"
#include "plan/rewrites.h"

namespace tensir::plan {
namespace {

// Proposes steps blindly, like the proposer of steps on loops.
class RewriteProposer : RandomDraws {
 public:
  RewriteProposer(algebra::Program& program, std::uint64_t seed) : RandomDraws(~seed), program_(program) {}

  std::vector<algebra::Step> run() {
    const std::vector<algebra::Operation> written = operations();
    for (const algebra::Operation& producer : written) {
      for (const algebra::Operation& other : written) {
        if (one_in(2)) propose(algebra::Stack{{producer.name, other.name}});
        if (one_in(2) && is_small(producer) && is_small(other) && has_an_order({producer.name, other.name}))
          propose(algebra::Inline{producer.name, other.name});
      }
    }
    // The others get their best order.
    for (const algebra::Operation& product : operations()) {
      if (algebra::needs_order(product) && is_small(product) && !one_in(4))
        propose(algebra::Order{product.name, any_pairs(static_cast<int>(product.inputs.size()))});
    }
    return steps_;
  }

 private:
  [[nodiscard]] std::vector<algebra::Operation> operations() const {
    std::vector<algebra::Operation> all;
    algebra::for_each_operation(program_, [&](const algebra::Operation& operation) {
      if (std::holds_alternative<algebra::Product>(operation.body)) all.push_back(operation);
    });
    return all;
  }

  // So that even its worst order is quick to run.
  static bool is_small(const algebra::Operation& product) {
    double points = 1;
    for (const algebra::Index& index : product.indices) points *= static_cast<double>(index.extent);
    return points <= 20'000;
  }

  // Every order of what is inlined may have longer sums than were written.
  [[nodiscard]] bool has_an_order(const algebra::Inline& step) const try {
    if (algebra::check(program_, step)) return false;
    algebra::Program inlined = program_;
    algebra::apply(inlined, step);
    algebra::order_remaining(inlined);
    return true;
  } catch (const ir::Error&) {
    return false;
  }

  algebra::Pairs any_pairs(int inputs) {
    std::vector<int> left(inputs);
    std::iota(left.begin(), left.end(), 0);
    const auto take = [&] {
      const int operand = any(left);
      std::erase(left, operand);
      return operand;
    };
    algebra::Pairs pairs;
    while (left.size() > 1) {
      const int first = take();
      pairs.emplace_back(first, take());
      left.push_back(inputs + static_cast<int>(pairs.size()) - 1);
    }
    return pairs;
  }

  void propose(const algebra::Step& step) {
    if (!algebra::check(program_, step)) algebra::apply(program_, steps_.emplace_back(step));
  }

  algebra::Program& program_;
  std::vector<algebra::Step> steps_;
};

}  // namespace

std::vector<algebra::Step> random_rewrites(algebra::Program& program, std::uint64_t seed) {
  return RewriteProposer(program, seed).run();
}

}  // namespace tensir::plan
