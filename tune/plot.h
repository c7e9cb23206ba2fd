// An SVG chart with two axes. Colours and fonts come from the page's style sheet, by class.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tensir::tune {

// Safe in HTML text and in quoted attributes.
std::string escaped(std::string_view text);

struct Axis {
  struct Tick {
    double value = 0;
    std::string label;
  };
  std::string title;
  double low = 0;
  double high = 1;
  bool is_logarithmic = false;
  std::vector<Tick> ticks;
  bool has_grid = true;
};

// Both cover [low, high] and have round ticks.
Axis linear_axis(std::string title, double low, double high, double least_step = 0);
Axis logarithmic_axis(std::string title, double low, double high);

struct Point {
  double x = 0;
  double y = 0;
};

// In pixels.
struct Frame {
  double width = 520;
  double height = 310;
  double left = 58;  // the room for the labels of the y axis
};

// Points outside the axes are drawn on the border.
class Plot {
 public:
  Plot(Axis x, Axis y, Frame frame = {});

  void line(const std::vector<Point>& points, std::string_view style);
  void dot(Point point, std::string_view style, std::string_view tooltip);
  void cross(Point point, std::string_view tooltip);
  // To the right of the point.
  void label(Point point, std::string_view text);

  [[nodiscard]] std::string svg(std::string_view description) const;

 private:
  [[nodiscard]] Point pixel(Point point) const;

  Axis x_;
  Axis y_;
  Frame frame_;
  std::string marks_;
};

}  // namespace tensir::tune
