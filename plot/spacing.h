// Deciding what there is room for, in pixels.
#pragma once

#include <span>
#include <vector>

#include "plot/svg.h"

namespace nadir::plot {

// The same line to the eye. Of each run of points within one pixel's width it keeps the first, the
// highest, the lowest and the last, so a spike is never lost.
std::vector<Point> Thinned(std::span<const Point> line);

// The line's last point, and others of its points at least `distance` apart along it.
std::vector<Point> Spaced(std::span<const Point> line, double distance);

// The places nearest to the rising `wanted`, in least squares, that are `gap` apart and within
// [low, high]. If they cannot all fit they run past `high`.
std::vector<double> Spread(std::span<const double> wanted, double gap, double low, double high);

}  // namespace nadir::plot
