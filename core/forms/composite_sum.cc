// A Composite as a sum over its rows.
#include "core/forms/composite_forms.h"
#include "core/forms/finite_sum.h"
#include "core/linalg/lock_free.h"

namespace nadir {
namespace {

class RowGradient final : public BatchGradient<double> {
 public:
  explicit RowGradient(const LinearTerms& linear)
      : rows_(linear.rows),
        loss_(linear.loss),
        features_(rows_.constants().size()),
        has_constants_(!rows_.constants().isZero(0)),
        scratch_(features_),
        intercepts_(loss_.outputs()),
        scores_(loss_.outputs()),
        slopes_(loss_.outputs()) {}

  void Compute(TermSpan terms, const double* shares, const double* x, double* gradient,
               double* tally) override {
    Sum(terms, shares, x, gradient, [&](Index i) {
      loss_.RowSlopes(loss_.response()[i], scores_.data(), slopes_.data());
      if (tally != nullptr) SharedAccess::Add(tally[i], shares[i] * slopes_[0]);
    });
  }

  // The gradient for the loss |z|^2 / 2.
  void Stretch(TermSpan terms, const double* shares, const double* v, double* product) {
    Sum(terms, shares, v, product, [&](Index) { slopes_ = scores_; });
  }

 private:
  template <class SetSlopes>
  void Sum(TermSpan terms, const double* shares, const double* variables, double* out,
           const SetSlopes& set_slopes) {
    constexpr size_t kAhead = 4;
    const Index outputs = scores_.size();
    const Eigen::Map<const Block> x(variables, features_ + 1, outputs);
    Eigen::Map<Block> sum(out, features_ + 1, outputs);
    sum.setZero();
    for (Index k = 0; k < outputs; ++k) {
      intercepts_[k] =
          x(features_, k) + (has_constants_ ? rows_.constants().dot(x.col(k).head(features_)) : 0);
    }
    for (size_t t = 0; t < terms.size(); ++t) {
      if (t + kAhead < terms.size()) rows_.Prefetch(terms[t + kAhead]);
      const Row row = rows_.Read(terms[t], scratch_.data());
      for (Index k = 0; k < outputs; ++k) scores_[k] = intercepts_[k] + Dot(row, x.col(k).data());
      set_slopes(terms[t]);
      for (Index k = 0; k < outputs; ++k) {
        const double slope = shares[terms[t]] * slopes_[k];
        Axpy(slope, row, sum.col(k).data());
        sum(features_, k) += slope;
      }
    }
    for (Index k = 0; has_constants_ && k < outputs; ++k)
      sum.col(k).head(features_) += sum(features_, k) * rows_.constants();
  }

  const Rows& rows_;
  const Loss& loss_;
  Index features_;
  bool has_constants_;
  Vector scratch_;
  Vector intercepts_;
  Vector scores_;
  Vector slopes_;
};

class CompositeSum final : public FiniteSum {
 public:
  explicit CompositeSum(const Composite& form)
      : form_(form),
        all_(Consecutive(form.design.columns())),
        penalized_(form.design.columns()),
        density_(form.design.Entries(all_) /
                 static_cast<double>(form.design.rows() * std::ssize(all_))) {
    for (const Index j : all_) penalized_[j] = form.penalty.IsPenalized(j) ? 1 : 0;
  }

  const Array& weights() const override { return form_.loss.weights(); }

  double Objective(const Vector& x, double lambda) const override {
    const Eigen::Map<const Block> coefficients(x.data(), form_.design.columns(), form_.outputs());
    const Shape& shape = form_.penalty.shape();
    double objective = form_.loss.Value(Scores(coefficients));
    for (const auto& output : coefficients.colwise()) {
      const auto sizes = output.array().abs();
      objective +=
          (penalized_ * sizes * (shape.L1(lambda, 0) + shape.L2(lambda) / 2 * sizes)).sum();
    }
    return objective;
  }

  Term PenaltyAt(Index variable, double lambda) const override {
    return form_.penalty.At(variable, lambda);
  }

  AnyBatchGradient MakeGradient() const override {
    return std::make_unique<RowGradient>(*Linear());
  }

  double Density() const override { return density_; }

  const LinearTerms* Linear() const override {
    if (!rows_) linear_.emplace(LinearTerms{*(rows_ = MakeRows(form_.design)), form_.loss});
    return &*linear_;
  }

  // The bend is that of the parabola with the empty model's loss and slope: 1 for squares, and the
  // right size too for a loss that has no curvature.
  SumScales Scales() const override {
    Block scores = Block::Zero(form_.design.rows(), form_.outputs());
    scores.rowwise() = form_.loss.BestConstant().transpose();
    if (form_.penalty.IsPinned(form_.design.ones())) scores.setZero();
    Block slopes;
    SumScales scales{.loss = form_.loss.Value(scores, &slopes),
                     .squares = form_.design.norms().cwiseAbs2().replicate(form_.outputs(), 1)};
    const Array squares = slopes.rowwise().squaredNorm();
    scales.bend = (weights() > 0).select(squares / weights(), 0).sum() / (2 * scales.loss);
    if (!std::isnormal(scales.bend)) scales.bend = scales.loss = 1;
    return scales;
  }

  Vector Stretch(TermSpan terms, const double* shares, const Vector& v) const override {
    Vector product(v.size());
    RowGradient(*Linear()).Stretch(terms, shares, v.data(), product.data());
    return product;
  }

 private:
  // Sparse rows are quicker to read than the columns.
  Block Scores(const ConstBlockRef& x) const {
    if (!form_.design.IsSparse()) return form_.design.Multiply(all_, x);
    const Rows& rows = Linear()->rows;
    const Index ones = form_.design.ones();
    Block scores(form_.design.rows(), x.cols());
    for (Index k = 0; k < x.cols(); ++k) {
      const double intercept = x(ones, k) + rows.constants().dot(x.col(k).head(ones));
      ForEachRange(scores.rows(), density_ * static_cast<double>(scores.rows() * ones),
                   [&](Range range) {
                     for (Index i = range.begin; i < range.end; ++i)
                       scores(i, k) = intercept + Dot(rows.Read(i, nullptr), x.col(k).data());
                   });
    }
    return scores;
  }

  Composite form_;
  Indices all_;      // Columns.
  Array penalized_;  // 1 or 0.
  double density_;
  mutable std::unique_ptr<Rows> rows_;  // Made on first use.
  mutable std::optional<LinearTerms> linear_;
};

}  // namespace

std::shared_ptr<FiniteSum> CompositeForms::Sum() const {
  return std::make_shared<CompositeSum>(form_);
}

}  // namespace nadir
