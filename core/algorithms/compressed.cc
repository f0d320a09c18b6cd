// A squared loss depends on the data only through G = Z'WZ, b = Z'Wy and y'Wy. With those at hand,
// a step or a certificate costs p^2 instead of n p. The centred data leaves the intercept at 0.
#include <utility>

#include "core/algorithms/algorithms.h"
#include "core/forms/slack.h"
#include "core/quadratic/active_set.h"

namespace nadir {
namespace {

class Compressed final : public Algorithm {
 public:
  Compressed(const Composite& form, Start start)
      : form_(form),
        start_(std::move(start)),
        features_(Consecutive(form.design.ones())),
        rounding_(kEpsilon * static_cast<double>(4 * form.design.columns() + 1024)),
        solver_(gram_, rounding_) {}

  void Begin(std::span<const Goal> goals) override {
    goals_ = goals;
    if (successor_) successor_->Begin(goals);
  }

  StepResult Step() override {
    if (successor_) return successor_->Step();
    if (x_.size() == 0) Compress();
    const auto [lambda, tolerance] = goals_[0];
    const bool is_convex = form_.penalty.IsConvex(lambda);
    const bool is_new = lambda != lambda_;
    const bool extrapolates = is_new && is_convex && lambda < lambda_ && lambda_ < earlier_lambda_;
    const Vector start = extrapolates ? Extrapolate(lambda) : x_;
    if (is_new) {
      earlier_x_ = x_;
      earlier_lambda_ = std::exchange(lambda_, lambda);
      objective_ = kInfinity;
    }

    std::vector<Term> terms;
    for (const Index j : features_) terms.push_back(form_.penalty.At(j, lambda, start[j]));
    std::function<double(Index, double)> l1_at;
    if (!is_convex) l1_at = [&](Index j, double x) { return form_.penalty.At(j, lambda_, x).l1; };
    const double needed = NeededViolation(tolerance);
    x_ = solver_.Minimize({features_, start, Gradient(start), terms, needed, needed, {}, l1_at},
                          extrapolates);

    const auto [certificate, allowance] = Certify(solver_.Gradient());
    const bool is_stuck =
        !(certificate.objective < std::exchange(objective_, certificate.objective));
    if (certificate.Meets(tolerance) || (allowance < tolerance / 2 && !is_stuck)) {
      return {.objective = certificate.objective, .certificate = certificate};
    }
    // The fit is too close for G's precision, so the data itself takes over.
    successor_ = MakeWorkingSet(form_, {point()}, NewtonStyle::kFastest);
    successor_->Begin(goals_);
    return {.objective = form_.Objective(point(), lambda)};
  }

  Point point() const override {
    if (successor_) return successor_->point();
    return x_.size() > 0 ? Point::Of(features_, x_) : start_.point;
  }

 private:
  void Compress() {
    const Index size = std::ssize(features_);
    const Vector weighted = form_.loss.weights() * form_.loss.response();
    gram_.Resize(size);
    form_.design.Gram(features_, form_.loss.weights(), Precision::kDouble, gram_.view());
    // At 0, the gradient is -b.
    const bool is_known = start_.gradient.size() > 0 && start_.point.variables.empty();
    b_ = is_known ? Vector(-start_.gradient.head(size))
                  : Vector(form_.design.Correlate(features_, weighted));
    response_size_ = weighted.dot(form_.loss.response().matrix());
    x_ = start_.point.Dense(form_.size()).head(size);
  }

  // Between changes of its support, a lasso's solution is linear in lambda.
  Vector Extrapolate(double lambda) const {
    const double share = std::min((lambda_ - lambda) / (earlier_lambda_ - lambda_), 2.0);
    Vector guess = x_ + share * (x_ - earlier_x_);
    for (const Index j : features_)
      guess[j] = form_.penalty.At(j, lambda).OnPieceOf(x_[j], guess[j]);
    return guess;
  }

  Vector Gradient(const Vector& x) const {
    const Point point = Point::Of(features_, x);
    std::vector<const double*> lines;
    for (const Index j : point.variables) lines.push_back(gram_.column(j));
    Vector gradient = -b_;
    AddCombinations<double>(lines, 0, point.values, gradient);
    return gradient;
  }

  // A violation v adds at most 2 v |x|_1 to the gap or, with an L2 weight, v^2 / (2 l2) each.
  double NeededViolation(double tolerance) const {
    const Shape& shape = form_.penalty.shape();
    const double allowed =
        tolerance * form_.penalty.Value(features_, x_, lambda_) / static_cast<double>(x_.size());
    return std::max(tolerance * shape.L1(lambda_, 0), std::sqrt(shape.L2(lambda_) * allowed)) / 4;
  }

  // The certificate, and the part of its gap that allows for rounding. G is within
  // 2 rounding_ sqrt(G_jj G_kk) of the truth, the solver's damping included, which bounds the error
  // of the gradient and through it those of the objective and of the dual point's scale.
  std::pair<Certificate, double> Certify(const Vector& gradient) const {
    const double largest_norm = std::sqrt(gram_.view().diagonal().maxCoeff());
    const double error = 2 * rounding_ * (largest_norm * x_.norm() + std::sqrt(response_size_));
    const double loss = std::max((response_size_ + x_.dot(gradient - b_)) / 2, 0.0);
    const double objective = loss + form_.penalty.Value(features_, x_, lambda_);
    if (response_size_ == 0 && objective == 0) return {{.objective = 0, .gap = 0}, 0};
    std::vector<Slack> slacks;
    slacks.reserve(features_.size());
    for (const Index j : features_)
      slacks.push_back({form_.penalty.At(j, lambda_, x_[j]), x_[j], gradient[j]});

    double allowance =
        2 * error * (largest_norm * x_.lpNorm<1>() + std::sqrt(response_size_)) / objective;
    double gap = std::clamp(SquaredLossGap(slacks, loss) / objective, 0.0, 1.0);
    if (!form_.penalty.IsConvex(lambda_)) {
      allowance = std::max(allowance, error * largest_norm / lambda_);
      gap = LargestViolation(slacks) / lambda_;
    }
    return {{.objective = objective, .gap = gap + allowance}, allowance};
  }

  Composite form_;
  Start start_;
  Indices features_;
  double rounding_;
  GrowingSquare gram_;
  Vector b_;
  double response_size_ = 0;  // y'Wy.
  ActiveSet solver_;
  std::unique_ptr<Algorithm> successor_;

  std::span<const Goal> goals_;
  Vector x_;  // Empty until G is formed.
  double lambda_ = 0;
  double objective_ = kInfinity;
  Vector earlier_x_;  // The solution at the lambda before.
  double earlier_lambda_ = 0;
};

}  // namespace

std::unique_ptr<Algorithm> MakeCompressed(const Composite& form, Start start) {
  return std::make_unique<Compressed>(form, std::move(start));
}

}  // namespace nadir
