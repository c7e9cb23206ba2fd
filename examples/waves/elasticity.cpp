#include "elasticity.h"

#include <cmath>

namespace waves {
namespace {

constexpr double pi = 3.14159265358979323846;

Vector along(int axis) { return {axis == 0 ? 1.0 : 0.0, axis == 1 ? 1.0 : 0.0, axis == 2 ? 1.0 : 0.0}; }

// The stresses of the strain whose gradient is the outer product of a and b.
std::array<double, stresses> hookes_law(const Material& material, const Vector& a, const Vector& b) {
  std::array<double, stresses> stress{};
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j <= i; ++j) stress[stress_at(i, j)] = material.mu * (a[i] * b[j] + a[j] * b[i]);
    stress[i] += material.lambda * dot(a, b);
  }
  return stress;
}

// What one stress adds to component i of the traction on a plane.
double traction(int stress, int i, const Vector& normal) {
  for (int j = 0; j < 3; ++j) {
    if (stress_at(i, j) == stress) return normal[j];
  }
  return 0;
}

// Row i of the matrix that scales by `across` along a unit normal, and by `within` in its plane.
Vector scaling(int i, const Vector& normal, double across, double within) {
  return within * along(i) + (across - within) * normal[i] * normal;
}

// Column by column, and only what the pattern contains.
template <class Entry>
std::vector<double> stored(int rows, int columns, const Entry& entry, bool (*contains)(int, int) = nullptr) {
  std::vector<double> values;
  for (int column = 0; column < columns; ++column) {
    for (int row = 0; row < rows; ++row) {
      if (contains == nullptr || contains(row, column)) values.push_back(entry(row, column));
    }
  }
  return values;
}

PlaneWave plane_wave(const Material& material, double speed, const Vector& half_waves,
                     const Vector& velocity) {
  const Vector k = pi * half_waves;
  PlaneWave wave{{k[0], k[1], k[2]}, speed * length(k), {}};
  const std::array<double, stresses> stress = hookes_law(material, velocity, k);
  for (int p = 0; p < stresses; ++p) wave.amplitude[p] = -stress[p] / wave.frequency;
  for (int i = 0; i < 3; ++i) wave.amplitude[stresses + i] = velocity[i];
  return wave;
}

}  // namespace

double p_speed(const Material& material) {
  return std::sqrt((material.lambda + 2 * material.mu) / material.density);
}
double s_speed(const Material& material) { return std::sqrt(material.mu / material.density); }

Operators operators_of(const Element& element, const std::array<Link, 4>& links, const Material& material) {
  const std::array<Vector, 3> slopes = gradients(element);
  const std::array<Vector, 4> scaled = scaled_normals(element);
  const double p_impedance = material.density * p_speed(material);
  const double s_impedance = material.density * s_speed(material);
  const auto normal = [&](int face) { return 1 / length(scaled[face]) * scaled[face]; };
  // The impedance outside a face, as a multiple of that inside.
  const auto outside = [&](int face) { return links[face].neighbor >= 0 ? 1.0 : 0.0; };

  const auto divergence = [&](int p, int w) { return traction(p, w % 3, slopes[w / 3]) / material.density; };
  const auto hooke = [&](int w, int p) { return hookes_law(material, along(w % 3), slopes[w / 3])[p]; };
  const auto normals = [&](int p, int w) { return traction(p, w % 3, normal(w / 3)); };
  const auto impedances = [&](int j, int column) {
    const int face = column / 6;
    const bool is_inside = column / 3 % 2 == 0;
    return (is_inside ? 1 : outside(face)) * scaling(j, normal(face), p_impedance, s_impedance)[column % 3];
  };
  // The Riemann solver: a jump changes the face's velocity by jump / (Z + Z'), and its traction by Z times
  // that.
  const auto response = [&](int w, int p) {
    const int face = w / 3;
    const double share = 1 / (1 + outside(face));
    if (p >= stresses) return share * along(w % 3)[p - stresses] * length(scaled[face]) / material.density;
    const Vector velocity = share * scaling(w % 3, normal(face), 1 / p_impedance, 1 / s_impedance);
    return hookes_law(material, velocity, scaled[face])[p];
  };
  return {stored(stresses, 9, divergence, is_in_tractions), stored(9, stresses, hooke, is_in_hooke),
          stored(stresses, 12, normals, is_in_tractions), stored(3, 3 * 2 * 4, impedances),
          stored(12, quantities, response)};
}

std::vector<PlaneWave> known_solution(Boundary boundary, const Material& material) {
  const double p = p_speed(material);
  const double s = s_speed(material);
  if (boundary == Boundary::periodic) {
    return {plane_wave(material, p, {2, -2, 0}, {1, -1, 0}), plane_wave(material, s, {0, 2, -2}, {2, 1, 1})};
  }
  // Three waves that a free surface reflects whole, each with its reflection: P at right angles, SV at
  // 45 degrees, and SH. Between them they load all three components of the traction.
  return {plane_wave(material, p, {0, 0, 1}, {0, 0, 1}),  plane_wave(material, p, {0, 0, -1}, {0, 0, 1}),
          plane_wave(material, s, {2, 0, 2}, {1, 0, -1}), plane_wave(material, s, {2, 0, -2}, {-1, 0, -1}),
          plane_wave(material, s, {2, 2, 1}, {1, -1, 0}), plane_wave(material, s, {2, 2, -1}, {1, -1, 0})};
}

}  // namespace waves
