#include "core/margin/composite_method.h"

#include <utility>

#include "core/algorithms/algorithm_choice.h"
#include "core/losses/hinge.h"
#include "core/margin/overlap.h"
#include "core/stochastic/carry_on.h"
#include "core/types/online_state.h"

namespace nadir {
namespace {

constexpr const char* kMeans = "variables/centers";
constexpr const char* kLambda = "margin/lambda";

Penalty PenaltyOf(const SvmSettings& settings, const Design& design) {
  Spec spec{.problem = "least-squares"};
  spec.linear.penalty = settings.is_l1 ? "l1" : "l2";
  Penalty penalty(MakeShape(spec), design.columns());
  for (Index j = 0; j < design.ones(); ++j) {
    if (design.norms()[j] == 0 && design.IsConstant(j)) penalty.Pin(j);
  }
  penalty.Exempt(design.ones());
  if (!settings.has_intercept) penalty.Pin(design.ones());
  return penalty;
}

// The Composite's weights sum to 1, and its lambda is the SVM's over their old sum.
class CompositeMethod final : public Algorithm {
 public:
  CompositeMethod(std::string_view name, MarginForm& form, const Start& start)
      : name_(name), form_(form), start_(start), weight_(form.weights().sum()) {}

  void Begin(std::span<const Goal> goals) override {
    lambda_ = goals[0].lambda;
    tolerance_ = goals[0].tolerance;
    if (lambda_ == 0) return Aim(1e-2 * std::sqrt(form_.matrix().typical_square()));
    const bool is_staged = name_ == "working-set" && form_.settings().is_l1 &&
                           (inner_ || start_.point.variables.empty());
    Aim(is_staged ? Stage(inner_ ? soft_lambda_ : LargestLambda()) : lambda_);
  }

  StepResult Step() override {
    if (lambda_ == 0 && !std::exchange(has_stepped_, true)) proof_ = PlainOverlap(form_.matrix());
    if (proof_.size() > 0) return {.worth_checking = true, .stalled = true};
    StepResult result = inner_->Step();
    result.objective *= weight_ / soft_lambda_;
    const std::optional<Certificate> inner = std::exchange(result.certificate, std::nullopt);
    const bool is_done = result.stalled || (inner && inner->Meets(goal_.tolerance));
    if (lambda_ == 0 || (inner && soft_lambda_ == lambda_)) {
      result.certificate = form_.Certify(Current(), lambda_);
      result.objective = result.certificate->objective;
    } else if (soft_lambda_ != lambda_) {
      const double penalty = form_.Objective(Current().x, {}, 0);
      result.objective = penalty + (result.objective - penalty) * soft_lambda_ / lambda_;
    }
    if (!is_done) return result;
    // A soft margin that is solved, and still not hard, asks for a larger cost.
    constexpr int kMostRounds = 9;
    result.stalled = lambda_ > 0 ? !is_rough_ : ++rounds_ > kMostRounds;
    if (!result.stalled)
      Aim(lambda_ > 0 ? Stage(soft_lambda_) : soft_lambda_ / 100, soft_lambda_ > lambda_);
    return result;
  }

  Point point() const override { return Current().ToPoint(); }
  bool MayDiverge() const override { return inner_->MayDiverge(); }

  SolverState state() const override {
    if (!inner_) return start_.state;
    SolverState state = inner_->state();
    if (!state.contains(kStepCount)) return state;
    state[kMeans].assign(design_->centers().begin(), design_->centers().end());
    state[kLambda] = {lambda_};
    return state;
  }

 private:
  // About that of the first L1 model that is not empty.
  double LargestLambda() const {
    const Vector pulls = form_.matrix().Combine(2 * form_.weights());
    return pulls.lpNorm<Eigen::Infinity>();
  }
  // A long way is taken in stages, which keeps the working set small.
  double Stage(double from) const { return from > 6 * lambda_ ? from / 4 : lambda_; }

  // The first candidates after a stage lack many columns, and are not worth solving closely.
  void Aim(double lambda, bool follows_stage = false) {
    if (!inner_) Prepare();
    soft_lambda_ = lambda;
    goal_ = {lambda / weight_, (lambda_ > 0 ? 0.9 : 1e-6) * tolerance_};
    is_rough_ = lambda_ > 0 && (lambda > lambda_ || follows_stage);
    if (is_rough_) goal_.tolerance = std::max(tolerance_, 1e-2);
    if (!inner_) {
      start_.point = ToInner(form_.Read(start_.point));
      inner_ = MakeAlgorithm(name_, {*design_, *loss_, *penalty_}, start_, {&goal_, 1});
    }
    inner_->Begin({&goal_, 1});
  }

  void Prepare() {
    const Features& all = form_.features();
    const TwoClasses& classes = form_.classes();
    features_ = std::ssize(classes.rows) == all.rows ? all : PickRows(all, classes.rows);
    const Vector weights = classes.weights / weight_;
    // A later batch keeps the first one's centres, which the algorithm's state is relative to.
    const std::span<const double> means = StoredArray(start_.state, kMeans, all.columns + 1);
    const std::vector<double> scales(means.size(), 1);
    design_.emplace(features_, weights,
                    Standardization{form_.settings().has_intercept, false, means, scales});
    penalty_.emplace(PenaltyOf(form_.settings(), *design_));
    if (form_.settings().is_squared) {
      loss_ = std::make_unique<SquaredHingeLoss>(classes.signs, weights);
    } else {
      loss_ = std::make_unique<HingeLoss>(classes.signs, weights);
    }
    // A later batch has more weight, and so another inner lambda for the same C.
    const std::span<const double> earlier = StoredArray(start_.state, kLambda, 1);
    if (!earlier.empty() && earlier[0] == lambda_) start_.state[kKeepsSchedule] = {1};
  }

  Point ToInner(MarginPoint point) const {
    const Index last = design_->ones();
    point.x[last] += design_->centers().dot(point.x);
    for (Index j = 0; j <= last; ++j) point.x[j] = penalty_->At(j, 0).Clamp(point.x[j]);
    Point inner = Point::Of(point.x);
    if (point.alpha.size() > 0 && !loss_->IsSmooth())
      inner.dual =
          -loss_->response() * (point.alpha * soft_lambda_ / weight_).max(0).min(loss_->weights());
    return inner;
  }

  MarginPoint Current() const {
    if (!inner_) return form_.Read(start_.point);
    if (proof_.size() > 0) return {Vector::Zero(design_->columns()), proof_};
    MarginPoint point = form_.Read(inner_->point());
    point.x[design_->ones()] -= design_->centers().dot(point.x);
    if (point.alpha.size() > 0)
      point.alpha = (-loss_->response() * point.alpha * (weight_ / soft_lambda_)).max(0);
    if (lambda_ == 0) form_.Stretch(point.x, 0);
    return point;
  }

  std::string name_;
  MarginForm& form_;
  Start start_;
  double weight_;

  double lambda_ = 0;
  double tolerance_ = 0;
  bool has_stepped_ = false;
  Array proof_;             // Of an overlap that needs no solve.
  double soft_lambda_ = 0;  // The same, or a stage on the way there.
  bool is_rough_ = false;
  int rounds_ = 0;
  Goal goal_;

  Features features_;
  std::optional<Design> design_;
  std::optional<Penalty> penalty_;
  std::unique_ptr<Loss> loss_;
  std::unique_ptr<Algorithm> inner_;
};

}  // namespace

std::unique_ptr<Algorithm> MakeCompositeMethod(std::string_view name, MarginForm& form,
                                               const Start& start) {
  return std::make_unique<CompositeMethod>(name, form, start);
}

}  // namespace nadir
