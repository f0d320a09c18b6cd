// A chart of lines and points on two axes, described in the data's units, and its picture.
#pragma once

#include <cmath>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace nadir::plot {

// An axis spans the values that it can show: finite ones, and on a log axis positive ones.
struct Axis {
  std::string label;
  bool log = false;
  bool reversed = false;
  bool whole = false;  // It counts something, so no tick falls between integers.
  bool from_zero = false;
  double cap = HUGE_VAL;  // It ends here even if the values go on.
};

// A sample that an axis cannot show is left out, and breaks the line.
struct Sample {
  double x = 0;
  double y = 0;
  double error = 0;  // A bar from y - error to y + error.
};

enum class Look {
  kLine,
  kMarkedLine,  // With markers along it and at its end, which tell many lines apart.
  kPoints,
  kFaintLine,  // Thin and grey, behind the others.
};

struct Series {
  std::string name;  // Without one it is not in the key.
  std::vector<Sample> samples;
  Look look = Look::kLine;
  // Picks the colour, dashes and marker. By default, the series' place among those not faint.
  std::optional<size_t> style;
};

// A value on an axis, and what to call it.
struct Mark {
  double value = 0;
  std::string label;
};

enum class Key {
  kLegend,
  kEndLabels,  // Each name stands level with its line's right end.
};

struct Chart {
  std::string title;
  std::string subtitle;
  std::string note;  // Small print below.
  Axis x;
  Axis y;
  std::vector<Series> series;
  Key key = Key::kLegend;
  std::vector<Mark> x_guides;  // Dotted lines across the chart.
  std::vector<Mark> y_guides;
  // A second scale along the top. As many of the marks are drawn as there is room for.
  std::string top_label;
  std::vector<Mark> top_marks;
  // Of the area within the axes, in pixels. The picture grows around it to hold the text.
  double width = 440;
  double height = 300;
};

// Charts in a grid, under one heading.
struct Figure {
  std::string title;
  std::string subtitle;
  std::string note;
  std::vector<Chart> panels;  // Of each one's heading, only the title is drawn.
  size_t columns = 1;
};

// One <svg> element: well-formed XML whatever the numbers and text, and fit to put in a page.
std::string RenderSvg(const Chart& chart);
std::string RenderSvg(const Figure& figure);

}  // namespace nadir::plot
