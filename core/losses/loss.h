// The data term of a linear model, F(z) = sum_i w_i f(z_i, y_i), as a function of the scores z.
// Scores and duals have a row for each observation and a column for each output.
#pragma once

#include <memory>

#include "core/linalg/vector.h"
#include "core/types/spec.h"

namespace nadir {

// The Hessian of F, row by row: H_i(k, k) = diagonal(i, k), and H_i(k, l) is
// -coupling(i, k) coupling(i, l). With one output there is no coupling.
struct Curvature {
  Block diagonal;
  Block coupling;

  Block Times(const Block& directions) const;
};

// Every f is convex in z and at least 0.
class Loss {
 public:
  Loss(Array response, Array weights)
      : response_(std::move(response)), weights_(std::move(weights)) {}
  virtual ~Loss() = default;

  const Array& response() const { return response_; }
  const Array& weights() const { return weights_; }
  virtual Index outputs() const { return 1; }
  virtual bool IsQuadratic() const { return false; }
  virtual bool IsSmooth() const { return true; }

  // f(z_i, y_i) for each row. `slopes`, unless null, receives the gradient of F.
  virtual Array RowValues(const Block& scores, Block* slopes) const = 0;
  double Value(const Block& scores, Block* slopes = nullptr) const;

  // One row's (sub)gradient of f(z, y), an entry for each output. Returns the curvature that a step
  // downhill from z must allow for.
  virtual double RowSlopes(double y, const double* z, double* slopes) const = 0;

  // Where f is straight, `caution` from 0 to 1 blends in the curvature of a quadratic above f.
  virtual Curvature CurvatureAt(const Block& scores, double caution) const = 0;

  // For each row, whatever its weight, the z that minimises f(z, y_i) + rho |z - v_i|^2 / 2.
  virtual Block Prox(const Block& v, double rho) const = 0;

  // F*(u) = sup_z <u, z> - F(z), which may be infinite.
  virtual double Conjugate(const Block& duals) const = 0;
  // The largest t <= 1 for which t u is within the box, if any, that is F*'s domain.
  virtual double LargestScale(const Block& /*duals*/) const { return 1; }

  // A good constant score for each output.
  virtual Vector BestConstant() const = 0;

  // For a loss that can fall for ever: numbers that are all >= 0, and not all 0, exactly when it
  // does so along `direction`. Empty for a loss that always attains its minimum.
  virtual Array Gains(const Block& /*direction*/) const { return {}; }

 protected:
  // u_i / w_i, and 0 at weight 0.
  Array PerWeight(const Block& duals, Index output = 0) const;
  // t log t, with 0 log 0 = 0.
  static Array XLogX(const Array& values);
  // The q with q + exp(q) = value: the logarithm of Wright's omega function.
  static Array LogOmega(const Array& values);
  // A prox by Newton's method ends after a step this short, which leaves an error of its square.
  static constexpr double kSettledStep = 1e-8;
  static constexpr int kMostProxSteps = 100;
  // How far rounding may take a probability outside [0, 1].
  static constexpr double kRounding = 4 * kEpsilon;
  // The weight that keeps BestConstant finite for a batch of rows that lacks a class.
  static constexpr double kAbsentClass = 1e-12;

 private:
  Array response_;
  Array weights_;
};

// `classes` counts a multinomial's labels. The spec's tau and delta must be filled in.
std::unique_ptr<Loss> MakeLoss(const Spec& spec, Array response, Array weights, Index classes);

// Whether f depends on y - z alone, so that the response may be centred.
bool IsLocationLoss(const Spec& spec);

}  // namespace nadir
