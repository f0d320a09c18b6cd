// Numbers on a grid, drawn as colours.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "plot/chart.h"

namespace nadir::plot {

struct Spot {
  double row = 0;
  double column = 0;
  double value = 0;
};

struct Field {
  std::string title;
  std::span<const double> values;  // Row by row from the top, or empty for a blank ground.
  std::vector<Spot> spots;         // Single values, drawn as dots.
  bool is_difference = false;      // These share a scale around 0, and the others one of their own.
};

// Under the heading and in the columns of `page`, whose charts are not drawn. A large grid is
// averaged over blocks.
std::string RenderFields(const Figure& page, std::span<const Field> fields, int64_t rows,
                         int64_t columns);

}  // namespace nadir::plot
