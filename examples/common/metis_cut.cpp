#include <metis.h>

#include <stdexcept>
#include <string>

#include "parts.h"

namespace common {

std::vector<int> cut(int elements, const FaceNeighbors& neighbors_of) {
  std::vector<idx_t> owners(elements);
  // METIS takes neither one part, nor more than there are elements.
  if (ranks() == 1 || ranks() > elements) return {owners.begin(), owners.end()};
  std::vector<idx_t> starts{0};
  std::vector<idx_t> neighbors;
  for (int element = 0; element < elements; ++element) {
    for (const int neighbor : neighbors_of(element)) {
      if (neighbor >= 0) neighbors.push_back(neighbor);
    }
    starts.push_back(static_cast<idx_t>(neighbors.size()));
  }
  idx_t vertices = elements, constraints = 1, parts = ranks(), faces_cut = 0;
  // All ranks wait for the largest part, and bisection evens them better than the k-way method.
  const int status =
      METIS_PartGraphRecursive(&vertices, &constraints, starts.data(), neighbors.data(), nullptr, nullptr,
                               nullptr, &parts, nullptr, nullptr, nullptr, &faces_cut, owners.data());
  if (status != METIS_OK) {
    throw std::runtime_error("METIS cannot cut " + std::to_string(elements) + " elements" +
                             (status == METIS_ERROR_MEMORY ? ": out of memory" : ""));
  }
  return {owners.begin(), owners.end()};
}

}  // namespace common
