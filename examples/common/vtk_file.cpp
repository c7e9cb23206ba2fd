#include "vtk_file.h"

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <stdexcept>

#include "ranks.h"

namespace common {
namespace {

namespace fs = std::filesystem;

constexpr const char* position_attributes = "type='Float32' NumberOfComponents='3'";
constexpr const char* time_attributes = "Name='TimeValue' type='Float64' NumberOfTuples='1'";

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

std::string escaped(const std::string& text) {
  std::string safe;
  for (const char character : text) {
    const bool is_special = std::strchr("<>&\"'\t\n\r", character) != nullptr;
    safe += is_special ? "&#" + std::to_string(character) + ";" : std::string(1, character);
  }
  return safe;
}

std::string attributes_of(const PointField& field) {
  return "Name='" + field.name + "' type='Float32' NumberOfComponents='" + std::to_string(field.components) +
         "'";
}

// ParaView's filters start from the first field.
std::string active_field(const Piece& piece) {
  const PointField& first = piece.fields.front();
  return (first.components == 1 ? "Scalars='" : "Vectors='") + first.name + "'";
}

std::ofstream begin_file(const fs::path& path, const char* type) {
  std::ofstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot write " + path.string() + ": " + std::strerror(errno));
  file << "<?xml version='1.0'?>\n<VTKFile type='" << type
       << "' version='1.0' byte_order='LittleEndian' header_type='UInt64'>\n<" << type << ">\n";
  return file;
}

void end_file(std::ofstream& file, const fs::path& path) {
  file << "</VTKFile>\n";
  file.close();
  if (!file) throw std::runtime_error("cannot write " + path.string() + ": " + std::strerror(errno));
}

void write_piece(const fs::path& path, const Piece& piece, double time) {
  const std::size_t cells = piece.connectivity.size() / piece.points_per_cell;
  std::vector<std::int64_t> ends(cells);
  for (std::size_t cell = 0; cell < cells; ++cell) ends[cell] = (cell + 1) * piece.points_per_cell;

  Appendix data;
  std::ofstream file = begin_file(path, "UnstructuredGrid");
  file << "<FieldData>\n"
       << data.add(time_attributes, std::vector{time}) << "</FieldData>\n"
       << "<Piece NumberOfPoints='" << piece.positions.size() / 3 << "' NumberOfCells='" << cells
       << "'>\n<Points>\n"
       << data.add(position_attributes, piece.positions) << "</Points>\n<Cells>\n"
       << data.add("Name='connectivity' type='Int64'", piece.connectivity)
       << data.add("Name='offsets' type='Int64'", ends)
       << data.add("Name='types' type='UInt8'", std::vector(cells, piece.cell_type))
       << "</Cells>\n<PointData " << active_field(piece) << ">\n";
  for (const PointField& field : piece.fields) file << data.add(attributes_of(field), field.values);
  file << "</PointData>\n</Piece>\n</UnstructuredGrid>\n<AppendedData encoding='raw'>\n_" << data.bytes()
       << "\n</AppendedData>\n";
  end_file(file, path);
}

std::string piece_name(int owner) { return std::to_string(owner) + ".vtu"; }

void write_index(const fs::path& path, const fs::path& folder, const Piece& piece, double time) {
  std::ofstream file = begin_file(path, "PUnstructuredGrid");
  file.precision(17);
  file << "<FieldData>\n<DataArray " << time_attributes << " format='ascii'>" << time
       << "</DataArray>\n</FieldData>\n"
       << "<PPoints>\n<PDataArray " << position_attributes << "/>\n</PPoints>\n<PPointData "
       << active_field(piece) << ">\n";
  for (const PointField& field : piece.fields) file << "<PDataArray " << attributes_of(field) << "/>\n";
  file << "</PPointData>\n";
  for (int owner = 0; owner < ranks(); ++owner)
    file << "<Piece Source='" << escaped(folder.filename() / piece_name(owner)) << "'/>\n";
  file << "</PUnstructuredGrid>\n";
  end_file(file, path);
}

}  // namespace

std::string write_vtk(const std::string& path, const Piece& piece, double time) {
  const fs::path index = fs::path(path).replace_extension(".pvtu");
  if (ranks() == 1 && index != path) {
    write_piece(path, piece, time);
    return path;
  }
  const fs::path folder = fs::path(path).replace_extension() += "_pieces";
  std::error_code error;
  fs::create_directory(folder, error);
  if (error)
    throw std::runtime_error("cannot write " + path + ": " + folder.string() + ": " + error.message());
  // An index lists only whole pieces of one run, so the old one goes before them and the new one after.
  if (rank() == 0) fs::remove(index);
  wait_for_ranks();
  write_piece(folder / piece_name(rank()), piece, time);
  wait_for_ranks();
  if (rank() == 0) write_index(index, folder, piece, time);
  return index;
}

}  // namespace common
