#include "part.h"

#include <limits>
#include <set>
#include <stdexcept>
#include <unordered_map>

#include "mesh.h"

namespace poisson {
namespace {

// The element at one of the 27 places around another, or -1.
int element_around(int element, int place, int cells) {
  int number = 0;
  for (int axis = 2; axis >= 0; --axis) {
    const int along = split(element, cells)[axis] + split(place, 3)[axis] - 1;
    if (along < 0 || along >= cells) return -1;
    number = number * cells + along;
  }
  return number;
}

// The other ranks whose elements touch one of an element's nodes.
std::set<int> sharers_of(const Element& element, const Index& node, int degree) {
  std::set<int> sharers;
  for (int place = 0; place < 27; ++place) {
    bool touches = element.owners[place] >= 0;
    for (int axis = 0; axis < 3; ++axis) {
      const int side = split(place, 3)[axis];
      touches = touches && (side == 1 || node[axis] == side / 2 * degree);
    }
    if (touches) sharers.insert(element.owners[place]);
  }
  sharers.erase(common::rank());
  return sharers;
}

// Moves the copies of other ranks' unknowns to the end, and keeps the order otherwise.
void put_owned_first(Numbering& numbering) {
  std::vector<bool> is_copy(numbering.unknowns);
  for (const common::Shared& node : numbering.border.shared) {
    if (node.rank < common::rank()) is_copy[node.entry] = true;
  }
  numbering.owned = static_cast<int>(std::count(is_copy.begin(), is_copy.end(), false));
  std::vector<std::int32_t> moved(numbering.unknowns);
  for (int i = 0, owned = 0, copies = numbering.owned; i < numbering.unknowns; ++i)
    moved[i] = is_copy[i] ? copies++ : owned++;
  for (std::int32_t& node : numbering.nodes) node = node < 0 ? node : moved[node];
  for (common::Shared& node : numbering.border.shared) node.entry = moved[node.entry];
}

}  // namespace

Part own_part(int cells) {
  std::vector<int> owners;
  if (common::rank() == 0) {
    owners = common::cut(cells * cells * cells, [&](int element) {
      constexpr int centre = 13;
      std::vector<int> neighbors;
      for (const int step : {-9, -3, -1, 1, 3, 9})
        neighbors.push_back(element_around(element, centre + step, cells));
      return neighbors;
    });
  }
  std::vector<Element> elements = common::hand_out(owners, [&](int number) {
    Element element{number, {}};
    for (int place = 0; place < 27; ++place) {
      const int other = element_around(number, place, cells);
      element.owners[place] = other < 0 ? -1 : owners[other];
    }
    return element;
  });
  const int border_elements = common::put_border_first(elements);
  return {cells, std::move(elements), border_elements};
}

Numbering number_nodes(const Part& part, int degree, bool has_dirichlet_boundary) {
  const int n = degree + 1;
  const int last = part.cells * degree;
  if (part.elements.size() * n * n * n > std::numeric_limits<std::int32_t>::max())
    throw std::runtime_error("a rank has too many nodes for 32-bit numbers; use more ranks");
  Numbering numbering;
  std::unordered_map<std::int64_t, std::int32_t> numbers;
  std::vector<common::Shared> shared;
  for (const Element& element : part.elements) {
    const Index cell = split(element.number, part.cells);
    const bool is_at_border = &element - part.elements.data() < part.border_elements;
    for (int local = 0; local < n * n * n; ++local) {
      const Index node = split(local, n);
      std::int64_t name = 0;
      bool is_fixed = false;
      for (int axis = 2; axis >= 0; --axis) {
        const int along = cell[axis] * degree + node[axis];
        name = name * (last + 1) + along;
        is_fixed = is_fixed || (has_dirichlet_boundary && (along == 0 || along == last));
      }
      const auto [known, is_new] = numbers.try_emplace(name, is_fixed ? -1 : numbering.unknowns);
      numbering.nodes.push_back(known->second);
      if (!is_new || is_fixed) continue;
      ++numbering.unknowns;
      if (!is_at_border) continue;
      for (const int rank : sharers_of(element, node, degree)) shared.push_back({rank, name, known->second});
    }
  }
  numbering.border = common::make_border(part.border_elements, std::move(shared));
  put_owned_first(numbering);
  return numbering;
}

}  // namespace poisson
