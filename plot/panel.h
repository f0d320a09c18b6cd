// Drawing one chart's axes, series and key.
#pragma once

#include "plot/chart.h"
#include "plot/svg.h"

namespace nadir::plot {

struct Panel {
  Svg svg;     // The origin is the top left corner of the area within the axes.
  Box extent;  // Of all that is drawn.
};

// Leaves out the chart's title, subtitle and note.
Panel DrawPanel(const Chart& chart);

// The SVG of the panels under the figure's heading. Their origins line up along rows and columns.
std::string Page(const Figure& figure, std::span<const Panel> panels);

// The least box that holds both.
Box Around(const Box& a, const Box& b);

}  // namespace nadir::plot
