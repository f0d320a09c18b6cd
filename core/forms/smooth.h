// Forms on one dense vector, for algorithms that need no structure. Lambda weighs the penalty.
#pragma once

#include "core/linalg/conjugate_gradient.h"

namespace nadir {

// A point, and its image under the costly linear map inside f, if f has one. Combining sites
// spares a product with that map.
struct Site {
  Vector x;
  Vector image;

  // this + weight (this - other).
  Site Beyond(const Site& other, double weight) const {
    return {x + weight * (x - other.x), image + weight * (image - other.image)};
  }
  Site Along(const Site& direction, double length) const {
    return {x + length * direction.x, image + length * direction.image};
  }
};

// A twice differentiable f(x).
class SmoothForm {
 public:
  virtual ~SmoothForm() = default;
  // `gradient` may be null.
  virtual double Value(const Vector& x, double lambda, Vector* gradient) const = 0;
  virtual LinearMap HessianAt(const Vector& x, double lambda) const = 0;
  virtual bool IsQuadratic() const { return false; }
  // The share by which rounding may move a value, if that is more than in a plain sum.
  virtual double Rounding() const { return 0; }

  virtual Site SiteOf(Vector x) const { return {std::move(x)}; }
  virtual double ValueAt(const Site& site, double lambda, Vector* gradient) const {
    return Value(site.x, lambda, gradient);
  }
};

// f(x) + g(x), with f differentiable.
class ProximalForm {
 public:
  virtual ~ProximalForm() = default;
  // f(x), which may also be asked for outside g's domain. `gradient` may be null.
  virtual double SmoothValue(const Vector& x, Vector* gradient) const = 0;
  virtual double PenaltyValue(const Vector& x, double lambda) const = 0;
  // argmin g(x) + |x - v|^2 / (2 step). A nonconvex g is replaced by a convex function that
  // touches it from above at `anchor`.
  virtual Vector Prox(const Vector& v, double step, double lambda, const Vector& anchor) const = 0;

  virtual Site SiteOf(Vector x) const { return {std::move(x)}; }
  virtual double SmoothValueAt(const Site& site, Vector* gradient) const {
    return SmoothValue(site.x, gradient);
  }
};

// |r(x)|^2 / 2.
class ResidualForm {
 public:
  struct Jacobian {
    LinearMap times;
    LinearMap transpose_times;
  };

  virtual ~ResidualForm() = default;
  virtual Vector Residuals(const Vector& x, double lambda) const = 0;
  virtual Jacobian JacobianAt(const Vector& x, double lambda) const = 0;
  virtual double Rounding() const { return 0; }  // As a SmoothForm's.
};

}  // namespace nadir
