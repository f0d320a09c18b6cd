// A Composite with a smooth loss, coordinate by coordinate. Each output is a group.
#include "core/forms/column_model.h"
#include "core/forms/composite_forms.h"
#include "core/linalg/sum_over_ranges.h"
#include "core/quadratic/quadratic_model.h"

namespace nadir {
namespace {

class CompositeCoordinates final : public CoordinateForm {
 public:
  explicit CompositeCoordinates(const Composite& form)
      : form_(form), all_(Consecutive(form.size())) {}

  void MoveTo(const Point& point) override {
    x_ = point.Dense(form_.size());
    scores_ = Block();
  }
  Point point() const override { return Point::Of(all_, x_); }
  bool IsQuadratic() const override { return form_.loss.IsQuadratic(); }
  bool IsConvex(double lambda) const override { return form_.penalty.IsConvex(lambda); }
  Index groups() const override { return form_.outputs(); }

  double Objective(double lambda) override {
    if (scores_.size() == 0) {
      scores_ = form_.Scores(all_, x_);
      loss_ = form_.loss.Value(scores_, &slopes_);
    }
    return loss_ + PenaltyAt(x_, lambda);
  }

  CoordinateModel& Expand(Index group, double lambda) override {
    if (group == 0) {
      if (!model_ || !IsQuadratic()) curvature_ = form_.loss.CurvatureAt(scores_, caution_);
      if (!model_) model_.emplace(form_);
      coupled_.setZero(curvature_.coupling.rows());
      proposal_.resize(x_.size());
      change_.resizeLike(scores_);
      model_->Build(x_.head(width()), slopes_.col(0), curvature_.diagonal.col(0), lambda);
    } else {
      Collect();
      coupled_ += curvature_.coupling.col(group - 1).cwiseProduct(change_.col(group - 1));
      const Vector slopes =
          slopes_.col(group) - curvature_.coupling.col(group).cwiseProduct(coupled_);
      model_->Build(x_.segment(group * width(), width()), slopes, curvature_.diagonal.col(group),
                    lambda);
    }
    uncollected_ = group;
    return *model_;
  }

  double Try(double share, double lambda) override {
    Collect();
    trial_share_ = share;
    trial_x_ = proposal_;
    if (share != 1) trial_x_ = x_ + share * (proposal_ - x_);
    trial_scores_.resizeLike(scores_);
    ForEachRange(scores_.rows(), static_cast<double>(scores_.size()), [&](Range range) {
      const auto rows = [&](Block& block) { return block.middleRows(range.begin, range.size()); };
      rows(trial_scores_) = rows(scores_) + share * rows(change_);
    });
    trial_loss_ = form_.loss.Value(trial_scores_, &trial_slopes_);
    return trial_loss_ + PenaltyAt(trial_x_, lambda);
  }

  void Accept() override {
    x_.swap(trial_x_);
    scores_.swap(trial_scores_);
    slopes_.swap(trial_slopes_);
    loss_ = trial_loss_;
    caution_ = NextCaution(caution_, trial_share_);
  }

 private:
  Index width() const { return form_.design.columns(); }

  double PenaltyAt(const Vector& x, double lambda) const {
    return SumOverRanges(
        x.size(), kCoordinateWork * static_cast<double>(x.size()), [&](Range range) {
          return form_.penalty.Value(IndexSpan(all_).subspan(range.begin, range.size()),
                                     x.segment(range.begin, range.size()), lambda);
        });
  }

  // Takes the model's proposal, before it serves another output.
  void Collect() {
    if (!uncollected_) return;
    proposal_.segment(*uncollected_ * width(), width()) = model_->proposal();
    model_->WriteChange(change_.col(*uncollected_));
    uncollected_.reset();
  }

  Composite form_;
  Indices all_;
  Vector x_;
  Block scores_;  // Empty until they are needed.
  Block slopes_;
  double loss_ = 0;

  Curvature curvature_;
  double caution_ = 1;
  std::optional<ColumnModel> model_;
  std::optional<Index> uncollected_;
  Vector proposal_;
  Block change_;    // In the scores.
  Vector coupled_;  // sum_k coupling_k .* change_k, over the outputs so far.

  Vector trial_x_;
  Block trial_scores_;
  Block trial_slopes_;
  double trial_loss_ = 0;
  double trial_share_ = 1;
};

}  // namespace

std::shared_ptr<CoordinateForm> CompositeForms::Coordinates() const {
  return std::make_shared<CompositeCoordinates>(form_);
}

}  // namespace nadir
