#include "lower/expand/tile_matrices.h"

#include "lower/analysis/constant_matrices.h"

namespace tensir::lower {
namespace {

// The tile's points of the term's sum.
std::vector<TileMatrix::Column> columns_of(const Expansion& x, const SumBody& sum, std::size_t term,
                                           AxisId rows) {
  const MatrixTerm parts = matrix_term(x.program, sum.terms[term]).value();
  std::vector<TileMatrix::Column> columns{{term, parts.operand}};
  for (const AxisId axis : axes_of(*parts.matrix)) {
    if (axis == rows) continue;
    std::vector<TileMatrix::Column> longer;
    for (const TileMatrix::Column& column : columns) {
      for (std::int64_t index = x.ranges[axis].begin; index < x.ranges[axis].end; ++index)
        longer.emplace_back(column).point.emplace_back(axis, index);
    }
    columns = std::move(longer);
  }
  return columns;
}

TileMatrix matrix_of(Expansion& x, const NestPlan& plan, AxisId rows, const std::vector<TileVector>& fibre) {
  const auto& sum = std::get<SumBody>(plan.nest.body);
  TileMatrix matrix{{}, {}, {fibre}};
  std::vector<algebra::SumGraph::Edge>& edges = matrix.graph.edges;
  for (std::size_t term = 0; term < sum.terms.size(); ++term) {
    const Access& constant = *matrix_term(x.program, sum.terms[term])->matrix;
    for (TileMatrix::Column& column : columns_of(x, sum, term, rows)) {
      for (const auto& index : column.point) x.point[index.first] = index.second;
      const std::size_t before = edges.size();
      for (std::size_t row = 0; row < fibre.size(); ++row) {
        move_to(x, plan.nest, fibre[row]);
        if (!std::ranges::all_of(plan.zeros.inputs[term], [&](const Mask& mask) { return mask.at(x.point); }))
          continue;
        const ir::Number value =
            constant_at(x, constant, sum.type, &std::get<ir::Number>(sum.terms[term].alpha));
        edges.push_back(
            {static_cast<int>(matrix.columns.size()), static_cast<int>(row), std::get<double>(value)});
      }
      if (edges.size() > before) matrix.columns.push_back(std::move(column));
    }
  }
  matrix.graph.inputs = static_cast<int>(matrix.columns.size());
  matrix.graph.outputs = static_cast<int>(fibre.size());
  matrix.graph.nodes = matrix.graph.inputs + matrix.graph.outputs;
  for (algebra::SumGraph::Edge& edge : edges) edge.to += matrix.graph.inputs;
  return matrix;
}

}  // namespace

std::vector<TileMatrix> tile_matrices(Expansion& expansion, const NestPlan& plan, AxisId rows,
                                      const std::vector<TileVector>& vectors) {
  const auto row_index = std::ranges::find(plan.nest.tile_order, rows) - plan.nest.tile_order.begin();
  std::map<std::vector<std::int64_t>, std::vector<TileVector>> fibres;
  for (const TileVector& vector : vectors) {
    std::vector<std::int64_t> others = vector.indices;
    others.erase(others.begin() + row_index);
    fibres[others].push_back(vector);
  }
  std::vector<TileMatrix> matrices;
  for (const auto& fibre : fibres) {
    TileMatrix matrix = matrix_of(expansion, plan, rows, fibre.second);
    const auto same = std::ranges::find_if(matrices, [&](const TileMatrix& other) {
      return other.graph == matrix.graph && other.columns == matrix.columns;
    });
    if (same == matrices.end()) {
      matrices.push_back(std::move(matrix));
    } else {
      same->fibres.push_back(fibre.second);
    }
  }
  return matrices;
}

}  // namespace tensir::lower
