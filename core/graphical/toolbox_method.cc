// A component for the toolbox: f(X) = -log det X + tr(C X) and g(X) = sum Penalty |X_ij|, on all
// the entries of X. Both keep a matrix exactly symmetric.
#include "core/algorithms/toolbox.h"
#include "core/driver/check_schedule.h"
#include "core/forms/smooth.h"
#include "core/forms/splitting.h"
#include "core/graphical/method.h"
#include "core/linalg/gram.h"
#include "core/linalg/lapack.h"

namespace nadir::graphical {
namespace {

class Likelihood final : public ProximalForm, public SplitForm {
 public:
  explicit Likelihood(const Component& component)
      : size_(component.size()), c_(size_ * size_), weights_(size_ * size_) {
    for (Index j = 0; j < size_; ++j) {
      for (Index i = 0; i < size_; ++i) {
        c_[j * size_ + i] = i == j ? 1 : component.C(i, j);
        weights_[j * size_ + i] = i == j ? 0 : component.Penalty(i, j);
      }
    }
  }

  // Infinite, with a gradient of 0, unless X is positive definite.
  double SmoothValue(const Vector& x, Vector* gradient) const override {
    Block factor = AsMatrix(x);
    const std::optional<double> log_determinant = LogDeterminant(factor);
    if (gradient != nullptr) gradient->setZero(x.size());
    if (!log_determinant) return kInfinity;
    if (gradient != nullptr) {
      InvertFromFactor(factor);
      *gradient = c_ - Flat(factor);
    }
    return c_.dot(x) - *log_determinant;
  }
  double PenaltyValue(const Vector& x, double lambda) const override {
    return lambda * (weights_ * x.array().abs()).sum();
  }
  Vector Prox(const Vector& v, double step, double lambda,
              const Vector& /*anchor*/) const override {
    return v - Clamped(v, step * lambda);
  }

  PrimalDual Enter(const Point& point) override {
    PrimalDual pair{point.Dense(c_.size())};
    SmoothValue(pair.primal, &pair.dual);
    pair.dual = Clamped(-pair.dual, 1);
    return pair;
  }
  Point ToPoint(const PrimalDual& pair) const override { return Point::Of(pair.primal); }
  double NaturalRho() const override { return std::clamp(weights_.mean(), 1e-3, 1.0); }
  Indices Blocks() const override { return {c_.size()}; }

  // rho X - X^-1 = rho V - C, eigenvalue by eigenvalue.
  Vector FirstProx(const Vector& v, const Array& rho) override {
    Eigenpairs<double> pairs = SymmetricEigen(AsMatrix(rho[0] * v - c_));
    for (Index k = 0; k < size_; ++k) {
      const double value = pairs.values[k];
      const double sum = std::abs(value) + std::hypot(value, 2 * std::sqrt(rho[0]));
      pairs.vectors.col(k) *= std::sqrt(value > 0 ? sum / (2 * rho[0]) : 2 / sum);
    }
    Block x = Product(pairs.vectors, pairs.vectors.transpose());
    MirrorUpperTriangle(x);
    return Flat(x);
  }
  Vector SecondProx(const Vector& v, const Array& rho, double lambda) const override {
    return Prox(v, 1 / rho[0], lambda, v);
  }
  double FirstValue(const Vector& y, Vector* gradient) override { return SmoothValue(y, gradient); }
  double SecondValue(const Vector& y, double lambda) const override {
    return PenaltyValue(y, lambda);
  }
  bool IsFirstSmooth() const override { return true; }

 private:
  Eigen::Map<const Block> AsMatrix(const Vector& x) const { return {x.data(), size_, size_}; }
  Vector Clamped(const Vector& v, double factor) const {
    return v.array().min(factor * weights_).max(-factor * weights_);
  }

  Index size_;
  Vector c_;
  Array weights_;
};

class LikelihoodForms final : public Forms {
 public:
  explicit LikelihoodForms(const Component& component)
      : size_(component.size() * component.size()),
        form_(std::make_shared<Likelihood>(component)) {}

  Index size() const override { return size_; }
  std::shared_ptr<ProximalForm> Proximal() const override { return form_; }
  std::shared_ptr<SplitForm> Split() const override { return form_; }
  std::shared_ptr<SplitForm> SmoothSplit() const override { return form_; }

 private:
  Index size_;
  std::shared_ptr<Likelihood> form_;
};

class ToolboxMethod final : public Method {
 public:
  ToolboxMethod(const MethodStart& start, std::string_view name, const MethodOptions& options)
      : size_(start.x.size()), goal_{1, start.tolerance}, schedule_(start.tolerance) {
    Block x = AsVector(start.x.diagonal).asDiagonal();
    for (const auto& [i, j, value] : start.x.edges) x(i, j) = x(j, i) = value;
    algorithm_ = MakeFromToolbox(name, LikelihoodForms(start.component),
                                 {.point = Point::Of(Flat(x)), .method = options});
    algorithm_->Begin({&goal_, 1});
  }

  Progress Step() override {
    const StepResult step = algorithm_->Step();
    // A splitting method recovers from a matrix that is not positive definite, within reason.
    strays_ = std::isfinite(step.objective) ? 0 : strays_ + 1;
    const bool is_due = schedule_.IsDue(++steps_);
    return {.worth_checking = is_due || step.worth_checking,
            .stalled = step.stalled,
            .diverged = algorithm_->MayDiverge() && strays_ > (step.stalled ? 0 : kMostStrays)};
  }

  Graph Iterate() const override {
    const Point point = algorithm_->point();
    Graph graph{std::vector<double>(size_)};
    for (Index k = 0; k < point.values.size(); ++k) {
      const auto i = static_cast<int32_t>(point.variables[k] % size_);
      const auto j = static_cast<int32_t>(point.variables[k] / size_);
      if (i == j) graph.diagonal[j] = point.values[k];
      if (i > j) graph.edges.push_back({i, j, point.values[k]});
    }
    return graph;
  }

  void Learn(double gap) override { schedule_.Note(steps_, gap); }

 private:
  static constexpr int kMostStrays = 100;

  Index size_;
  Goal goal_;  // The weights hold lambda.
  CheckSchedule schedule_;
  std::unique_ptr<Algorithm> algorithm_;
  int64_t steps_ = 0;
  int strays_ = 0;
};

}  // namespace

std::unique_ptr<Method> MakeToolboxMethod(const MethodStart& start, std::string_view name,
                                          const MethodOptions& options) {
  return std::make_unique<ToolboxMethod>(start, name, options);
}

}  // namespace nadir::graphical
