#include "algebra/shared_terms.h"

#include <cmath>
#include <random>

#include "ir/testing.h"

namespace tensir::algebra {
namespace {

SumGraph matrix_of(const std::vector<std::vector<double>>& rows) {
  const auto inputs = static_cast<int>(rows[0].size());
  SumGraph matrix{inputs, static_cast<int>(rows.size()), inputs + static_cast<int>(rows.size())};
  for (int row = 0; row < matrix.outputs; ++row) {
    for (int column = 0; column < inputs; ++column) {
      if (rows[row][column] != 0) matrix.edges.push_back({column, inputs + row, rows[row][column]});
    }
  }
  return matrix;
}

std::int64_t operations(const std::vector<std::vector<double>>& rows,
                        ir::ScalarType type = ir::ScalarType::f64) {
  return operation_count(share_terms(matrix_of(rows), type, 100, 100));
}

TEST_CASE("columns and rows with one exact ratio share their terms") {
  CHECK(operations({{0.1, -0.2, 7}, {0.3, -0.6, 0}, {0.7, -1.4, 0}}) == 1 + 4);
  CHECK(operations({{0.1, 0.3, 0.7, 1.1, 1.3}, {0.05, 0.15, 0.35, 0.55, 0.65}}) == 5 + 2);
  CHECK(operations({{3, 1}, {15, 5}, {21, 7}}) == 1 + 3);
}

TEST_CASE("a ratio that is off in its last digit is none, since the plain sum may be exact") {
  CHECK(operations({{0.1, 0.2}, {0.3, std::nextafter(0.6, 1)}}) == 4);
  CHECK(operations({{0.1, 0.1 * 3}, {0.7, 0.7 * 3}}) == 4);
}

TEST_CASE("a graph with a wrong factor or a lost term does not multiply out") {
  std::minstd_rand random(1);
  std::vector<std::vector<double>> rows(12, std::vector<double>(12));
  for (auto& row : rows) {
    for (double& entry : row) entry = 0.1 * (static_cast<double>(random() % 5) - 2);
  }
  const SumGraph matrix = matrix_of(rows);
  const SumGraph graph = share_terms(matrix, ir::ScalarType::f64, 12, 10);
  CHECK(graph.nodes == matrix.nodes + 10);
  CHECK(multiplies_out(graph, matrix));
  for (std::size_t n = 0; n < graph.edges.size(); ++n) {
    SumGraph wrong = graph;
    wrong.edges[n].factor = std::nextafter(wrong.edges[n].factor, 0);
    CHECK(!multiplies_out(wrong, matrix));
    wrong.edges.erase(wrong.edges.begin() + static_cast<std::ptrdiff_t>(n));
    CHECK(!multiplies_out(wrong, matrix));
  }
}

}  // namespace
}  // namespace tensir::algebra
