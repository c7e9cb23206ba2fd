#include "algebra/order.h"

#include <fmt/format.h>

#include <utility>

#include "ir/limits.h"

namespace tensir::algebra {
namespace {

using Axes = std::vector<AxisId>;

struct Contraction {
  std::vector<int> operands;  // one or two: an input, or the number of inputs plus an earlier contraction
  Axes kept;                  // in the order of the result's modes
  Axes summed;
};

// The larger operand's modes stay where they are, and new ones take the places of those that are summed. So a
// chain of products keeps its fastest mode, as it would if written by hand.
Axes modes_of_result(const Axes& larger, const Axes& smaller, const Axes& summed) {
  Axes added = smaller;
  std::erase_if(added, [&](AxisId axis) { return contains(larger, axis); });
  Axes modes;
  for (const AxisId axis : larger) {
    if (!contains(summed, axis)) {
      modes.push_back(axis);
    } else if (!added.empty()) {
      modes.push_back(added.front());
      added.erase(added.begin());
    }
  }
  modes.insert(modes.end(), added.begin(), added.end());
  return modes;
}

std::vector<Contraction> contractions_in(const Operation& product, const Pairs& pairs) {
  std::vector<Axes> axes;  // of each operand
  std::vector<int> holders(
      product.indices.size());  // the result, and the operands that are not yet contracted
  for (const AxisId axis : axes_of(product.result.access)) ++holders[axis];
  for (const Access& input : product.inputs) {
    for (const AxisId axis : axes.emplace_back(axes_of(input))) ++holders[axis];
  }
  std::vector<Contraction> contractions;
  const auto contract = [&](const std::vector<int>& operands) {
    Axes larger = axes[operands[0]];
    Axes smaller = operands.size() > 1 ? axes[operands[1]] : Axes{};
    if (points_of(product, larger) < points_of(product, smaller)) std::swap(larger, smaller);
    Axes summed;
    for (const AxisId axis : larger) {
      holders[axis] -= contains(smaller, axis) ? 1 : 0;
      if (holders[axis] == 1) summed.push_back(axis);
    }
    contractions.push_back({operands, axes.emplace_back(modes_of_result(larger, smaller, summed)), summed});
    return static_cast<int>(axes.size()) - 1;
  };
  std::vector<int> numbers;  // of the operands that the pairs name
  for (int input = 0; input < std::ssize(product.inputs); ++input) {
    const bool sums_alone = std::ranges::any_of(axes[input], [&](AxisId axis) { return holders[axis] == 1; });
    numbers.push_back(sums_alone || pairs.empty() ? contract({input}) : input);
  }
  for (const auto& pair : pairs) numbers.push_back(contract({numbers[pair.first], numbers[pair.second]}));
  return contractions;
}

// A large intermediate matrix needs only the entries of a sparse input that it is a multiple of, or of a
// sparse result with its indices.
const Access* sparse_like(const Program& program, const Operation& product, const Contraction& contraction,
                          const std::vector<Access>& operands) {
  constexpr double most_dense_entries = 1 << 18;
  if (contraction.kept.size() != 2 || points_of(product, contraction.kept) <= most_dense_entries)
    return nullptr;
  std::vector<const Access*> candidates{&product.result.access};
  for (const int operand : contraction.operands) {
    if (operand < std::ssize(operands)) candidates.push_back(&operands[operand]);
  }
  const auto found = std::ranges::find_if(candidates, [&](const Access* access) {
    return program.buffers[access->buffer].pattern &&
           std::ranges::is_permutation(axes_of(*access), contraction.kept);
  });
  return found == candidates.end() ? nullptr : *found;
}

// %name.1, %name.2, and so on.
std::string unused_name(const Program& program, const std::string& name, int& count) {
  for (;;) {
    std::string numbered = fmt::format("{}{}.{}", name.starts_with('%') ? "" : "%", name, ++count);
    if (std::ranges::find(program.buffers, numbered, &Buffer::name) == program.buffers.end()) return numbered;
  }
}

}  // namespace

bool needs_order(const Operation& operation) {
  if (!std::holds_alternative<Product>(operation.body) || operation.inputs.size() < 2) return false;
  return operation.inputs.size() > 2 || contractions_in(operation, {{0, 1}}).size() > 1;
}

std::optional<std::string> why_not_order(const Program& program, const Operation& product,
                                         const Pairs& pairs) {
  if (pairs.size() + 1 != product.inputs.size())
    return "in every order the sums have more terms than the program's";
  constexpr double slack = 1 + 1e-9;
  const auto& body = std::get<Product>(product.body);
  const std::vector<Contraction> contractions = contractions_in(product, pairs);
  double additions = 0;
  for (const Contraction& contraction : contractions) {
    const double terms = points_of(product, contraction.summed);
    additions += terms - 1;
    if (terms > body.limits.terms * slack || additions > body.limits.additions * slack)
      return "in this order the sums have more terms than the program's, so its error bound would not hold";
    const double bytes = points_of(product, contraction.kept) * ir::size_of(body.type);
    if (&contraction != &contractions.back() &&
        sparse_like(program, product, contraction, product.inputs) == nullptr &&
        bytes > static_cast<double>(ir::limits::temporary_bytes)) {
      return fmt::format("an intermediate tensor would take {:.3g} bytes; the limit is {} GiB", bytes,
                         ir::limits::temporary_bytes >> 30U);
    }
  }
  return std::nullopt;
}

Statements contractions_of(Program& program, const Operation& product, const Pairs& pairs) {
  const auto& body = std::get<Product>(product.body);
  const std::vector<Contraction> contractions = contractions_in(product, pairs);
  std::vector<Access> operands = product.inputs;
  Statements statements;
  int names = 0;
  for (const Contraction& contraction : contractions) {
    const double terms = points_of(product, contraction.summed);
    Product own{body.type, {}, {terms - 1, terms}};
    // The last contractions take the scales, which may differ from item to item.
    const std::size_t remaining = contractions.size() - statements.size();
    if (remaining <= body.scales.size()) own.scales.push_back(body.scales[body.scales.size() - remaining]);
    Operation operation{product.name, product.indices, {}, own, product.result, product.region, product.span};
    for (const int operand : contraction.operands) operation.inputs.push_back(operands[operand]);
    if (remaining > 1) {
      Buffer buffer{unused_name(program, product.name, names), body.type};
      buffer.varies = true;
      buffer.region = product.region;
      Access entry;
      const Access* sparse = sparse_like(program, product, contraction, operands);
      if (sparse != nullptr) buffer.pattern = program.buffers[sparse->buffer].pattern;
      for (const AxisId axis : sparse != nullptr ? axes_of(*sparse) : contraction.kept) {
        buffer.extents.push_back(product.indices[axis].extent);
        entry.coordinates.push_back(along(axis));
      }
      operation.name = buffer.name.substr(product.name.starts_with('%') ? 0 : 1);
      entry.buffer = add_buffer(program, std::move(buffer));
      operation.result = {operands.emplace_back(entry), number_of(body.type, 0)};
    }
    sort_indices(operation);
    statements.push_back({std::move(operation)});
  }
  return statements;
}

void require_order(const Program& program, const Operation& product, const Pairs& pairs) {
  const std::optional<std::string> reason = why_not_order(program, product, pairs);
  if (!reason) return;
  const std::string message = fmt::format("even the best order of {} is refused: {}", product.name, *reason);
  throw program.source ? ir::Error(*program.source, product.span, message) : ir::Error(message);
}

void order_remaining(Program& program) {
  std::optional<Sparsity> sparsity;
  Counter counter(1 << 26);
  for_each_operation(program, [&](const Operation& operation) {
    if (!sparsity && needs_order(operation)) sparsity.emplace(program);
  });
  if (!sparsity) return;
  for_each_list(program.body, [&](Statements& statements) {
    for (Statement& statement : std::exchange(statements, {})) {
      const auto* product = std::get_if<Operation>(&statement.node);
      if (product == nullptr || !needs_order(*product)) {
        statements.push_back(std::move(statement));
        continue;
      }
      const Pairs pairs = best_order(*product, *sparsity, default_items, counter).pairs;
      require_order(program, *product, pairs);
      std::ranges::move(contractions_of(program, *product, pairs), std::back_inserter(statements));
    }
  });
}

}  // namespace tensir::algebra
