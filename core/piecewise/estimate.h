// The variables that a quantile fit works on, and where it has them.
#pragma once

#include "core/forms/composite.h"

namespace nadir {

struct Estimate {
  Indices columns;  // Rising.
  std::vector<Term> terms;
  Vector values;
  Array residuals;  // z - y, for all rows.

  // If `point` uses other columns, or `gradient` pulls one harder than `threshold`, adds those and
  // some that come close, takes the values from `point`, and returns true. Without an L1 weight at
  // `lambda` every column is added, and `gradient` is not read.
  bool AddColumns(const Penalty& penalty, double lambda, const Point& point, const Vector& gradient,
                  double threshold);
};

}  // namespace nadir
