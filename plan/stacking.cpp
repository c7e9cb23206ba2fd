#include "algebra/shared_terms.h"
#include "algebra/stack.h"
#include "plan/factoring.h"
#include "plan/rewrites.h"

namespace tensir::plan {
namespace {

// The matrices above each other, or nothing if they are too large to be written out.
std::optional<algebra::SumGraph> graph_of(const algebra::Program& program,
                                          std::span<const algebra::Operation* const> products) {
  algebra::SumGraph graph;
  for (const algebra::Operation* product : products) {
    const algebra::MatrixProduct form = algebra::as_matrix_product(program, *product).value();
    const algebra::Buffer& matrix = program.buffers[product->inputs[form.matrix].buffer];
    if (!ir::is_float(matrix.scalar) ||
        std::ssize(graph.edges) + matrix.data->non_zero_count() > most_factored_entries ||
        entry_count(matrix) > most_tracked_entries)
      return std::nullopt;
    graph.inputs = static_cast<int>(matrix.extents[1 - form.row_mode]);
    matrix.data->for_each_entry([&](std::int64_t place, ir::Number value) {
      const std::array indices{static_cast<int>(place % matrix.extents[0]),
                               static_cast<int>(place / matrix.extents[0])};
      if (!is_literal(value, 0))
        graph.edges.push_back({indices[1 - form.row_mode],
                               graph.inputs + graph.outputs + indices[form.row_mode],
                               std::get<double>(value)});
    });
    graph.outputs += static_cast<int>(matrix.extents[form.row_mode]);
  }
  graph.nodes = graph.inputs + graph.outputs;
  return graph;
}

bool shares_more_when_stacked(const algebra::Program& program,
                              const std::vector<const algebra::Operation*>& products) {
  const auto operations = [&](const algebra::SumGraph& matrix) {
    const ir::ScalarType type = std::get<algebra::Product>(products.front()->body).type;
    return static_cast<double>(
        algebra::operation_count(algebra::share_terms(matrix, type, matrix.inputs, 256)));
  };
  const std::optional<algebra::SumGraph> stacked = graph_of(program, products);
  if (!stacked) return false;
  double separate = 0;
  for (const algebra::Operation* const& product : products)
    separate += operations(graph_of(program, {&product, 1}).value());
  return operations(*stacked) < 0.95 * separate;
}

}  // namespace

std::vector<algebra::Step> choose_stacks(algebra::Program& program) {
  std::vector<algebra::Step> steps;
  algebra::for_each_list(program.body, [&](const algebra::Statements& list) {
    using Alike = std::vector<const algebra::Operation*>;
    std::vector<Alike> groups;
    std::map<BufferId, std::vector<std::size_t>>
        open;  // for each operand, its groups since it was last written
    for (const algebra::Statement& statement : list) {
      const auto* product = std::get_if<algebra::Operation>(&statement.node);
      if (const auto form =
              product != nullptr ? algebra::as_matrix_product(program, *product) : std::nullopt) {
        std::vector<std::size_t>& numbers = open[product->inputs[1 - form->matrix].buffer];
        auto number = std::ranges::find_if(
            numbers, [&](std::size_t n) { return algebra::are_alike(program, *groups[n][0], *product); });
        if (number == numbers.end()) number = numbers.insert(number, groups.size());
        groups.resize(std::max(groups.size(), *number + 1));
        groups[*number].push_back(product);
      }
      algebra::for_each_operation_of(statement, [&](const algebra::Operation& writer) {
        for_each_result(writer, [&](const Access& result) { open.erase(result.buffer); });
      });
    }
    for (const Alike& group : groups) {
      if (group.size() < 2 || !shares_more_when_stacked(program, group)) continue;
      auto& stack = std::get<algebra::Stack>(steps.emplace_back(algebra::Stack{}));
      for (const algebra::Operation* product : group) stack.products.push_back(product->name);
    }
  });
  std::vector<algebra::Step> legal;
  for (const algebra::Step& step : steps) {
    if (!algebra::check(program, step)) algebra::apply(program, legal.emplace_back(step));
  }
  return legal;
}

}  // namespace tensir::plan
