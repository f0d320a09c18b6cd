#include "core/algorithms/quasi_newton.h"

#include <algorithm>

#include "core/algorithms/headway.h"
#include "core/algorithms/rough_hessian.h"
#include "core/forms/certifier.h"
#include "core/forms/streamed_form.h"
#include "core/forms/weighted_matrix.h"
#include "core/gradient/line_search.h"
#include "core/linalg/secant_pairs.h"

namespace nadir {
namespace {

// A RoughHessian that costs no more passes than this is taken from the start.
constexpr double kCheap = 5;

// Conjugate gradients need hardly any pairs. Otherwise they may cost a fraction of a pass.
size_t Depth(const Composite& form) {
  if (form.loss.IsQuadratic()) return 2;
  const Index width = form.design.columns();
  const double height = form.design.Entries(Consecutive(width)) / static_cast<double>(width);
  return static_cast<size_t>(std::clamp(height / 10, 5.0, 30.0));
}

class QuasiNewton final : public Algorithm {
 public:
  QuasiNewton(const Composite& form, const Start& start,
              std::function<std::unique_ptr<Algorithm>(Start)> successor)
      : form_(form),
        make_successor_(std::move(successor)),
        now_{{start.point.Dense(form.size())}},
        pairs_(Depth(form)) {}

  void Begin(std::span<const Goal> goals) override {
    goals_ = goals;
    is_new_goal_ = true;
    if (successor_) successor_->Begin(goals);
  }

  StepResult Step() override {
    // Several to a step, which makes the driver's own checks rare beside them.
    constexpr int kMoves = 8;
    if (successor_) return successor_->Step();
    if (is_new_goal_) TurnToGoal();
    for (int move = 0; move < kMoves; ++move) {
      const double shortfall = Shortfall();
      if (shortfall <= 1) return Check(/*can_go_on=*/true);
      if (!Review(shortfall) || !Move()) return Check(/*can_go_on=*/false);
    }
    return {.objective = now_.value};
  }

  Point point() const override { return successor_ ? successor_->point() : Point::Of(now_.site.x); }

 private:
  struct Search {
    explicit Search(const Composite& whole) : form(whole), hessian(whole) {}

    StreamedForm form;
    RoughHessian hessian;
  };

  double lambda() const { return goals_[0].lambda; }
  double l2() const { return form_.penalty.shape().L2(lambda()); }

  void TurnToGoal() {
    const bool is_first = !search_;
    if (is_first) {
      search_.emplace(form_);
      RemoveMeanOverOutputs(form_.outputs(), now_.site.x);
    }
    RoughHessian& hessian = search_->hessian;
    if (is_first || l2() < hessian_l2_ / 4) {
      Renew(!hessian.IsDiagonal() || hessian.SharpeningCost() <= kCheap);
    } else {
      now_.value += search_->form.AddPenalty(now_.site.x, lambda() - lambda_, now_.gradient);
      direction_.resize(0);
    }
    lambda_ = lambda();
    is_new_goal_ = false;
    shortfalls_.clear();
    margin_ = 0.7;
    sharpenings_ = 0;
  }

  void Renew(bool sharpens) {
    Block scores;
    now_.value = search_->form.Evaluate(now_.site.x, lambda(), &now_.gradient, &scores);
    direction_.resize(0);
    hessian_l2_ = l2();
    sharpens ? search_->hessian.Sharpen(scores, l2()) : search_->hessian.SetDiagonal(scores, l2());
    shortfalls_.clear();
  }

  const Vector& Direction() {
    if (direction_.size() == 0) {
      direction_ =
          pairs_.Solve(-now_.gradient, [&](const Vector& g) { return search_->hessian.Solve(g); });
    }
    return direction_;
  }

  // The estimated gap over the one that is wanted. Without a penalty, coefficients are read for
  // their own sake, so it aims lower, down to nearly all that single precision can give.
  double Shortfall() {
    const double tolerance = goals_[0].tolerance;
    if (l2() > 0)
      return now_.gradient.squaredNorm() / (2 * l2() * margin_ * tolerance * now_.value);
    const double wanted = margin_ * std::min(tolerance, std::max(1e-4 * tolerance, 1e-10));
    return -now_.gradient.dot(Direction()) / (2 * wanted * now_.value);
  }

  // The passes that the successor is thought to be worth.
  double SuccessorCost() const {
    constexpr double kUnknown = 300;
    if (form_.outputs() > 1) return 10 * kUnknown;
    if (form_.design.IsSparse()) return kUnknown;
    return 10 + 3 * PenalizedColumns(form_).FactoringSteps();
  }

  // Buys a better Hessian once the moves that are left, at their recent rate, would cost more.
  // False if the successor is the better buy.
  bool Review(double shortfall) {
    constexpr int kMostSharpenings = 5;
    constexpr size_t kLongestPause = 100;
    if (!std::isfinite(shortfall)) return false;
    shortfalls_.push_back(
        std::min(shortfall, shortfalls_.empty() ? kInfinity : shortfalls_.back()));
    const double sharpening =
        sharpenings_ < kMostSharpenings ? search_->hessian.SharpeningCost() : kInfinity;
    if (std::isinf(sharpening) && successor_cost_ == 0) successor_cost_ = SuccessorCost();
    const double cost = std::isinf(sharpening) ? successor_cost_ : sharpening;
    const size_t moves = shortfalls_.size() - 1;
    const size_t recent = moves - moves / 2;
    const double gained = std::log(shortfalls_[moves - recent] / shortfalls_.back());
    if (recent >= kLongestPause && gained == 0) return false;
    if (static_cast<double>(moves) < 4 + cost / 4) return true;
    const double left = std::log(shortfalls_.back()) * static_cast<double>(recent);
    if (left < gained * (8 + 1.5 * cost)) return true;
    if (std::isinf(sharpening)) return false;
    // The pairs hold what the diagonal lacked, which the Gram matrices know better.
    if (search_->hessian.IsDiagonal()) pairs_.Clear();
    ++sharpenings_;
    Renew(/*sharpens=*/true);
    return true;
  }

  // False if no step helps, or so little that the gradient is mostly rounding.
  bool Move() {
    const StreamedForm& form = search_->form;
    const Vector& direction = Direction();
    const double slope = now_.gradient.dot(direction);
    if (!(-slope > Noise(now_.value))) return false;
    Vector change = now_.gradient;
    // The objective cannot fall below 0. A step far past that leaves a wide fit hard to mend.
    const double first = std::min(now_.value / -slope, 1.0);
    const auto length = SearchLine(form, lambda(), direction, first, kWolfeSlope, now_);
    // Nearly dependent columns magnify the rounding, and a search then ends where it began.
    if (!length || now_.gradient.dot(direction) < kWolfeSlope * slope) return false;
    change = now_.gradient - change;
    // A quadratic's least value along the line needs no further pass.
    const double curvature = form.IsQuadratic() ? change.dot(direction) : 0;
    if (curvature > 0) {
      const double beyond = -slope / curvature - 1;
      now_.site.x += beyond * *length * direction;
      now_.gradient += beyond * change;
      now_.value -= beyond * beyond * *length * curvature / 2;
    }
    direction_ *= *length;
    pairs_.Add(std::exchange(direction_, Vector()), std::move(change));
    return true;
  }

  // A gap just short of the tolerance asks for a few more moves, and any other for the successor.
  StepResult Check(bool can_go_on) {
    if (!certifier_) certifier_.emplace(form_);
    const Certificate certificate = certifier_->Certify(point(), lambda());
    if (certificate.Meets(goals_[0].tolerance) || certificate.RulesOutOptimum())
      return {.objective = certificate.objective, .certificate = certificate};
    margin_ *= std::min(goals_[0].tolerance / certificate.gap, 1.0) / 2;
    if (!can_go_on || certificate.optimum != Optimum::kAttained || !(margin_ > 1e-3)) {
      search_.reset();
      pairs_.Clear();
      successor_ = make_successor_({point()});
      successor_->Begin(goals_);
    }
    return {.objective = certificate.objective, .certificate = certificate};
  }

  Composite form_;
  std::function<std::unique_ptr<Algorithm>(Start)> make_successor_;
  std::unique_ptr<Algorithm> successor_;
  double successor_cost_ = 0;  // Found on first use.
  std::optional<Search> search_;
  double hessian_l2_ = 0;  // The L2 weight that it was taken at.
  std::optional<Certifier> certifier_;
  Iterate now_;
  double lambda_ = 0;  // That of its value and gradient.
  Vector direction_;   // From now_, or empty.
  SecantPairs pairs_;

  std::span<const Goal> goals_;
  bool is_new_goal_ = false;
  double margin_ = 0;  // The estimated gap is brought this far within the tolerance.
  int sharpenings_ = 0;
  std::vector<double> shortfalls_;  // The least so far, at each move since the Hessian was taken.
};

}  // namespace

bool QuasiNewtonSuits(const Composite& form, double first_lambda, double last_lambda) {
  constexpr double kFewestEntries = 2e5;
  const Design& design = form.design;
  const Penalty& penalty = form.penalty;
  if (penalty.shape().L1(first_lambda, 0) > 0 || penalty.HasBounds()) return false;
  if (dynamic_cast<const RangedLoss*>(&form.loss) == nullptr || design.storage().EntryBytes() < 1)
    return false;
  Indices moving = Consecutive(design.columns());
  std::erase_if(moving, [&](Index j) { return penalty.IsPinned(j); });
  const double entries = design.Entries(moving);
  if (entries * static_cast<double>(form.outputs()) < kFewestEntries ||
      2 * entries < design.Entries(Consecutive(design.columns()))) {
    return false;
  }
  // Only a penalty or a Gram matrix can tell how far the optimum is.
  return last_lambda > 0 ||
         (!design.IsSparse() && RoughHessian(form).SharpeningCost() <= 4 * kCheap);
}

std::unique_ptr<Algorithm> MakeQuasiNewton(
    const Composite& form, const Start& start,
    std::function<std::unique_ptr<Algorithm>(Start)> successor) {
  return std::make_unique<QuasiNewton>(form, start, std::move(successor));
}

}  // namespace nadir
