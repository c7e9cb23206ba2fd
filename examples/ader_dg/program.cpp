#include "examples/ader_dg/program.h"

#include <fmt/format.h>

#include <cctype>

#include "examples/waves/element/matrices.h"

namespace tensir::ader_dg {
namespace {

constexpr int quantities = 9;  // six stresses, then three velocities
constexpr int jacobian_entries = 24;

// neighbor_flux is written for one of the 48 ways in which two faces can meet.
constexpr int own_face = 0;
constexpr int neighbor_face = 2;
constexpr int orientation = 1;

struct Operator {
  std::string name;
  std::string type;
  Matrix (*compute)(int order, int which);
  int which;
};

std::vector<Operator> operators() {
  std::vector<Operator> all;
  const auto add = [&](const char* name, const char* type, Matrix (*compute)(int, int), int count) {
    for (int i = 0; i < count; ++i) all.push_back({fmt::format("{}{}", name, i), type, compute, i});
  };
  add("derivative", "!in_element", derivative, 3);
  add("stiffness", "!in_element", stiffness, 3);
  add("trace", "!to_face", trace, 4);
  add("lift", "!from_face", lift, 4);
  all.push_back({"flip", "!in_face", flip, orientation});
  return all;
}

std::string path_of(int order, const Operator& op) { return fmt::format("order{}/{}.mtx", order, op.name); }

std::string declarations(const Variant& variant, std::string_view real) {
  const auto layout = [&](int span) {
    if (!variant.is_interleaved) return fmt::format("distance<{}>", span);
    return fmt::format("interleaved<{}>", variant.is_single_precision ? 16 : 8);
  };
  const int modes = element_modes(variant.order);
  std::string text = fmt::format(
      R"(; ADER-DG for elastic waves on tetrahedra, at order {order}. An item is an element, which holds
; {modes} modes of six stresses and three velocities.

; Velocities drive stresses and stresses drive velocities; the rest of a flux Jacobian is zero.
pattern @coupling : 9x9 = [(6,0), (7,0), (8,0), (6,1), (7,1), (8,1), (6,2), (7,2), (8,2),
  (6,3), (7,3), (7,4), (8,4), (6,5), (8,5),
  (0,6), (3,6), (5,6), (1,7), (3,7), (4,7), (2,8), (4,8), (5,8)]

!state = memref<{real}x{modes}x9>
!face = memref<{real}x{face}x9>
!jacobian = memref<{real}x9x9,csc<@coupling>>
!solver = memref<{real}x9x9>
!in_element = memref<{real}x{modes}x{modes}>
!in_face = memref<{real}x{face}x{face}>
!to_face = memref<{real}x{face}x{modes}>
!from_face = memref<{real}x{modes}x{face}>
!states = group<!state,{states}>
!neighbors = group<!state,{neighbors}>
!jacobians = group<!jacobian,{jacobians}>
!solvers = group<!solver,{solvers}>

)",
      fmt::arg("order", variant.order), fmt::arg("real", real), fmt::arg("modes", modes),
      fmt::arg("face", face_modes(variant.order)), fmt::arg("states", layout(modes * quantities)),
      fmt::arg("neighbors", variant.is_interleaved ? layout(modes * quantities) : "pointers"),
      fmt::arg("jacobians", layout(jacobian_entries)), fmt::arg("solvers", layout(quantities * quantities)));
  for (const Operator& op : operators()) {
    text += fmt::format("constant @{} : {} = file \"{}\"\n", op.name, op.type, path_of(variant.order, op));
  }
  return text;
}

// The text once for each number below `count`, which replaces {0}.
std::string repeated(int count, std::string_view text) {
  std::string all;
  for (int i = 0; i < count; ++i) all += fmt::format(fmt::runtime(text), i);
  return all;
}

std::string ader_body(int order) {
  std::string text = "  axpby {kp to kp}, %weight0, %q, 0.0, %i : !state to !state\n";
  for (int n = 1; n < order; ++n) {
    const std::string previous = n == 1 ? "q" : fmt::format("rate{}", n - 1);
    text += fmt::format("  %rate{} = alloca : !state\n", n);
    for (int axis = 0; axis < 3; ++axis) {
      text += fmt::format(R"(  %slope{0}_{1} = alloca : !state
  log {{kl, lq to kq}}, -1.0, @derivative{1}, %{2}, 0.0, %slope{0}_{1} : !in_element, !state to !state
  log {{kq, qp to kp}}, 1.0, %slope{0}_{1}, %a{1}, {3}, %rate{0} : !state, !jacobian to !state
)",
                          n, axis, previous, axis == 0 ? "0.0" : "1.0");
    }
    text += fmt::format("  axpby {{kp to kp}}, %weight{0}, %rate{0}, 1.0, %i : !state to !state\n", n);
  }
  return text;
}

std::string volume_body() {
  return repeated(3, R"(  %flux{0} = alloca : !state
  log {{lq, qp to lp}}, 1.0, %i, %a{0}, 0.0, %flux{0} : !state, !jacobian to !state
  log {{kl, lp to kp}}, 1.0, @stiffness{0}, %flux{0}, 1.0, %q : !in_element, !state to !state
)");
}

std::string local_flux_body() {
  return repeated(4, R"(  %inner{0} = alloca : !face
  %outflow{0} = alloca : !face
  log {{ml, lq to mq}}, 1.0, @trace{0}, %i, 0.0, %inner{0} : !to_face, !state to !face
  log {{mq, qp to mp}}, 1.0, %inner{0}, %s{0}, 0.0, %outflow{0} : !face, !solver to !face
  log {{km, mp to kp}}, 1.0, @lift{0}, %outflow{0}, 1.0, %q : !from_face, !face to !state
)");
}

std::string neighbor_flux_body() {
  return fmt::format(R"(  %theirs = alloca : !face
  %outer = alloca : !face
  %inflow = alloca : !face
  log {{nl, lq to nq}}, 1.0, @trace{}, %i, 0.0, %theirs : !to_face, !state to !face
  log {{mn, nq to mq}}, 1.0, @flip, %theirs, 0.0, %outer : !in_face, !face to !face
  log {{mq, qp to mp}}, 1.0, %outer, %s, 0.0, %inflow : !face, !solver to !face
  log {{km, mp to kp}}, 1.0, @lift{}, %inflow, 1.0, %q : !from_face, !face to !state
)",
                     neighbor_face, own_face);
}

struct Group {
  std::string name;  // its current item has this name in lower case
  std::string type;
};

std::vector<Group> element_groups(int jacobians, int solvers) {
  std::vector<Group> groups{{"Q", "!states"}, {"I", "!states"}};
  for (int axis = 0; axis < jacobians; ++axis) groups.push_back({fmt::format("A{}", axis), "!jacobians"});
  for (int face = 0; face < solvers; ++face) groups.push_back({fmt::format("S{}", face), "!solvers"});
  return groups;
}

std::string function(std::string_view comment, std::string_view name, const std::vector<Group>& groups,
                     std::string_view scalars, std::string_view body) {
  std::vector<std::string> arguments;
  std::string items;
  for (const Group& group : groups) {
    arguments.push_back(fmt::format("%{}: {}", group.name, group.type));
    items += fmt::format("  %{}{} = get_work_item %{} : {}\n", static_cast<char>(std::tolower(group.name[0])),
                         group.name.substr(1), group.name, group.type);
  }
  return fmt::format("\n; {}\ndefine @{}({}{}) {{\n{}{}}}\n", comment, name, fmt::join(arguments, ", "),
                     scalars, items, body);
}

std::string real_of(const Variant& variant) { return variant.is_single_precision ? "f32" : "f64"; }

}  // namespace

std::string file_name(const Variant& variant) {
  return fmt::format("ader_dg_o{}_{}{}.tir", variant.order, real_of(variant),
                     variant.is_interleaved ? "_interleaved" : "");
}

std::string program_text(const Variant& variant) {
  const std::string weights = repeated(variant.order, ", %weight{0}: " + real_of(variant));
  const std::string ader = ader_body(variant.order);
  return declarations(variant, real_of(variant)) +
         function("The volume integral of I, with the Jacobians A0 to A2, is added to Q.", "volume",
                  element_groups(3, 0), "", volume_body()) +
         function("I is the integral of Q over a time step dt, if weight n is dt^(n+1) / (n+1)!.", "ader",
                  element_groups(3, 0), weights, ader) +
         function("The element's own part of the flux through its faces, by the Riemann solvers S0 to S3.",
                  "local_flux", element_groups(0, 4), "", local_flux_body()) +
         function("A neighbour's part of the flux through one face; I is the neighbour's.", "neighbor_flux",
                  {{"Q", "!states"}, {"I", "!neighbors"}, {"S", "!solvers"}}, "", neighbor_flux_body()) +
         function("All that needs no neighbour, while the element is in cache.", "local_update",
                  element_groups(3, 4), weights, ader + volume_body() + local_flux_body());
}

std::vector<ir::OutputFile> matrix_files(int order) {
  std::vector<ir::OutputFile> files;
  for (const Operator& op : operators()) {
    files.push_back({path_of(order, op), matrix_market(op.compute(order, op.which))});
  }
  return files;
}

}  // namespace tensir::ader_dg
