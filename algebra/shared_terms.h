// A constant matrix as a graph of sums, in which terms that several rows have in common are added up once.
//
// Only exact ratios count. So the graph multiplies out to the very matrix, nothing cancels, and where the
// plain sum is exact, so is the graph.
#pragma once

#include <cstdint>
#include <vector>

#include "ir/type.h"

namespace tensir::algebra {

// The nodes are the inputs, then the outputs, and then the shared sums. Each node but an input is the sum of
// the edges that lead to it.
struct SumGraph {
  struct Edge {
    int from = 0;
    int to = 0;
    double factor = 1;
    auto operator<=>(const Edge&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
  };
  int inputs = 0;
  int outputs = 0;
  int nodes = 0;
  std::vector<Edge> edges;

  [[nodiscard]] bool is_output(int node) const { return node >= inputs && node < inputs + outputs; }
  auto operator<=>(const SumGraph&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
};

// `matrix` has no shared sums, and its factors are numbers of the type. In the result, no term is rounded
// more often than in a plain sum of `terms` terms, and there are at most `most_shared` shared sums.
// Thread-safe.
SumGraph share_terms(const SumGraph& matrix, ir::ScalarType type, std::int64_t terms, int most_shared);

// Whether each edge of the matrix is the exact product along one path of the graph, and there are no other
// paths.
bool multiplies_out(const SumGraph& graph, const SumGraph& matrix);
// Multiplications and additions, with the two counted once where they can be fused.
std::int64_t operation_count(const SumGraph& graph);

}  // namespace tensir::algebra
