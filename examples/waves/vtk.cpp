#include "vtk.h"

#include <cerrno>
#include <cstdint>
#include <cstring>
#include <fstream>
#include <numeric>
#include <stdexcept>

#include "shapes.h"

namespace waves {
namespace {

constexpr std::uint8_t quadratic_tetrahedron = 24;

// The binary part of a file: each array, after its size in bytes.
class Appendix {
 public:
  // Returns the tag that refers to it.
  template <class Scalar>
  std::string add(const std::string& attributes, const std::vector<Scalar>& values) {
    const std::string offset = std::to_string(bytes_.size());
    const std::uint64_t size = values.size() * sizeof(Scalar);
    bytes_.append(reinterpret_cast<const char*>(&size), sizeof size);
    bytes_.append(reinterpret_cast<const char*>(values.data()), size);
    return "<DataArray " + attributes + " format='appended' offset='" + offset + "'/>\n";
  }

  const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_;
};

std::vector<float> positions(const Mesh& mesh) {
  const std::vector<tensir::ader_dg::Node> nodes = vtk_nodes();
  std::vector<float> all;
  for (const Element& element : mesh.elements) {
    for (const tensir::ader_dg::Node& node : nodes) {
      Vector position = element.corners[0];
      for (int axis = 0; axis < 3; ++axis) {
        position = position +
                   static_cast<double>(node.point[axis]) * (element.corners[axis + 1] - element.corners[0]);
      }
      all.insert(all.end(), position.begin(), position.end());
    }
  }
  return all;
}

std::vector<float> some_quantities(const std::vector<double>& samples, int first, int count) {
  std::vector<float> some;
  for (auto point = samples.begin(); point != samples.end(); point += quantities) {
    some.insert(some.end(), point + first, point + first + count);
  }
  return some;
}

}  // namespace

std::vector<tensir::ader_dg::Node> vtk_nodes() {
  return {{{0, 0, 0}},     {{1, 0, 0}},   {{0, 1, 0}},   {{0, 0, 1}},     {{0.5, 0, 0}},
          {{0.5, 0.5, 0}}, {{0, 0.5, 0}}, {{0, 0, 0.5}}, {{0.5, 0, 0.5}}, {{0, 0.5, 0.5}}};
}

void write_vtk(const std::string& path, const Mesh& mesh, const std::vector<double>& samples, double time) {
  const std::size_t cells = mesh.elements.size();
  const std::size_t points = samples.size() / quantities;
  std::vector<std::int64_t> connectivity(points);
  std::iota(connectivity.begin(), connectivity.end(), 0);
  std::vector<std::int64_t> ends(cells);
  for (std::size_t cell = 0; cell < cells; ++cell) ends[cell] = (cell + 1) * (points / cells);

  Appendix data;
  std::ofstream file(path, std::ios::binary);
  file << "<?xml version='1.0'?>\n"
       << "<VTKFile type='UnstructuredGrid' version='1.0' byte_order='LittleEndian' header_type='UInt64'>\n"
       << "<UnstructuredGrid>\n<FieldData>\n"
       << data.add("Name='TimeValue' type='Float64' NumberOfTuples='1'", std::vector{time})
       << "</FieldData>\n"
       << "<Piece NumberOfPoints='" << points << "' NumberOfCells='" << cells << "'>\n<Points>\n"
       << data.add("type='Float32' NumberOfComponents='3'", positions(mesh)) << "</Points>\n<Cells>\n"
       << data.add("Name='connectivity' type='Int64'", connectivity)
       << data.add("Name='offsets' type='Int64'", ends)
       << data.add("Name='types' type='UInt8'", std::vector(cells, quadratic_tetrahedron))
       << "</Cells>\n<PointData Vectors='velocity'>\n"
       << data.add("Name='velocity' type='Float32' NumberOfComponents='3'",
                   some_quantities(samples, stresses, 3))
       << data.add("Name='stress' type='Float32' NumberOfComponents='6'",
                   some_quantities(samples, 0, stresses))
       << "</PointData>\n</Piece>\n</UnstructuredGrid>\n<AppendedData encoding='raw'>\n_" << data.bytes()
       << "\n</AppendedData>\n</VTKFile>\n";
  file.close();
  if (!file) throw std::runtime_error("cannot write " + path + ": " + std::strerror(errno));
}

}  // namespace waves
