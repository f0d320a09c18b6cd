// The L1 SVM by proximal Newton steps, each found by coordinate descent on the band of rows where
// the loss curves. The method of multipliers rounds the hinge's corner, as in primal_newton.cc.
#include <algorithm>

#include "core/algorithms/headway.h"
#include "core/margin/band_columns.h"
#include "core/margin/margin_method.h"

namespace nadir {
namespace {

class PrimalCoordinate final : public MarginMethod {
 public:
  using MarginMethod::MarginMethod;

 private:
  static constexpr double kFirstDamping = 0.1;
  static constexpr Index kPatience = 300;

  void Enter(DualBound bound, double gap) override {
    if (!columns_) columns_.emplace(form());
    ceiling_ = form().Ceiling(goal().lambda);
    softness_ = form().Softness(goal().lambda);
    x_ = held().x;
    slacks_ = 1 - form().Margins(x_);
    anchor_ = gap < 1 ? Array(bound.alpha / form().weights()) : Array::Zero(slacks_.size());
    // A large C is best approached from below.
    const double gentle = 4 / columns_->TypicalEntry() / form().weights().mean();
    sigma_ = softness_ * gentle >= 1 ? kInfinity : std::min(gentle, ceiling_);
    damping_ = kFirstDamping;
    share_ = 0.9;
    inner_steps_ = 0;
    headway_ = {};
    UpdateAlpha();
  }

  double Stiffness() const { return 1 / (softness_ + 1 / sigma_); }
  auto Pulls(const auto& slacks) const { return Stiffness() * (slacks + anchor_ * (1 / sigma_)); }
  auto w() const { return x_.head(matrix().features()); }

  void UpdateAlpha() {
    pulls_ = Pulls(slacks_);
    alpha_ = form().weights() * pulls_.max(0).min(ceiling_);
    v_ = matrix().Combine(alpha_);
    load_ = w().size() > 0 ? std::max(v_.head(w().size()).lpNorm<Eigen::Infinity>(), 1.0) : 1;
  }

  StepResult Advance() override {
    const Indices band =
        Where(pulls_.size(), [&](Index i) { return (pulls_[i] > 0) & (pulls_[i] <= ceiling_); });
    const auto [candidates, are_all] = Candidates();
    const Vector step = columns_->Solve({.band = band,
                                         .columns = candidates,
                                         .stiffness = Stiffness(),
                                         .damping = damping_,
                                         .accuracy = share_ * goal().tolerance / 3,
                                         .most_sweeps = are_all ? 30 : 3},
                                        x_, v_);
    const double fall = Search(step);
    UpdateAlpha();
    ++inner_steps_;
    return Judge(fall);
  }

  // The non-zeros and the zeros that are pulled hardest, and whether those are all that may move.
  std::pair<Indices, bool> Candidates() const {
    const Index features = matrix().features();
    const double bar = 1 - std::min(0.1, load_ - 1);
    Indices used = Where(features, [&](Index j) { return x_[j] != 0; });
    Indices rest = Where(features, [&](Index j) { return (x_[j] == 0) & (std::abs(v_[j]) > bar); });
    const Index most = std::ssize(used) + features / 32 + 64;
    const bool are_all = std::ssize(rest) <= most;
    if (!are_all) {
      std::nth_element(rest.begin(), rest.begin() + most, rest.end(),
                       [&](Index a, Index b) { return std::abs(v_[a]) > std::abs(v_[b]); });
      rest.resize(most);
    }
    used.insert(used.end(), rest.begin(), rest.end());
    return {std::move(used), are_all};
  }

  // Takes as much of the step as lowers the rounded objective. Returns about what all of it would
  // have gained at that rate.
  double Search(const Vector& step) {
    const Array rises = matrix().Times(matrix().all(), step);
    const auto value_at = [&](double length) {
      const auto pulls = pulls_ - (length * Stiffness()) * rises;
      const auto clamped = pulls.max(0).min(ceiling_);
      return (w() + length * step.head(w().size())).lpNorm<1>() +
             (form().weights() * clamped * (pulls - clamped / 2)).sum() / Stiffness();
    };
    const double before = value_at(0);
    for (double length = 1; length > 1e-12; length /= length > 0.1 ? 2 : 8) {
      const double fall = before - value_at(length);
      if (!(fall >= -10 * Noise(before))) continue;
      x_ += length * step;
      slacks_ -= length * rises;
      damping_ = std::clamp(damping_ * (length == 1 ? 0.5 : 4), 1e-6, 10.0);
      return fall / length;
    }
    return 0;
  }

  StepResult Judge(double fall) {
    const double objective = form().Objective(x_, 1 - slacks_, goal().lambda);
    const double bend = softness_ * (alpha_.square() / form().weights()).sum() / 2;
    const double gap = 1 - (alpha_.sum() - bend / load_) / load_ / objective;
    const double allowed = share_ * goal().tolerance;
    StepResult result{.objective = objective};
    if (gap <= allowed) {
      result = Offer({x_, alpha_});
      if (result.certificate->Meets(goal().tolerance)) return result;
      share_ = std::max(share_ / 2, 0.01);
      slacks_ = 1 - form().Margins(x_);
    } else {
      Hold({x_, alpha_});
    }
    result.stalled = headway_.IdleSteps(objective, std::abs(gap)) > kPatience;
    // The part of the gap that only another anchor can remove.
    const double row_gap = objective - w().lpNorm<1>() + bend - (alpha_ * slacks_).sum();
    if (sigma_ < kInfinity && row_gap > allowed / 3 * objective) MoveAnchorIfDue(fall);
    return result;
  }

  // Sigma grows while the steps keep up, up to a band of a hundredth of the margin.
  void MoveAnchorIfDue(double fall) {
    const Array reached = pulls_.max(0).min(ceiling_);
    const double movement = (form().weights() * (reached - anchor_).square()).sum() / sigma_;
    if (fall > 0.1 * movement && inner_steps_ <= 20) return;
    anchor_ = reached;
    const double typical = anchor_.sum() / std::max(anchor_.sign().sum(), 1.0);
    if (inner_steps_ <= 3 && sigma_ < 100 * typical) sigma_ *= 1.5;
    inner_steps_ = 0;
    UpdateAlpha();
  }

  std::optional<BandColumns> columns_;
  double ceiling_ = 0;
  double softness_ = 0;
  double sigma_ = 0;  // Infinite where the squared hinge needs no anchor.

  Vector x_;
  Array slacks_;  // 1 - A x.
  Array anchor_;
  Array pulls_;
  Array alpha_;
  Vector v_;         // A'alpha.
  double load_ = 1;  // The largest |v_j|, or 1.

  double damping_ = kFirstDamping;
  double share_ = 0;     // Of the tolerance, that the estimated gap must be within.
  int inner_steps_ = 0;  // Since the anchor moved.
  Headway headway_;
};

}  // namespace

std::unique_ptr<MarginMethod> MakePrimalCoordinate(MarginForm& form, MarginPoint start) {
  return std::make_unique<PrimalCoordinate>(form, std::move(start));
}

}  // namespace nadir
