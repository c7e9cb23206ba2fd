#include "tune/plot.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace tensir::tune {
namespace {

constexpr double top = 12;
constexpr double right_margin = 16;
constexpr double bottom_margin = 46;

double share_of(const Axis& axis, double value) {
  value = std::clamp(value, axis.low, axis.high);
  return axis.is_logarithmic ? std::log(value / axis.low) / std::log(axis.high / axis.low)
                             : (value - axis.low) / (axis.high - axis.low);
}

Axis::Tick tick_at(double value) { return {value, fmt::format("{:g}", value)}; }

}  // namespace

std::string escaped(std::string_view text) {
  std::string safe;
  for (const char character : text) {
    const bool is_special = std::string_view("<>&\"'").find(character) != std::string_view::npos;
    safe += is_special ? fmt::format("&#{};", static_cast<int>(character)) : std::string(1, character);
  }
  return safe;
}

Axis linear_axis(std::string title, double low, double high, double least_step) {
  const double wanted = std::max((high - low) / 6, least_step);
  const double decade = std::pow(10, std::floor(std::log10(wanted)));
  double step = 10 * decade;
  for (const double factor : {5, 2, 1}) {
    if (factor * decade >= wanted) step = factor * decade;
  }
  const auto first = static_cast<long>(std::floor(low / step));
  const auto last = std::max(first + 1, static_cast<long>(std::ceil(high / step)));
  Axis axis{std::move(title), static_cast<double>(first) * step, static_cast<double>(last) * step};
  for (long index = first; index <= last; ++index)
    axis.ticks.push_back(tick_at(static_cast<double>(index) * step));
  return axis;
}

Axis logarithmic_axis(std::string title, double low, double high) {
  Axis axis{std::move(title), low, high, true};
  const std::vector<double> factors =
      high / low > 1000 ? std::vector<double>{1} : std::vector<double>{1, 2, 5};
  for (auto power = static_cast<int>(std::floor(std::log10(low))); std::pow(10, power) <= high; ++power) {
    for (const double factor : factors) {
      const double value = factor * std::pow(10, power);
      if (value >= low && value <= high) axis.ticks.push_back(tick_at(value));
    }
  }
  return axis;
}

Plot::Plot(Axis x, Axis y, Frame frame) : x_(std::move(x)), y_(std::move(y)), frame_(frame) {}

Point Plot::pixel(Point point) const {
  const double right = frame_.width - right_margin;
  const double bottom = frame_.height - bottom_margin;
  return {frame_.left + share_of(x_, point.x) * (right - frame_.left),
          bottom - share_of(y_, point.y) * (bottom - top)};
}

void Plot::line(const std::vector<Point>& points, std::string_view style) {
  marks_ += fmt::format(R"(<polyline class="{}" points=")", style);
  for (const Point& point : points) marks_ += fmt::format("{:.1f},{:.1f} ", pixel(point).x, pixel(point).y);
  marks_ += "\"/>\n";
}

void Plot::dot(Point point, std::string_view style, std::string_view tooltip) {
  marks_ += fmt::format(R"(<circle class="{}" cx="{:.1f}" cy="{:.1f}" r="4.5"><title>{}</title></circle>)"
                        "\n",
                        style, pixel(point).x, pixel(point).y, escaped(tooltip));
}

void Plot::cross(Point point, std::string_view tooltip) {
  marks_ +=
      fmt::format(R"(<path class="rejected" d="M{:.1f} {:.1f}m-4-4l8 8m0-8l-8 8"><title>{}</title></path>)"
                  "\n",
                  pixel(point).x, pixel(point).y, escaped(tooltip));
}

void Plot::label(Point point, std::string_view text) {
  marks_ += fmt::format(R"(<text class="label" x="{:.1f}" y="{:.1f}" dx="4" dy="3">{}</text>)",
                        pixel(point).x, pixel(point).y, escaped(text));
}

std::string Plot::svg(std::string_view description) const {
  const auto [width, height, left] = frame_;
  const double right = width - right_margin;
  const double bottom = height - bottom_margin;
  std::string text = fmt::format(R"(<svg viewBox="0 0 {} {}" role="img" aria-label="{}">)", width, height,
                                 escaped(description));
  for (const Axis::Tick& tick : x_.ticks) {
    text += fmt::format(
        R"(<path class="grid" d="M{0:.1f} {1}V{2}"/><text x="{0:.1f}" y="{3}" text-anchor="middle">{4}</text>)",
        pixel({tick.value, y_.low}).x, top, bottom, bottom + 18, tick.label);
  }
  for (const Axis::Tick& tick : y_.ticks) {
    const double y = pixel({x_.low, tick.value}).y;
    if (y_.has_grid) text += fmt::format(R"(<path class="grid" d="M{} {:.1f}H{}"/>)", left, y, right);
    text += fmt::format(R"(<text x="{}" y="{:.1f}" dy="4" text-anchor="end">{}</text>)", left - 8, y,
                        escaped(tick.label));
  }
  text += fmt::format(R"(<path class="axis" d="M{} {}V{}H{}"/>)", left, top, bottom, right);
  text += fmt::format(R"(<text x="{}" y="{}" text-anchor="middle">{}</text>)", (left + right) / 2, height - 6,
                      escaped(x_.title));
  text +=
      fmt::format(R"svg(<text transform="translate(12 {}) rotate(-90)" text-anchor="middle">{}</text>)svg",
                  (top + bottom) / 2, escaped(y_.title));
  return text + "\n" + marks_ + "</svg>\n";
}

}  // namespace tensir::tune
