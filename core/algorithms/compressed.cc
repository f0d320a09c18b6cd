// A squared loss depends on the data only through G = [Z y]'W[Z y]. With G = R'R, the square matrix
// R stands in for a tall one, and a step or a certificate costs p^2 instead of n p.
#include "core/algorithms/algorithms.h"
#include "core/linalg/cholesky.h"
#include "core/losses/squared.h"

namespace nadir {
namespace {

// R, as a problem without an intercept: the centred data leaves it at 0.
struct Surrogate {
  Surrogate(const Composite& form, const Block& factor)
      : design(MakeStorage(factor.leftCols(factor.cols() - 1)), Vector::Ones(factor.rows()), {}),
        loss(factor.rightCols(1), Array::Ones(factor.rows())),
        penalty(form.penalty) {
    penalty.Pin(design.ones());
  }

  Design design;
  SquaredLoss loss;
  Penalty penalty;
};

class Compressed final : public Algorithm {
 public:
  Compressed(const Composite& form, Start start)
      : form_(form),
        start_(std::move(start)),
        rounding_(kEpsilon * static_cast<double>(4 * form.design.columns() + 1024)) {}

  void Begin(std::span<const Goal> goals) override {
    goals_ = goals;
    is_new_goal_ = true;
  }

  StepResult Step() override {
    if (!inner_) Compress();
    if (std::exchange(is_new_goal_, false)) BeginInner();
    StepResult result = inner_->Step();
    if (!surrogate_ || !result.certificate) return result;
    const double allowance = Allowance(inner_->point()) / result.certificate->objective;
    result.certificate->gap += allowance;
    if (allowance <= kRoundingShare * goals_[0].tolerance && !result.stalled) return result;

    // The fit is too close for G's precision, so the data itself takes over.
    inner_ = MakeWorkingSet(form_, {inner_->point()}, NewtonStyle::kFastest);
    surrogate_.reset();
    is_new_goal_ = true;
    return {.objective = result.objective};
  }

  Point point() const override { return inner_ ? inner_->point() : start_.point; }

 private:
  // Of the tolerance.
  static constexpr double kRoundingShare = 0.1;

  void BeginInner() {
    inner_goals_.assign(goals_.begin(), goals_.begin() + std::min<Index>(std::ssize(goals_), 64));
    for (Goal& goal : inner_goals_) goal.tolerance *= surrogate_ ? 1 - kRoundingShare : 1;
    inner_->Begin(inner_goals_);
  }

  void Compress() {
    const Index features = form_.design.ones();
    const Indices columns = Consecutive(features);
    const Vector weights = form_.loss.weights();
    const Vector weighted = form_.loss.weights() * form_.loss.response();
    Block gram(features + 1, features + 1);
    form_.design.Gram(columns, weights, Precision::kDouble, gram.topLeftCorner(features, features));
    // With no feature in use, the gradient is -Z'Wy.
    const bool is_known = start_.gradient.size() > 0 && start_.point.variables.empty();
    gram.col(features).head(features) = is_known
                                            ? Vector(-start_.gradient.head(features))
                                            : Vector(form_.design.Correlate(columns, weighted));
    gram(features, features) = weighted.dot(form_.loss.response().matrix());
    gram.row(features) = gram.col(features).transpose().eval();
    const Array norms = gram.diagonal().array().max(0).sqrt();
    largest_norm_ = norms.head(features).maxCoeff();
    response_norm_ = norms[features];

    Cholesky cholesky(rounding_);
    cholesky.Append(gram);
    gram.setZero();
    for (Index j = 0; j <= features; ++j) {
      if (norms[j] > 0) gram.col(j).head(j + 1) = cholesky.lower().row(j).head(j + 1);
    }
    surrogate_ = std::make_unique<Surrogate>(form_, gram);
    Vector values = start_.point.Dense(form_.size());
    values[features] = 0;
    inner_ = MakeWorkingSet({surrogate_->design, surrogate_->loss, surrogate_->penalty},
                            {Point::Of(values)}, NewtonStyle::kFastest);
  }

  // R'R is within rounding_ sqrt(G_jj G_kk) of G_jk, which moves the objective, and through the
  // dual point's scale the bound, by at most this much.
  double Allowance(const Point& point) const {
    const double reach = largest_norm_ * point.values.lpNorm<1>() + response_norm_;
    const double size = largest_norm_ * point.values.norm() + response_norm_;
    return 2 * rounding_ * reach * size;
  }

  Composite form_;
  Start start_;
  double rounding_;
  double largest_norm_ = 0;
  double response_norm_ = 0;
  std::unique_ptr<Surrogate> surrogate_;
  std::unique_ptr<Algorithm> inner_;
  std::span<const Goal> goals_;
  std::vector<Goal> inner_goals_;
  bool is_new_goal_ = false;
};

}  // namespace

std::unique_ptr<Algorithm> MakeCompressed(const Composite& form, Start start) {
  return std::make_unique<Compressed>(form, std::move(start));
}

}  // namespace nadir
