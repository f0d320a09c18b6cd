// The coordinate-wise form: f(x) + sum_j g_j(x_j), with f differentiable.
//
// The form holds the point, with whatever makes one partial derivative cheap. A pass takes each
// group of variables in turn, moves its coordinates on a quadratic model of f, and proposes where
// they end. Then it tries the proposals on f itself.
#pragma once

#include "core/forms/point.h"
#include "core/penalties/term.h"

namespace nadir {

// A variable at the point that a model is built around.
struct alignas(64) Coordinate {
  Index variable;
  Term term;  // For a nonconvex g, the one that touches it from above at `value`.
  double value;
  double slope;
  double curvature;  // Above 0.
};

// What it costs to look at one, in multiply-adds.
inline constexpr double kCoordinateWork = 10;

// A quadratic model of f in some variables, which go by their slots in coordinates().
class CoordinateModel {
 public:
  virtual ~CoordinateModel() = default;

  // In a good order for cyclic descent. Variables that a kink or a bound holds may be left out.
  virtual std::span<const Coordinate> coordinates() const = 0;
  // The multiply-adds of visiting the slots before each one, and lastly of visiting them all.
  virtual IndexSpan work_before() const = 0;

  // Comes before the first move. Returns how many of that many threads may then call Slope and Move
  // at once, each with its own number. A thread may miss, or lose, part of another's move.
  virtual int Open(int threads) = 0;
  // The model's partial derivative after the moves so far.
  virtual double Slope(Index slot, int thread) const = 0;
  virtual void Move(Index slot, double step, int thread) = 0;
  // The model's second derivatives in a few slots.
  virtual void Hessian(IndexSpan slots, BlockRef hessian) = 0;

  // d'Hd for the step d from the point to `values`, from the data and not from the moves.
  virtual double Bend(const Vector& values) = 0;
  // Proposes that share of the last such step.
  virtual void Propose(double share) = 0;
};

class CoordinateForm {
 public:
  virtual ~CoordinateForm() = default;

  // Comes first, and does no heavy work.
  virtual void MoveTo(const Point& point) = 0;
  // The problem's own point, which for a dual form is not x. Only MoveTo and Accept change it.
  virtual Point point() const = 0;
  // Whether the models are f itself.
  virtual bool IsQuadratic() const = 0;
  virtual bool IsConvex(double /*lambda*/) const { return true; }
  virtual Index groups() const { return 1; }

  // At the present point. It is called before the first model for each lambda.
  virtual double Objective(double lambda) = 0;
  // The model of a group, after the proposals of those before it. It lasts until the next call.
  virtual CoordinateModel& Expand(Index group, double lambda) = 0;
  // The objective after that share of all the groups' proposals, which may be above 1.
  virtual double Try(double share, double lambda) = 0;
  // Moves to the point that was last tried.
  virtual void Accept() = 0;
};

}  // namespace nadir
