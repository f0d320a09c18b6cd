// The split of a Composite into f(x) = F(K x), which is smooth, and the penalty.
#include "core/forms/composite_saddle.h"
#include "core/linalg/conjugate_gradient.h"
#include "core/linalg/interrupt.h"

namespace nadir {
namespace {

class SmoothSplit : public SplitForm {
 public:
  explicit SmoothSplit(std::shared_ptr<CompositeSaddle> form) : form_(std::move(form)) {}

  PrimalDual Enter(const Point& point) override {
    base_ = Evaluate(form_->Enter(point).primal);
    return {base_.x, -Gradient(base_)};
  }
  Point ToPoint(const PrimalDual& pair) const override { return form_->ToPoint(pair.primal, {}); }
  double NaturalRho() const override { return form_->NaturalRho(); }
  Indices Blocks() const override { return {base_.x.size()}; }

  Vector SecondProx(const Vector& v, const Array& rho, double lambda) const override {
    return form_->PenaltyProx(v, rho[0], lambda);
  }
  double FirstValue(const Vector& y, Vector* gradient) override {
    Evaluation at = Evaluate(y);
    if (gradient != nullptr) *gradient = Gradient(at);
    return at.value;
  }
  double SecondValue(const Vector& y, double lambda) const override {
    return form_->PenaltyValue(y, lambda);
  }
  bool IsFirstSmooth() const override { return true; }
  bool IsSecondSmooth(double lambda) const override { return form_->IsPenaltySmooth(lambda); }

 protected:
  struct Evaluation {
    Vector x;
    Block scores;
    Block slopes;
    double value = 0;
    Vector gradient;  // Found on first use.
  };

  Evaluation Evaluate(Vector x) const {
    Evaluation at{.scores = form_->matrix().Scores(x)};
    at.x = std::move(x);
    at.value = form_->loss().Value(at.scores, &at.slopes);
    return at;
  }
  const Vector& Gradient(Evaluation& at) const {
    if (at.gradient.size() == 0) at.gradient = form_->matrix().Correlate(at.slopes);
    return at.gradient;
  }

  std::shared_ptr<CompositeSaddle> form_;
  Evaluation base_;
};

// With K'K at hand, f is its own expansion around a base point, and a step reads no data. The base
// follows the iterates down, so that the expansion never cancels more than a few digits.
class SquaresSplit final : public SmoothSplit {
 public:
  explicit SquaresSplit(std::shared_ptr<CompositeSaddle> form)
      : SmoothSplit(std::move(form)),
        matrix_(form_->matrix()),
        response_(matrix_.Weigh(form_->loss().response().matrix())) {}

  Vector FirstProx(const Vector& v, const Array& rho) override {
    if (matrix_.IsWide())
      return v + matrix_.TransposeTimes(matrix_.Solve(response_ - matrix_.Times(v), rho[0]));
    return base_.x + matrix_.Solve(rho[0] * (v - base_.x) - Gradient(base_), rho[0]);
  }

  double FirstValue(const Vector& y, Vector* gradient) override {
    if (matrix_.IsWide() || !matrix_.Factors()) return SmoothSplit::FirstValue(y, gradient);
    const Vector move = y - base_.x;
    const Vector bend = matrix_.GramTimes(move);
    if (gradient != nullptr) *gradient = Gradient(base_) + bend;
    const double value = base_.value + move.dot(Gradient(base_) + bend / 2);
    if (!(value < base_.value / 16)) return value;
    base_ = Evaluate(y);
    return base_.value;
  }

 private:
  ScaledDesign& matrix_;
  Vector response_;
};

// Any other loss: Newton's method from the last prox, until the gradient has lost two digits. The
// error so falls with the length of the outer steps.
class NewtonSplit final : public SmoothSplit {
 public:
  using SmoothSplit::SmoothSplit;

  Vector FirstProx(const Vector& v, const Array& rhos) override {
    constexpr int kMostSteps = 30;
    constexpr double kGain = 1e-2;
    const double rho = rhos[0];
    Vector descent = rho * (v - base_.x) - Gradient(base_);
    const double goal = kGain * descent.norm();
    const double rounding = 16 * kEpsilon * (rho + NaturalRho()) * base_.x.norm();
    for (int step = 0; step < kMostSteps && descent.norm() > goal; ++step) {
      const Vector direction = Direction(descent, rho, goal / 2);
      if (!Advance(direction, descent.dot(direction), v, rho)) break;
      descent = rho * (v - base_.x) - Gradient(base_);
      if (descent.norm() <= rounding) break;
    }
    return base_.x;
  }

  double NaturalRho() const override { return natural_rho_; }

 private:
  // By conjugate gradients. The Hessian at an even curvature, whose factor is cached,
  // preconditions.
  Vector Direction(const Vector& descent, double rho, double accuracy) {
    constexpr Index kMostSteps = 100;
    ScaledDesign& matrix = form_->matrix();
    const Curvature curvature = form_->loss().CurvatureAt(base_.scores, 0);
    const double mean = curvature.diagonal.colwise().sum().mean() / form_->loss().weights().sum();
    const double shift =
        std::exp2(std::clamp(2 * std::round(std::log2(rho / mean) / 2), -30., 30.));
    const auto multiply = [&](const Vector& d) -> Vector {
      return matrix.Correlate(curvature.Times(matrix.Scores(d))) + rho * d;
    };
    const LinearMap precondition = [&](const Vector& r) -> Vector {
      if (!matrix.IsWide()) return matrix.Solve(r, shift);
      return r - matrix.TransposeTimes(matrix.Solve(matrix.Times(r), shift));
    };
    ConjugateGradient solver(multiply, descent, matrix.Factors() ? precondition : nullptr);
    solver.Run(accuracy, kMostSteps);
    return solver.x();
  }

  // Moves the base as far along the direction as Armijo's rule allows. False if that is nowhere.
  bool Advance(const Vector& direction, double slope, const Vector& v, double rho) {
    const auto merit = [&](const Evaluation& at) {
      return at.value + rho * (at.x - v).squaredNorm() / 2;
    };
    const double now = merit(base_);
    for (int halvings = 0; halvings < 60 && slope > 0; ++halvings) {
      CheckInterrupt();
      const double length = std::exp2(-halvings);
      Evaluation trial = Evaluate(base_.x + length * direction);
      const double rise = merit(trial) - now;
      // Where rounding may hide a fall in the values, the slope at the far end shows it.
      const bool falls =
          rise <= -1e-4 * length * slope ||
          (rise <= 1e-8 * now && direction.dot(Gradient(trial) + rho * (trial.x - v)) <= slope / 2);
      if (!falls) continue;
      base_ = std::move(trial);
      return true;
    }
    return false;
  }

  double natural_rho_ = form_->NaturalRho();
};

}  // namespace

std::shared_ptr<SplitForm> LossSplit(std::shared_ptr<CompositeSaddle> form) {
  if (form->loss().IsQuadratic()) return std::make_shared<SquaresSplit>(std::move(form));
  return std::make_shared<NewtonSplit>(std::move(form));
}

}  // namespace nadir
