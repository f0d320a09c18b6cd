// The penalty on one coefficient, as a function of its size t >= 0.
#pragma once

#include <memory>

#include "core/types/spec.h"

namespace nadir {

// A concave function of t, plus l2 t^2 / 2. Lambda 0 gives 0.
class Shape {
 public:
  virtual ~Shape() = default;

  virtual bool IsConvex() const = 0;
  virtual double Value(double lambda, double size) const = 0;
  // The slope of the concave part.
  virtual double L1(double lambda, double size) const = 0;
  virtual double L2(double /*lambda*/) const { return 0; }
};

// The spec's penalty; "none" gives L1, to be used at lambda 0.
std::unique_ptr<Shape> MakeShape(const Spec& spec);

}  // namespace nadir
