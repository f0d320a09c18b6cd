#include "core/recovery/constrained_forms.h"

#include "core/forms/composite_forms.h"
#include "core/forms/composite_saddle.h"
#include "core/forms/smooth.h"
#include "core/penalties/l1_ball.h"

namespace nadir {
namespace {

using Kind = Constrained::Kind;

class BallProximal final : public ProximalForm {
 public:
  explicit BallProximal(const Constrained& problem)
      : squares_(CompositeForms(problem.form).Proximal()), radius_(problem.limit) {}

  double SmoothValue(const Vector& x, Vector* gradient) const override {
    return squares_->SmoothValue(x, gradient);
  }
  Site SiteOf(Vector x) const override { return squares_->SiteOf(std::move(x)); }
  double SmoothValueAt(const Site& site, Vector* gradient) const override {
    return squares_->SmoothValueAt(site, gradient);
  }
  double PenaltyValue(const Vector& /*x*/, double /*lambda*/) const override { return 0; }
  // The prox of no penalty clears the pinned variables.
  Vector Prox(const Vector& v, double /*step*/, double /*lambda*/,
              const Vector& anchor) const override {
    return ProjectOnL1Ball(squares_->Prox(v, 1, 0, anchor), Vector::Ones(v.size()), radius_);
  }

 private:
  std::shared_ptr<const ProximalForm> squares_;
  double radius_;
};

// g is the constraint |x|_1 <= T.
class BallSaddle final : public CompositeSaddle {
 public:
  explicit BallSaddle(const Constrained& problem)
      : CompositeSaddle(problem.form), radius_(problem.limit) {}

  PrimalDual Enter(const Point& point) const override {
    const Vector x = PenaltyProx(CompositeSaddle::Enter(point).primal, 1, 0);
    return CompositeSaddle::Enter(ToPoint(x, {}));
  }
  double PenaltyValue(const Vector& /*x*/, double /*lambda*/) const override { return 0; }
  Vector PenaltyProx(const Vector& x, double /*rho*/, double /*lambda*/) const override {
    return ProjectOnL1Ball(x, matrix().scales(), radius_);
  }
  bool IsPenaltySmooth(double /*lambda*/) const override { return false; }

 private:
  double radius_;
};

// F is the constraint |z - y| <= E. The certificate's dual points the other way from F's.
class ResidualSaddle : public CompositeSaddle {
 public:
  ResidualSaddle(const Constrained& problem, Scaling scaling)
      : CompositeSaddle(problem.form, scaling), y_(problem.y), radius_(problem.limit) {}

  const Vector& y() const { return y_; }

  // Only the direction of a point's dual counts, so its length is found anew.
  PrimalDual Enter(const Point& point) const override {
    PrimalDual pair{CompositeSaddle::Enter(point).primal, Vector::Zero(y_.size())};
    if (point.dual.size() == 0) return pair;
    const double multiple =
        BestMultiple(point.dual, TransposeTimes(point.dual).cwiseQuotient(matrix().scales()));
    if (std::isfinite(multiple)) pair.dual = -multiple * point.dual;
    return pair;
  }
  Point ToPoint(const Vector& x, const Vector& u) const override {
    Point point = CompositeSaddle::ToPoint(x, u);
    if (!u.isZero(0)) point.dual = -u;
    return point;
  }
  double LossValue(const Vector& /*z*/) const override { return 0; }
  Vector LossProx(const Vector& z, double /*rho*/) const override {
    const double distance = (z - y_).norm();
    return distance <= radius_ ? z : y_ + radius_ / distance * (z - y_);
  }

 protected:
  double TypicalScale() const {
    return matrix().scales().size() > 0 ? std::exp(matrix().scales().array().log().mean()) : 1;
  }

 private:
  // That of a dual u, for `pulls` = A'u.
  virtual double BestMultiple(const Vector& u, const Vector& pulls) const = 0;

  Vector y_;
  double radius_;
};

// g = |x|_1.
class PursuitSaddle final : public ResidualSaddle {
 public:
  explicit PursuitSaddle(const Constrained& problem)
      : ResidualSaddle(problem, Scaling::kEachColumn) {}

  double NaturalRho() const override {
    const double rho = TypicalScale() * std::sqrt(y().size()) / y().norm();
    return std::isnormal(rho) ? rho : 1;
  }
  double PenaltyValue(const Vector& x, double /*lambda*/) const override {
    return CompositeSaddle::PenaltyValue(x, 1);
  }
  Vector PenaltyProx(const Vector& x, double rho, double /*lambda*/) const override {
    return CompositeSaddle::PenaltyProx(x, rho, 1);
  }

 private:
  double BestMultiple(const Vector& /*u*/, const Vector& pulls) const override {
    return 1 / pulls.lpNorm<Eigen::Infinity>();
  }
};

// g = |x|^2 / 2, whose curvature one scale for all columns keeps even.
class SystemSaddle final : public ResidualSaddle {
 public:
  explicit SystemSaddle(const Constrained& problem)
      : ResidualSaddle(problem, Scaling::kUniform), curvature_(std::pow(TypicalScale(), 2)) {}

  double curvature() const { return curvature_; }

  double NaturalRho() const override { return curvature_; }
  double PenaltyValue(const Vector& x, double /*lambda*/) const override {
    return curvature_ * x.squaredNorm() / 2;
  }
  Vector PenaltyProx(const Vector& x, double rho, double /*lambda*/) const override {
    return rho / (rho + curvature_) * x;
  }

 private:
  double BestMultiple(const Vector& u, const Vector& pulls) const override {
    return y().dot(u) / pulls.squaredNorm();
  }

  double curvature_;
};

// The linear system as it stands: its augmented Lagrangian is least after one solve.
class SystemEquality final : public EqualityForm {
 public:
  explicit SystemEquality(const Constrained& problem) : form_(problem) {}

  Vector Enter(const Point& point) override {
    PrimalDual pair = form_.Enter(point);
    x_ = std::move(pair.primal);
    return pair.dual;
  }
  Point ToPoint(const Vector& multiplier) const override { return form_.ToPoint(x_, multiplier); }
  double NaturalRho() const override { return form_.NaturalRho(); }

  Progress Minimize(const Vector& u, double rho, double lambda) override {
    auto [x, z] =
        form_.Nearest(Vector::Zero(x_.size()), form_.y() - u / rho, form_.curvature() / rho);
    x_ = std::move(x);
    return {z - form_.y(), form_.PenaltyValue(x_, lambda)};
  }

 private:
  SystemSaddle form_;
  Vector x_;
};

}  // namespace

std::shared_ptr<ProximalForm> ConstrainedForms::Proximal() const {
  return problem_.kind == Kind::kL1Ball ? std::make_shared<BallProximal>(problem_) : nullptr;
}

std::shared_ptr<SaddleForm> ConstrainedForms::Saddle() const {
  if (problem_.kind == Kind::kL1Ball) return std::make_shared<BallSaddle>(problem_);
  if (problem_.kind == Kind::kBasisPursuit) return std::make_shared<PursuitSaddle>(problem_);
  return std::make_shared<SystemSaddle>(problem_);
}

std::shared_ptr<SplitForm> ConstrainedForms::Split() const {
  return problem_.kind == Kind::kL1Ball ? SmoothSplit() : GraphSplit(Saddle());
}

std::shared_ptr<SplitForm> ConstrainedForms::SmoothSplit() const {
  if (problem_.kind != Kind::kL1Ball) return nullptr;
  return LossSplit(std::make_shared<BallSaddle>(problem_));
}

std::shared_ptr<EqualityForm> ConstrainedForms::Equality() const {
  if (problem_.kind == Kind::kLinearSystem) return std::make_shared<SystemEquality>(problem_);
  return GraphEquality(Saddle());
}

}  // namespace nadir
