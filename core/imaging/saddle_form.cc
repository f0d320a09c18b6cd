#include "core/forms/splitting.h"
#include "core/imaging/algorithms.h"
#include "core/imaging/forms.h"
#include "core/imaging/gradient.h"
#include "core/linalg/conjugate_gradient.h"

namespace nadir::imaging {
namespace {

class ImageSaddle final : public SaddleForm {
 public:
  ImageSaddle(const Restoration& problem, double lambda)
      : problem_(problem),
        shape_(problem.shape()),
        count_(shape_.samples()),
        blurred_(problem.deblurs() ? count_ : 0),
        lambda_(lambda),
        observed_(AsDoubles(problem.observed().values, count_)) {}

  PrimalDual Enter(const Point& point) const override {
    const Estimate estimate = EstimateIn(point.parts);
    PrimalDual pair{AsDoubles(estimate.image.values, count_), Vector::Zero(2 * count_ + blurred_)};
    if (estimate.field.size() == 0) return pair;
    pair.dual = Times(pair.primal);
    pair.dual.head(2 * count_) = lambda_ * AsDoubles(estimate.field.values, 2 * count_);
    pair.dual.tail(blurred_) -= observed_.head(blurred_);
    return pair;
  }
  Point ToPoint(const Vector& x, const Vector& u) const override {
    const Planes<double> field(2 * count_);
    Eigen::Map<Vector>(field.data(), field.size()) = u.head(2 * count_) / lambda_;
    Project(shape_, field.data());
    return {.parts = AsAnnex(
                {Planes<double>::CopyOf(SpanOf(x)).AsImage(shape_), field.AsField(shape_)})};
  }
  double NaturalRho() const override { return 8 * problem_.Stiffness(lambda_); }

  Vector Times(const Vector& x) const override {
    Vector z = Vector::Zero(2 * count_ + blurred_);
    AddGradient(shape_, x.data(), 1, z.data());
    if (blurred_ > 0) blur().Apply(x.data(), z.data() + 2 * count_);
    return z;
  }
  Vector TransposeTimes(const Vector& u) const override {
    Vector x = Vector::Zero(count_);
    if (blurred_ > 0) blur().ApplyAdjoint(u.data() + 2 * count_, x.data());
    AddAdjoint(shape_, x.data(), u.data(), 1, x.data());
    return x;
  }

  // Exact for a symmetric kernel. For another, that solve preconditions conjugate gradients.
  GraphPoint Nearest(const Vector& a, const Vector& b, double weight) override {
    const bool is_exact = blur().IsSymmetric();
    const double bound = blurred_ == 0 ? 0 : is_exact ? 1 : 0.25;
    const auto solve = [&](Vector x) {
      blur().Solve({bound, 1, weight}, x.data(), x.data());
      return x;
    };
    const Vector right = weight * a + TransposeTimes(b);
    if (is_exact || nearest_.size() == 0) nearest_ = solve(right);
    if (!is_exact) {
      const auto multiply = [&](const Vector& x) -> Vector {
        return weight * x + TransposeTimes(Times(x));
      };
      ConjugateGradient steps(multiply, right - multiply(nearest_), solve);
      steps.Run(1e-2 * steps.residual().norm(), 50);
      nearest_ += steps.x();
    }
    return {nearest_, Times(nearest_)};
  }

  double LossValue(const Vector& z) const override {
    return lambda_ * NormsOf(shape_, SpanOf(z).first(2 * count_)).sum +
           (z.tail(blurred_) - observed_.head(blurred_)).squaredNorm() / 2;
  }
  Vector LossProx(const Vector& z, double rho) const override {
    Vector prox = rho / lambda_ * z;
    Project(shape_, prox.data());
    prox = z - lambda_ / rho * prox;
    prox.tail(blurred_) = (rho * z.tail(blurred_) + observed_.head(blurred_)) / (rho + 1);
    return prox;
  }
  double PenaltyValue(const Vector& x, double /*lambda*/) const override {
    return blurred_ > 0 ? 0 : (x - observed_).squaredNorm() / 2;
  }
  Vector PenaltyProx(const Vector& x, double rho, double /*lambda*/) const override {
    return blurred_ > 0 ? x : Vector((rho * x + observed_) / (rho + 1));
  }

 private:
  Blur<double>& blur() const { return problem_.blur<double>(); }

  const Restoration& problem_;
  ImageShape shape_;
  Index count_;
  Index blurred_;  // The rows of K that belong to H.
  double lambda_;
  Vector observed_;
  Vector nearest_;
};

}  // namespace

Vector AsDoubles(const Values& values, Index size) {
  Vector copy = Vector::Zero(size);
  std::visit([&](auto all) { std::copy(all.begin(), all.end(), copy.data()); }, values);
  return copy;
}

std::shared_ptr<SaddleForm> MakeSaddleForm(const Restoration& problem, double lambda) {
  return std::make_shared<ImageSaddle>(problem, lambda);
}

}  // namespace nadir::imaging
