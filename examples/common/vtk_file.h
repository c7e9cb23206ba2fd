// Output for ParaView, to which each rank adds its piece.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace common {

struct PointField {
  std::string name;
  int components = 1;
  std::vector<float> values{};
};

// Cells of one kind.
struct Piece {
  std::uint8_t cell_type = 0;  // VTK's number
  int points_per_cell = 0;
  std::vector<float> positions{};
  std::vector<std::int64_t> connectivity{};
  std::vector<PointField> fields{};
};

// One rank writes NAME.vtu. Several, or any for a path NAME.pvtu, write NAME.pvtu and NAME_pieces/RANK.vtu.
// Returns the file to open.
std::string write_vtk(const std::string& path, const Piece& piece, double time);

}  // namespace common
