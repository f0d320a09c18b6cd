// Dotted lines across a chart, with labels that keep clear of its series.
#pragma once

#include <set>
#include <span>
#include <string>
#include <utility>

#include "plot/svg.h"

namespace nadir::plot {

class Guides {
 public:
  explicit Guides(const Box& frame) : frame_(frame) {}

  // Notes a line, or a single point, that labels should not cover.
  void Avoid(std::span<const Point> line);

  // Each draws nothing if the pixel is outside the frame.
  void AddUpright(Svg& svg, double x, const std::string& label);
  void AddLevel(Svg& svg, double y, const std::string& label);

 private:
  using Cell = std::pair<int, int>;

  void AddLine(Svg& svg, Point from, Point to);
  // Takes the first of the `corners`, each a top left one, that covers least.
  void AddLabel(Svg& svg, const std::string& text, std::span<const Point> corners);
  std::string Fitted(const std::string& label) const;

  Box frame_;
  std::set<Cell> inked_;
};

}  // namespace nadir::plot
