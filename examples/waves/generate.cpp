// Writes the element kernels of one order as elastic.tir, and beside it the matrices that they use.
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <stdexcept>
#include <string>

#include "matrices.h"
#include "shapes.h"

namespace {

namespace dg = tensir::ader_dg;
using std::to_string;

// In these texts, $name is filled in below.
constexpr const char* declarations =
    R"(; ADER-DG for elastic waves on tetrahedra, at order $order. An item is an element, which holds
; $modes modes of six stresses and three velocities.

pattern @to_axes : 6x9 = [$axis_pattern]
pattern @to_faces : 6x12 = [$face_pattern]
pattern @hooke : 9x6 = [$hooke_pattern]

!state = memref<f64x$modesx9>
!stress = memref<f64x$modesx6>
!vector = memref<f64x$modesx3>
!vectors = memref<f64x$modesx12>
!face = memref<f64x$face_modesx3>
!faces = memref<f64x$face_modesx3x4>
!links = memref<i32x3x4>
!divergence = memref<f64x6x9,csc<@to_axes>>
!hooke = memref<f64x9x6,csc<@hooke>>
!normals = memref<f64x6x12,csc<@to_faces>>
!impedance = memref<f64x3x3>
!impedances = memref<f64x3x3x2x4>
!response = memref<f64x12x9>
!values = memref<f64x$pointsx9>

!State = group<!state,$state_layout>
!Kept = group<!faces,$kept_layout>
; Never interleaved: a neighbour's face is then one short run of memory.
!Shared = group<!faces,distance<$faces_span>>
!Links = group<!links,$links_layout>
!Divergence = group<!divergence,$divergence_layout>
!Hooke = group<!hooke,$hooke_layout>
!Normals = group<!normals,$normals_layout>
!Impedances = group<!impedances,$impedances_layout>
!Response = group<!response,$response_layout>
!Values = group<!values,$values_layout>

!derivative = memref<f64x$modesx$modes>
!trace = memref<f64x$face_modesx$modes>
!lift = memref<f64x$modesx$face_modes>
!flip = memref<f64x$face_modesx$face_modes>
!flips = memref<f64x$face_modesx$face_modesx3>
!flips_in_a_row = memref<f64x$face_modesx$three_face_modes>

$constants
; Adds the modes of values at some points. Weights holds the quadrature's weights times the basis.
define @project(%Q: !State, %Values: !Values, %Weights: memref<f64x$modesx$points>) {
  %q = get_work_item %Q : !State
  %values = get_work_item %Values : !Values
  log {kn, np to kp}, 1.0, %Weights, %values, 1.0, %q : memref<f64x$modesx$points>, !values to !state
}

; The state at some points.
define @evaluate(%Values: !Values, %Q: !State, %Basis: memref<f64x$pointsx$modes>) {
  %values = get_work_item %Values : !Values
  %q = get_work_item %Q : !State
  log {nk, kp to np}, 1.0, %Basis, %q, 0.0, %values : memref<f64x$pointsx$modes>, !state to !values
}
)";

constexpr const char* opening = R"(
; Ends one time step with the flux through the faces, and begins the next, so that a step passes over
; memory once. With faces that are all zero there is no step to end; with dt = 0 none begins.
define @advance(%Q: !State, %Kept: !Kept, %Sent: !Shared, %Received: !Shared, %Links: !Links,
                %Divergence: !Divergence, %Hooke: !Hooke, %Normals: !Normals,
                %Impedances: !Impedances, %Response: !Response, %dt: f64) {
  %q = get_work_item %Q : !State
  %kept = get_work_item %Kept : !Kept
  %sent = get_work_item %Sent : !Shared
  %links = get_work_item %Links : !Links
  %divergence = get_work_item %Divergence : !Divergence
  %hooke = get_work_item %Hooke : !Hooke
  %normals = get_work_item %Normals : !Normals
  %impedances = get_work_item %Impedances : !Impedances
  %response = get_work_item %Response : !Response

  ; The upwind flux depends only on the jump in the three waves that enter through a face.
  ; Beyond a free surface is a vacuum, which sends nothing.
  %flips = reshape @flips : !flips_in_a_row to !flips
  %lifted = alloca : !vectors
)";

constexpr const char* lift_jump = R"(
  %kept$face = subview %kept[:, :, $face] : !faces to !face
  %jump$face = alloca : !face
  axpby {mi to mi}, -1.0, %kept$face, 0.0, %jump$face : !face to !face
  %neighbor$face = load %links[0, $face] : !links
  %has_neighbor$face = cmp ge %neighbor$face, 0 : i32
  if %has_neighbor$face {
    %side = load %links[1, $face] : !links
    %orientation = load %links[2, $face] : !links
    %theirs = get_work_item %Received at i32 %neighbor$face : !Shared
    %arriving = subview %theirs[:, :, i32 %side] : !faces to !face
    %flip = subview %flips[:, :, i32 %orientation] : !flips to !flip
    log {mn, ni to mi}, 1.0, %flip, %arriving, 1.0, %jump$face : !flip, !face to !face
  }
  %lifted$face = subview %lifted[:, $block] : !vectors to !vector
  log {km, mi to ki}, 1.0, @lift$face, %jump$face, 0.0, %lifted$face : !lift, !face to !vector
)";

constexpr const char* respond = R"(
  log {kw, wp to kp}, 1.0, %lifted, %response, 1.0, %q : !vectors, !response to !state

  ; The time derivatives, from the equations. Each has a lower degree, so more rows of zeros, than the last.
  %stress0 = subview %q[:, 0:6] : !state to !stress
  %velocity0 = subview %q[:, 6:9] : !state to !vector
)";

constexpr const char* open_derivative = R"(
  %rate$n = alloca : !state
  %stress$n = subview %rate$n[:, 0:6] : !state to !stress
  %velocity$n = subview %rate$n[:, 6:9] : !state to !vector
  %flux$n = alloca : !state
  %gradient$n = alloca : !state
  log {lp, pw to lw}, 1.0, %stress$last, %divergence, 0.0, %flux$n : !stress, !divergence to !state
)";

constexpr const char* add_divergence = R"(  %flux$n_$axis = subview %flux$n[:, $block] : !state to !vector
  log {kl, li to ki}, 1.0, @derivative$axis, %flux$n_$axis, $beta, %velocity$n : !derivative, !vector to !vector
)";

constexpr const char* take_gradient =
    R"(  %gradient$n_$axis = subview %gradient$n[:, $block] : !state to !vector
  log {kl, li to ki}, 1.0, @derivative$axis, %velocity$last, 0.0, %gradient$n_$axis : !derivative, !vector to !vector
)";

constexpr const char* close_derivative =
    "  log {kw, wp to kp}, 1.0, %gradient$n, %hooke, 0.0, %stress$n : !state, !hooke to !stress\n";

constexpr const char* open_series = R"(
  ; Two Taylor series: the integral of the state over the step, and the state at its end but for the flux.
  %weight1 = mul %dt, 1.0 : f64
)";

constexpr const char* weigh = R"(  %share$next = div %dt, $next.0 : f64
  %weight$next = mul %weight$n, %share$next : f64
)";

constexpr const char* open_integral = R"(  %integral = alloca : !state
  axpby {kp to kp}, %weight1, %q, 0.0, %integral : !state to !state
)";

constexpr const char* add_to_integral =
    "  axpby {kp to kp}, %weight$next, %rate$n, 1.0, %integral : !state to !state\n";
constexpr const char* add_to_state = "  axpby {kp to kp}, %weight$n, %rate$n, 1.0, %q : !state to !state\n";

constexpr const char* open_faces = R"(
  ; On each face, with the traction t, the velocity v and the impedances Z: the neighbour gets
  ; Z v - t, and the element keeps t + Z' v, where Z' is the neighbour's.
  %stress = subview %integral[:, 0:6] : !state to !stress
  %velocity = subview %integral[:, 6:9] : !state to !vector
  %tractions = alloca : !vectors
  log {lp, pw to lw}, 1.0, %stress, %normals, 0.0, %tractions : !stress, !normals to !vectors
)";

constexpr const char* send_waves = R"(
  %traction$face = subview %tractions[:, $block] : !vectors to !vector
  %t$face = alloca : !face
  %v$face = alloca : !face
  log {ml, li to mi}, 1.0, @trace$face, %traction$face, 0.0, %t$face : !trace, !vector to !face
  log {ml, li to mi}, 1.0, @trace$face, %velocity, 0.0, %v$face : !trace, !vector to !face
  %inside$face = subview %impedances[:, :, 0, $face] : !impedances to !impedance
  %outside$face = subview %impedances[:, :, 1, $face] : !impedances to !impedance
  %sent$face = subview %sent[:, :, $face] : !faces to !face
  axpby {mi to mi}, -1.0, %t$face, 0.0, %sent$face : !face to !face
  log {mj, ji to mi}, 1.0, %v$face, %inside$face, 1.0, %sent$face : !face, !impedance to !face
  axpby {mi to mi}, 1.0, %t$face, 0.0, %kept$face : !face to !face
  log {mj, ji to mi}, 1.0, %v$face, %outside$face, 1.0, %kept$face : !face, !impedance to !face
)";

using Blanks = std::map<std::string, std::string>;

std::string fill(std::string text, const Blanks& blanks) {
  // Backwards, so that $next is filled before $n.
  for (auto blank = blanks.rbegin(); blank != blanks.rend(); ++blank) {
    const std::string name = "$" + blank->first;
    for (std::size_t at; (at = text.find(name)) != std::string::npos;) {
      text.replace(at, name.size(), blank->second);
    }
  }
  return text;
}

// Once for each face or axis, which $name numbers; $block is its three columns.
std::string for_each(const std::string& name, int count, const std::string& text) {
  std::string all;
  for (int i = 0; i < count; ++i) {
    all += fill(text, {{name, to_string(i)},
                       {"block", to_string(3 * i) + ":" + to_string(3 * i + 3)},
                       {"beta", i == 0 ? "0.0" : "1.0"}});
  }
  return all;
}

std::string advance_function(int order) {
  const auto for_each_derivative = [&](const std::string& text) {
    std::string all;
    for (int n = 1; n < order; ++n) {
      all += fill(text, {{"last", to_string(n - 1)}, {"n", to_string(n)}, {"next", to_string(n + 1)}});
    }
    return all;
  };
  return opening + for_each("face", 4, lift_jump) + respond +
         for_each_derivative(open_derivative + for_each("axis", 3, add_divergence) +
                             for_each("axis", 3, take_gradient) + close_derivative) +
         open_series + for_each_derivative(weigh) + open_integral + for_each_derivative(add_to_integral) +
         for_each_derivative(add_to_state) + open_faces + for_each("face", 4, send_waves) + "}\n";
}

struct Pattern {
  std::string text;
  int entries = 0;
};

Pattern pattern(int rows, int columns, bool (*contains)(int, int)) {
  Pattern result;
  for (int column = 0; column < columns; ++column) {
    for (int row = 0; row < rows; ++row) {
      if (!contains(row, column)) continue;
      if (result.entries > 0) result.text += result.entries % 9 == 0 ? ",\n  " : ", ";
      result.text += "(" + to_string(row) + "," + to_string(column) + ")";
      ++result.entries;
    }
  }
  return result;
}

void write(const std::filesystem::path& path, const std::string& text) {
  if (!(std::ofstream(path) << text << std::flush)) throw std::runtime_error("cannot write " + path.string());
}

// Returns their declarations.
std::string write_constants(int order, const std::filesystem::path& folder) {
  std::string text;
  const auto add = [&](const std::string& name, const std::string& type, const dg::Matrix& matrix) {
    write(folder / (name + ".mtx"), dg::matrix_market(matrix));
    text += "constant @" + name + " : !" + type + " = file \"" + name + ".mtx\"\n";
  };
  for (int i = 0; i < 3; ++i) add("derivative" + to_string(i), "derivative", dg::derivative(order, i));
  for (int i = 0; i < 4; ++i) add("trace" + to_string(i), "trace", dg::trace(order, i));
  for (int i = 0; i < 4; ++i) add("lift" + to_string(i), "lift", dg::lift(order, i));
  dg::Matrix flips(dg::face_modes(order));
  for (int orientation = 0; orientation < 3; ++orientation) {
    const dg::Matrix flip = dg::flip(order, orientation);
    for (std::size_t m = 0; m < flip.size(); ++m)
      flips[m].insert(flips[m].end(), flip[m].begin(), flip[m].end());
  }
  add("flips", "flips_in_a_row", flips);
  return text;
}

void write_program(int order, int lanes, const std::filesystem::path& folder) {
  const auto layout = [&](int span) {
    return lanes == 1 ? "distance<" + to_string(span) + ">" : "interleaved<" + to_string(lanes) + ">";
  };
  const int modes = dg::element_modes(order);
  const int face_modes = dg::face_modes(order);
  const Pattern to_axes = pattern(waves::stresses, 9, waves::is_in_tractions);
  const Pattern to_faces = pattern(waves::stresses, 12, waves::is_in_tractions);
  const Pattern hooke = pattern(9, waves::stresses, waves::is_in_hooke);
  std::filesystem::create_directories(folder);
  const Blanks blanks{{"order", to_string(order)},
                      {"modes", to_string(modes)},
                      {"face_modes", to_string(face_modes)},
                      {"three_face_modes", to_string(3 * face_modes)},
                      {"faces_span", to_string(12 * face_modes)},
                      {"points", to_string(waves::points_per_call)},
                      {"axis_pattern", to_axes.text},
                      {"face_pattern", to_faces.text},
                      {"hooke_pattern", hooke.text},
                      {"state_layout", layout(modes * waves::quantities)},
                      {"kept_layout", layout(12 * face_modes)},
                      {"links_layout", layout(3 * 4)},
                      {"divergence_layout", layout(to_axes.entries)},
                      {"hooke_layout", layout(hooke.entries)},
                      {"normals_layout", layout(to_faces.entries)},
                      {"impedances_layout", layout(3 * 3 * 2 * 4)},
                      {"response_layout", layout(12 * waves::quantities)},
                      {"values_layout", layout(waves::points_per_call * waves::quantities)},
                      {"constants", write_constants(order, folder)}};
  write(folder / "elastic.tir", fill(declarations, blanks) + advance_function(order));
}

}  // namespace

int main(int argc, char** argv) try {
  const int order = argc == 4 ? std::atoi(argv[1]) : 0;
  const int lanes = argc == 4 ? std::atoi(argv[2]) : 0;
  if (order < 2 || order > dg::highest_order || lanes < 1) {
    std::fprintf(stderr, "usage: waves-generate ORDER LANES FOLDER, with an order from 2 to %d\n",
                 dg::highest_order);
    return 2;
  }
  write_program(order, lanes, argv[3]);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "waves-generate: %s\n", error.what());
  return 1;
}
