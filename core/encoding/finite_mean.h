// The mean that stands in for a missing cell.
#pragma once

#include <cmath>

namespace nadir {

// A weighted mean of the finite values. It is measured from the first of them, so that a constant
// column has exactly that constant as its mean, and is still constant once it is filled in.
class FiniteMean {
 public:
  void Add(double value, double weight) {
    if (weight <= 0 || !std::isfinite(value)) return;
    if (total_ == 0) origin_ = value;
    sum_ += weight * (value - origin_);
    total_ += weight;
  }

  // 0 when there is no value.
  double Value() const { return total_ > 0 ? origin_ + sum_ / total_ : 0; }

 private:
  double origin_ = 0;
  double sum_ = 0;
  double total_ = 0;
};

}  // namespace nadir
