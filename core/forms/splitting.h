// The forms of the splitting methods. Each has variables of its own, scaled so that one penalty rho
// suits them all, and translates from and to the problem's points. Lambda weighs g.
//
// The prox of h at v is the x that minimises h(x) + rho |x - v|^2 / 2. A constraint is a part that
// is infinite outside a set; its prox projects, and its value is reported as 0. Whatever reads the
// data may throw Interrupted, except Enter and ToPoint.
#pragma once

#include <memory>

#include "core/forms/point.h"

namespace nadir {

struct PrimalDual {
  Vector primal;
  Vector dual;
};

// F(K x) + g(x). The dual u is to be a subgradient of F at K x.
class SaddleForm {
 public:
  // x and K x.
  struct GraphPoint {
    Vector x;
    Vector z;
  };

  virtual ~SaddleForm() = default;

  virtual PrimalDual Enter(const Point& point) const = 0;
  virtual Point ToPoint(const Vector& x, const Vector& u) const = 0;
  // About the size of a typical u over that of a typical K x.
  virtual double NaturalRho() const = 0;

  virtual Vector Times(const Vector& x) const = 0;
  virtual Vector TransposeTimes(const Vector& u) const = 0;
  // The x that minimises weight |x - a|^2 + |K x - b|^2. Calls in a row have similar arguments.
  virtual GraphPoint Nearest(const Vector& a, const Vector& b, double weight) = 0;

  virtual double LossValue(const Vector& z) const = 0;
  virtual Vector LossProx(const Vector& z, double rho) const = 0;
  virtual double PenaltyValue(const Vector& x, double lambda) const = 0;
  virtual Vector PenaltyProx(const Vector& x, double rho, double lambda) const = 0;

  // The gradient of F's Moreau envelope, which is a subgradient of F at its prox.
  Vector EnvelopeSlope(const Vector& z, double rho) const { return rho * (z - LossProx(z, rho)); }
};

// f(x) + g(y) subject to x = y. The dual is to be a subgradient of g, and its negative one of f.
// The variables come in blocks, and `rho` has an entry for each.
class SplitForm {
 public:
  virtual ~SplitForm() = default;

  virtual PrimalDual Enter(const Point& point) = 0;
  // For a prox of g, and the subgradient that it implies.
  virtual Point ToPoint(const PrimalDual& pair) const = 0;
  virtual double NaturalRho() const = 0;
  // Their sizes, once Enter has been called.
  virtual Indices Blocks() const = 0;

  virtual Vector FirstProx(const Vector& v, const Array& rho) = 0;
  virtual Vector SecondProx(const Vector& v, const Array& rho, double lambda) const = 0;
  // The problem's objective at a prox of g is the sum of these two. `gradient` must be null unless
  // f is smooth.
  virtual double FirstValue(const Vector& y, Vector* gradient) = 0;
  virtual double SecondValue(const Vector& y, double lambda) const = 0;

  // If so, there is one block.
  virtual bool IsFirstSmooth() const = 0;
  virtual bool IsSecondSmooth(double /*lambda*/) const { return false; }
};

// f(x) subject to A x = b. The form holds the present x.
class EqualityForm {
 public:
  struct Progress {
    Vector residual;  // A x - b.
    double objective = 0;
    // The share of one call's allowance of work that was used. At 1, x may be far from minimal.
    double effort = 0;
  };

  virtual ~EqualityForm() = default;

  // Returns the first multiplier.
  virtual Vector Enter(const Point& point) = 0;
  virtual Point ToPoint(const Vector& multiplier) const = 0;
  virtual double NaturalRho() const = 0;

  // Moves x to the minimum of f(x) + u'(A x - b) + rho |A x - b|^2 / 2, with an error that is small
  // beside the residual.
  virtual Progress Minimize(const Vector& u, double rho, double lambda) = 0;
};

// Any F(K x) + g(x) has the other two forms, on the variables x and z = K x. The split's first part
// is that equation, and its second is F(z) + g(x).
std::shared_ptr<SplitForm> GraphSplit(std::shared_ptr<SaddleForm> form);
std::shared_ptr<EqualityForm> GraphEquality(std::shared_ptr<const SaddleForm> form);

}  // namespace nadir
