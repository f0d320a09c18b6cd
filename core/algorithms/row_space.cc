// Under an L2 penalty the coefficients lie in the span of the rows. With A = sqrt(W) Z on the
// penalised columns and A A' = L L', the change of variables x = A' L'^-1 t keeps both the scores
// and the penalty, so the square matrix L stands in for a wide one.
#include "core/algorithms/algorithms.h"
#include "core/forms/weighted_matrix.h"
#include "core/linalg/cholesky.h"

namespace nadir {
namespace {

class RowSpace final : public Algorithm {
 public:
  RowSpace(const Composite& form, Start start)
      : form_(form), start_(std::move(start.point)), matrix_(PenalizedColumns(form)) {
    for (Index j = 0; j < form.design.columns(); ++j) {
      if (!form.penalty.IsPenalized(j)) kept_.push_back(j);
    }
  }

  void Begin(std::span<const Goal> goals) override {
    goals_ = goals;
    is_new_goal_ = true;
  }

  StepResult Step() override {
    if (!inner_) Reduce();
    if (design_ && has_finished_ && !is_new_goal_) {
      // The data did not confirm what L gave, so it takes over.
      inner_ = MakeWorkingSet(form_, {point()}, NewtonStyle::kFastest);
      design_.reset();
      is_new_goal_ = true;
    }
    if (std::exchange(is_new_goal_, false)) inner_->Begin(goals_);
    StepResult result = inner_->Step();
    if (!design_) return result;
    has_finished_ =
        result.stalled || (result.certificate && (result.certificate->Meets(goals_[0].tolerance) ||
                                                  result.certificate->RulesOutOptimum()));
    return {.objective = result.objective, .worth_checking = has_finished_};
  }

  Point point() const override {
    if (!design_) return inner_ ? inner_->point() : start_;
    const Block reduced = inner_->point()
                              .Dense(design_->columns() * form_.outputs())
                              .reshaped(design_->columns(), form_.outputs());
    Block weights = reduced.topRows(matrix_.rows());
    factor_.SolveUpper(weights);
    Block values = Block::Zero(form_.design.columns(), form_.outputs());
    values(matrix_.design_columns(), Eigen::all) = matrix_.Correlate(weights);
    values(kept_, Eigen::all) = reduced.bottomRows(std::ssize(kept_));
    return Point::Of(Flat(values));
  }

 private:
  // The new columns are those of L, unweighted, and then the kept ones.
  void Reduce() {
    const Index rank = matrix_.rows();
    const Index features = std::ssize(kept_) - 1;
    const Array weights = form_.loss.weights().max(std::numeric_limits<double>::min());
    Block gram = matrix_.Transposed().Gram();
    factor_.Append(gram);
    gram = factor_.lower().triangularView<Eigen::Lower>();
    Block columns(form_.design.rows(), rank + features);
    columns << (matrix_.Spread(gram).array().colwise() / weights).matrix(),
        form_.design.Dense(IndexSpan(kept_).first(features));
    design_.emplace(MakeStorage(std::move(columns)), form_.loss.weights(), Standardization());

    penalty_.emplace(form_.penalty.shared_shape(), design_->columns());
    for (Index k = 0; k <= features; ++k) {
      penalty_->Exempt(rank + k);
      if (form_.penalty.IsPinned(kept_[k])) penalty_->Pin(rank + k);
    }
    const Block values =
        start_.Dense(form_.size()).reshaped(form_.design.columns(), form_.outputs());
    Block reduced(design_->columns(), form_.outputs());
    reduced << matrix_.Multiply(values(matrix_.design_columns(), Eigen::all)),
        values(kept_, Eigen::all);
    factor_.SolveLower(reduced.topRows(rank));
    inner_ = MakeWorkingSet({*design_, form_.loss, *penalty_}, {Point::Of(Flat(reduced))},
                            NewtonStyle::kFastest);
  }

  Composite form_;
  Point start_;
  WeightedMatrix matrix_;  // A.
  Indices kept_;           // The unpenalised columns, the column of ones last.
  Cholesky factor_{Composite::Damping(Precision::kDouble)};
  std::optional<Design> design_;
  std::optional<Penalty> penalty_;
  std::unique_ptr<Algorithm> inner_;
  std::span<const Goal> goals_;
  bool is_new_goal_ = false;
  bool has_finished_ = false;
};

}  // namespace

std::unique_ptr<Algorithm> MakeRowSpace(const Composite& form, Start start) {
  return std::make_unique<RowSpace>(form, std::move(start));
}

}  // namespace nadir
