// Naming a chart's series, to the right of its axes.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "plot/chart.h"
#include "plot/style.h"

namespace nadir::plot {

struct KeyEntry {
  std::string name;
  Look look = Look::kLine;
  Style style;
  std::optional<Point> right_end;  // Absent if nothing of the series is drawn.
};

// Draws beside `frame`, and returns the bottom right corner of what it drew.
Point AddKey(Svg& svg, Key key, std::vector<KeyEntry> entries, const Box& frame);

}  // namespace nadir::plot
