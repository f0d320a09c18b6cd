// Where an axis puts a value, and its ticks.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "plot/chart.h"

namespace nadir::plot {

struct Tick {
  double value = 0;
  std::string text;  // Empty for a minor tick.
  std::string superscript;
};

bool CanShow(const Axis& axis, double value);

class Scale {
 public:
  // Spans those of `values` that the axis can show, with a margin, from pixel `from` to pixel `to`.
  Scale(const Axis& axis, std::span<const double> values, double from, double to);

  // Finite for every value but NaN. What lies off the axis lands outside [from, to].
  double Pixel(double value) const;

  // At most about `most` have text. They rise in value.
  std::vector<Tick> Ticks(int most) const;

 private:
  // Wide enough that no difference or ratio of doubles overflows.
  using Wide = long double;

  std::vector<Tick> LinearTicks(Wide low, Wide high, int most) const;
  std::vector<Tick> LogTicks(int most) const;

  bool log_;
  bool whole_;
  double from_;
  double to_;
  Wide low_ = 0;  // On a log axis, these are the logarithms.
  Wide high_ = 1;
};

}  // namespace nadir::plot
