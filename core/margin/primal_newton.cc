// The proximal method of multipliers, with semismooth Newton steps (Yan and Li).
//
// Taking (alpha - anchor)^2 / (2 sigma weights) off the dual rounds the hinge's corner. What is
// left to minimise over x is piecewise quadratic, with the gradient (w, 0) - A'alpha for
//   alpha = weights clamp(pulls, 0, ceiling),  pulls = (slacks + anchor / sigma) / (softness + 1 /
//   sigma).
// Only the band of rows that the clamp leaves alone enters its Hessian. Near its minimum the anchor
// moves to alpha, and sigma grows. On overlapping classes a hard margin's alpha grows without
// limit, into a proof of that.
#include <utility>

#include "core/margin/band_system.h"
#include "core/margin/margin_method.h"

namespace nadir {
namespace {

class PrimalNewton final : public MarginMethod {
 public:
  PrimalNewton(MarginForm& form, MarginPoint start)
      : MarginMethod(form, std::move(start)), system_(form) {}

 private:
  static constexpr double kNarrowestBand = 1e-6;

  void Enter(DualBound bound, double gap) override {
    ceiling_ = form().Ceiling(goal().lambda);
    softness_ = form().Softness(goal().lambda);
    x_ = held().x;
    alpha_ = std::move(bound.alpha);
    v_ = std::move(bound.v);
    slacks_ = 1 - form().Margins(x_);
    // On classes that nearly separate, alpha stays far below a large C, which is best approached
    // from below.
    const double tallness = form().weights().sum() / static_cast<double>(matrix().features() + 1);
    const double cold =
        std::min(1 / goal().lambda, 100 * std::max(tallness, 10.0) / matrix().typical_square() /
                                        form().weights().mean());
    sigma_ = std::max(TypicalPull(), gap > 0.5 ? cold : 0) / std::min(3 * std::sqrt(gap), 2.0);
    if (!(sigma_ > 0)) sigma_ = cold;
    band_.clear();
    keeps_band_ = false;
    margin_ = 0.9;
    least_gap_ = kInfinity;
    idle_reviews_ = 0;
    MoveAnchor();
  }

  double Stiffness() const { return 1 / (softness_ + 1 / sigma_); }
  auto Clamped(const auto& pulls) const { return form().weights() * pulls.max(0).min(ceiling_); }

  double TypicalPull() const {
    const double support = (form().weights() * alpha_.sign()).sum();
    return support > 0 ? alpha_.sum() / support : 0;
  }

  void MoveAnchor() {
    anchor_ = alpha_ / form().weights();
    anchor_ = (alpha_ < form().weights() * ceiling_).select(anchor_, ceiling_);
    pulls_ = Stiffness() * (slacks_ + anchor_ / sigma_);
    inner_steps_ = 0;
    UpdateAlpha();
  }

  void UpdateAlpha() {
    Array alpha = Clamped(pulls_);
    v_ += matrix().Combine(alpha - alpha_);
    alpha_ = std::move(alpha);
  }

  Vector Force() const {
    Vector force = v_;
    force.head(matrix().features()) -= x_.head(matrix().features());
    return force;
  }

  Indices Band() const {
    return Where(pulls_.size(), [&](Index i) { return (pulls_[i] > 0) & (pulls_[i] < ceiling_); });
  }

  StepResult Advance() override {
    Vector force = Force();
    Vector aim = force;
    // A narrower band loses rows that will return, so its first step counts on the old one.
    const bool predicts = std::exchange(keeps_band_, false);
    if (predicts) {
      aim += matrix().Combine(
          band_, Pick(form().weights(), band_) * Pick(pulls_, band_) - Pick(alpha_, band_));
    } else {
      band_ = Band();
    }
    const Vector step = system_.Solve(band_, Stiffness(), std::move(aim));
    const double descent = force.dot(step);
    double length = 0;
    if (descent > 0 && std::isfinite(descent)) {
      const Array rises = matrix().Times(matrix().all(), step);
      length = Search(step, rises, descent);
      x_ += length * step;
      slacks_ -= length * rises;
      pulls_ -= (length * Stiffness()) * rises;
      UpdateAlpha();
    }
    ++inner_steps_;
    return Judge(predicts ? kInfinity : descent, length);
  }

  // The slope along the step is piecewise linear. Newton's method finds its root, within a bracket.
  double Search(const Vector& step, const Array& rises, double descent) const {
    const double own = step.head(matrix().features()).squaredNorm();
    const double stiffness = Stiffness();
    const double* weights = form().classes().weights.data();
    double short_end = 0;
    double long_end = kInfinity;
    double length = 1;
    for (int tries = 0; tries < 100; ++tries) {
      double slope = 0;
      double bend = 0;
#pragma omp simd reduction(+ : slope, bend)
      for (Index i = 0; i < rises.size(); ++i) {
        const double pull = pulls_[i] - length * stiffness * rises[i];
        const double clamped = std::min(std::max(pull, 0.0), ceiling_);
        slope += (alpha_[i] - weights[i] * clamped) * rises[i];
        bend += clamped == pull ? weights[i] * rises[i] * rises[i] : 0;
      }
      slope += length * own - descent;
      if (std::abs(slope) <= 0.02 * descent) return length;
      (slope < 0 ? short_end : long_end) = length;
      length -= slope / (own + stiffness * bend);
      if (length > short_end && length < long_end) continue;
      length = long_end == kInfinity ? 4 * short_end
                                     : std::max(std::sqrt(short_end * long_end), long_end / 8);
    }
    return short_end;
  }

  // What the loss adds to the penalty, or what stretching x would add if that is less.
  double Loss(double objective, double penalty) const {
    const double loss = goal().lambda > 0 ? objective - penalty : kInfinity;
    const double least = 1 - slacks_.maxCoeff();
    return least > 0 ? std::min(loss, penalty * (1 / (least * least) - 1)) : loss;
  }

  StepResult Judge(double descent, double length) {
    const Index last = matrix().features();
    const double objective = form().Objective(x_, 1 - slacks_, goal().lambda);
    const double penalty = x_.head(last).squaredNorm() / 2;
    const double loss = Loss(objective, penalty);
    const double allowed = margin_ * goal().tolerance * std::min(objective, penalty + loss);
    // The part of the duality gap that only another anchor can remove.
    const double row_gap =
        loss + (alpha_ * (softness_ / 2 * alpha_ / form().weights() - slacks_)).sum();
    Vector force = Force();
    force.head(matrix().center().size()) -= force[last] * matrix().center();
    force[last] *= std::sqrt(matrix().typical_square() / static_cast<double>(band_.size() + 1));
    const double movement =
        (form().weights() * (alpha_ / form().weights() - anchor_).square()).sum() / sigma_;
    const bool is_idle =
        descent < kInfinity && (length == 0 || descent <= 1e-20 * objective || inner_steps_ > 500);
    const bool is_exact =
        is_idle || (length == 1 && force.squaredNorm() <= 1e-6 * std::min(allowed, movement));
    const bool moves = (is_exact || descent * std::max(length, 1.0) <= 0.1 * movement) &&
                       (row_gap > allowed / 2 || is_idle);

    StepResult result{.objective = objective};
    // A hard margin may prove impossible, and must not pass before it is stretched to hold exactly.
    const bool is_routine =
        goal().lambda == 0 &&
        (row_gap == kInfinity ? moves : slacks_.maxCoeff() <= 2 * goal().tolerance);
    if (row_gap + force.squaredNorm() / 2 <= allowed || is_idle || is_routine) {
      result = Review(is_routine);
    } else {
      Hold({x_, alpha_});
    }
    if (moves && !result.certificate.value_or(Certificate()).Meets(goal().tolerance))
      Tighten(row_gap / allowed);
    return result;
  }

  StepResult Review(bool is_routine) {
    MarginPoint point{x_, alpha_};
    // Rounding has gathered in both.
    slacks_ = 1 - form().Margins(x_);
    if (goal().lambda > 0) form().ChooseIntercept(point.x);
    form().Stretch(point.x, goal().lambda);
    StepResult result = Offer(std::move(point));
    if (result.certificate->Meets(goal().tolerance)) return result;
    v_ = matrix().Combine(alpha_);
    const double gap = result.certificate->Shortfall();
    idle_reviews_ = gap < 0.9 * least_gap_ ? 0 : idle_reviews_ + 1;
    least_gap_ = std::min(least_gap_, gap);
    if (!is_routine) margin_ = std::max(margin_ / 2, 0.01);
    result.stalled = idle_reviews_ > (is_routine ? 60 : 20);
    return result;
  }

  // `excess` is the factor by which the rows' gap is too large.
  void Tighten(double excess) {
    band_ = Band();
    const auto size = static_cast<double>(band_.size());
    const auto columns = static_cast<double>(x_.size());
    double growth = inner_steps_ <= 2 ? 5 : (inner_steps_ <= 12 ? 3 : 2);
    // The band narrows in proportion, and should keep enough rows to hold x in every direction.
    if (softness_ == 0 && inner_steps_ > 1)
      growth = std::min(growth, std::max(size / columns / 3, 2.0));
    const bool is_steady = band_ == earlier_band_;
    if (is_steady) growth = 50;
    earlier_band_ = band_;
    const double wanted = sigma_ * std::min(growth, std::max(excess, 2.0));
    sigma_ = std::max(sigma_, std::min(wanted, TypicalPull() / kNarrowestBand));
    keeps_band_ = size < 3 * columns && !is_steady;
    MoveAnchor();
  }

  BandSystem system_;
  double ceiling_ = 0;
  double softness_ = 0;
  double sigma_ = 0;

  Vector x_;
  Array slacks_;  // 1 - A x.
  Array anchor_;
  Array pulls_;
  Array alpha_;
  Vector v_;  // A'alpha.
  Indices band_;
  Indices earlier_band_;  // When the anchor last moved.
  bool keeps_band_ = false;

  int inner_steps_ = 0;  // Since the anchor moved.
  double margin_ = 0;    // The share of the tolerance that the estimated gap must be within.
  double least_gap_ = kInfinity;
  int idle_reviews_ = 0;
};

}  // namespace

std::unique_ptr<MarginMethod> MakePrimalNewton(MarginForm& form, MarginPoint start) {
  return std::make_unique<PrimalNewton>(form, std::move(start));
}

}  // namespace nadir
