#include "part.h"

#include <unordered_map>

namespace waves {
namespace {

// With the numbers of the whole mesh.
struct Record {
  int number;
  Element element;
  std::array<Link, 4> links;
  std::array<int, 4> owners;
};

std::vector<Record> own_records(const Mesh& whole) {
  std::vector<int> owners;
  if (common::rank() == 0) {
    owners = common::cut(static_cast<int>(whole.elements.size()), [&](int element) {
      std::vector<int> neighbors;
      for (const Link& link : whole.links[element]) neighbors.push_back(link.neighbor);
      return neighbors;
    });
  }
  return common::hand_out(owners, [&](int element) {
    Record record{element, whole.elements[element], whole.links[element], {}};
    for (int face = 0; face < 4; ++face) {
      const int neighbor = record.links[face].neighbor;
      record.owners[face] = neighbor < 0 ? -1 : owners[neighbor];
    }
    return record;
  });
}

std::int64_t face_number(std::int64_t element, int face) { return 4 * element + face; }

}  // namespace

Part own_part(const Mesh& whole) {
  std::vector<Record> records = own_records(whole);
  const int border_elements = common::put_border_first(records);
  const int elements = static_cast<int>(records.size());
  std::unordered_map<int, int> own_numbers;
  for (int element = 0; element < elements; ++element) own_numbers[records[element].number] = element;

  Part part;
  std::vector<common::Shared> shared;
  const int rank = common::rank();
  for (int element = 0; element < elements; ++element) {
    Record& record = records[element];
    for (int face = 0; face < 4; ++face) {
      Link& link = record.links[face];
      if (record.owners[face] == rank) {
        link.neighbor = own_numbers.at(link.neighbor);
      } else if (link.neighbor >= 0) {
        const std::int64_t name =
            std::min(face_number(record.number, face), face_number(link.neighbor, link.side));
        shared.push_back({record.owners[face], name, 4 * element + face});
      }
    }
    part.mesh.elements.push_back(record.element);
    part.mesh.links.push_back(record.links);
  }
  part.border = common::make_border(border_elements, std::move(shared));
  int arrival = 0;
  for (const common::Shared& face : part.border.shared) {
    Link& link = part.mesh.links[face.entry / 4][face.entry % 4];
    link.neighbor = elements + arrival / 4;
    link.side = arrival++ % 4;
  }
  part.elements_of_all = static_cast<int>(common::over_ranks(common::Fold::sum, elements));
  return part;
}

}  // namespace waves
