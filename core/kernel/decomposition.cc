#include "core/kernel/decomposition.h"

#include "core/algorithms/headway.h"
#include "core/kernel/certificate.h"
#include "core/kernel/patches.h"
#include "core/kernel/search.h"
#include "core/linalg/interrupt.h"

namespace nadir::kernel {
namespace {

// The search goes below the tolerance, so that its rounding seldom costs a second check.
constexpr double kToleranceShare = 0.8;
constexpr Index kMostIdleSteps = 8;
constexpr int kMostFutileChecks = 3;
constexpr double kEasedNoise = 1e-5;
// Beyond it, products of kernel values overflow.
constexpr double kLargestRoot = 1e60;

// Gives each entry its row's sign, and with an intercept shrinks the heavier class.
Vector Balanced(const Task& task, const Vector& beta) {
  const Array signs = task.classes.signs;
  const Array alpha = (signs * beta.array()).max(0);
  const double positive = (signs > 0).select(alpha, 0).sum();
  const double negative = (signs < 0).select(alpha, 0).sum();
  const double least = std::min(positive, negative);
  if (!task.settings.has_intercept || std::abs(positive - negative) <= 1e-13 * least)
    return signs * alpha;
  if (least == 0) return Vector::Zero(beta.size());
  return (signs > 0).select(alpha * (least / positive), -alpha * (least / negative));
}

class Decomposition final : public Algorithm {
 public:
  Decomposition(const Task& task, Vector start, Estimate& latest)
      : task_(task), start_(std::move(start)), estimate_(task), latest_(latest), lowest_(task) {
    latest_ = estimate_;
  }

  void Begin(std::span<const Goal> goals) override {
    goal_ = goals.front();
    is_eased_ = false;
    ForgetProgress();
    SetBounds(goal_.lambda);
    FitIntoBounds();
    Publish();
    if (!search_ && !start_.isZero(0) && IsInRange()) Start();
    lowest_ = estimate_;
    lowest_objective_ = GuessObjective();
  }

  StepResult Step() override {
    if (!IsInRange() || (!search_ && !Start())) return {.stalled = true, .certificate = Check()};
    const double final_gap = kToleranceShare * goal_.tolerance / (1 << futile_checks_);
    const double next_gap = EstimatedGap() / 10;
    const Halt halt = Improve({next_gap < 3 * final_gap ? final_gap : next_gap, StepCycles()});
    Remember();
    if (halt == Halt::kOnlyRounding && goal_.lambda > 0 && !is_eased_) return Ease();
    const double gap = EstimatedGap();
    const Index idle = headway_.IdleSteps(-DualObjective(box_, task_.classes.signs), gap);
    bool is_stuck = halt == Halt::kNeedsDouble || halt == Halt::kOnlyRounding ||
                    idle >= (search_->IsSingle() ? 2 : kMostIdleSteps);
    StepResult result{.objective = GuessObjective()};
    if (gap <= final_gap || halt == Halt::kAtRest) {
      result.certificate = Check();
      if (result.certificate->Meets(goal_.tolerance)) return result;
      is_stuck |= IsFutile(result.certificate->Shortfall());
    }
    result.stalled = is_stuck && !search_->IsSingle();
    if (is_stuck && search_->IsSingle()) {
      Restart(box_.beta, false);
      result.certificate.reset();
    }
    if (result.stalled && is_eased_) {
      Adopt(lowest_);
      result.certificate.reset();
    }
    return result;
  }

  Point point() const override {
    Vector values(task_.size() + 1);
    values << placement_.scale * estimate_.beta(), placement_.intercept;
    return Point::Of(values);
  }

 private:
  bool IsInRange() const { return task_.roots.maxCoeff() < kLargestRoot; }

  void SetBounds(double lambda) {
    const bool is_soft = lambda > 0;
    const bool is_squared = is_soft && task_.settings.is_squared;
    const Vector infinite = Vector::Constant(task_.size(), kInfinity);
    const Vector costs = is_soft ? task_.Costs(lambda) : infinite;
    const Array limits = is_squared ? infinite : costs;
    box_.upper = (task_.classes.signs.array() > 0).select(limits, 0);
    box_.lower = (task_.classes.signs.array() < 0).select(-limits, 0);
    box_.ridge = 0.5 / (is_squared ? costs : infinite).array();
    box_.has_intercept = task_.settings.has_intercept;
  }

  // Scaling costs no kernel values. Rows at the last C's bound go to the new one if that gains.
  void FitIntoBounds() {
    Load();
    const double mass = box_.beta.lpNorm<1>();
    if (mass == 0) return;
    const double best = mass / std::max(mass - box_.beta.dot(box_.gradient), 1e-300);
    const double most = box_.MostScale();
    const double scale = best < 0.5             ? std::min(best, most)
                         : 2 * best >= most + 1 ? most
                                                : std::min(most, 1.0);
    estimate_.Scale(scale);
    const Array beta = estimate_.beta();
    const Array bounds = (beta > 0).select(box_.upper, box_.lower);
    const Vector snapped = (beta.abs() > (1 - 8 * kEpsilon) * bounds.abs()).select(bounds, beta);
    estimate_.Follow(snapped, estimate_.scores(), false);
    Load();
  }

  // False if the rows themselves show that there is no hard margin.
  bool Start() {
    if (const auto proof = goal_.lambda == 0 ? FindContradiction(task_) : std::nullopt) {
      estimate_ = Estimate(task_, *proof);
      return false;
    }
    const Vector beta = Balanced(task_, start_);
    const bool is_usable = task_.Noise(beta, false) < 1e-3;
    Restart(is_usable ? beta : Vector::Zero(beta.size()),
            task_.SuitsSingle(goal_.lambda) && task_.Noise(beta, true) < 1e-2);
    FitIntoBounds();
    Publish();
    return true;
  }

  void Restart(const Vector& beta, bool is_single) {
    search_.reset();
    search_ = Search::Of(task_, is_single);
    Estimate fresh(task_);
    fresh.Follow(beta, search_->Scores(beta), is_single);
    Adopt(std::move(fresh));
  }

  // The driver may check after any step, so a step is worth several checks.
  double StepCycles() const {
    const auto rows = static_cast<double>(task_.size());
    const auto support = static_cast<double>((box_.beta.array() != 0).count());
    const double entry = EntryCycles<double>(task_.coding);
    return std::max({3e7, std::min(entry * rows * rows / 8, 3e9), entry * support * support});
  }

  double EstimatedGap() const {
    return Relative(box_.Assess().gap, DualObjective(box_, task_.classes.signs));
  }

  double GuessObjective() const {
    return Guess(task_, estimate_, placement_, goal_.lambda).objective;
  }

  void Remember() {
    const double objective = GuessObjective();
    if (!(objective < lowest_objective_)) return;
    lowest_ = estimate_;
    lowest_objective_ = objective;
  }

  // Rounding will not let this C be proven. The largest C that it allows still gives a good model.
  StepResult Ease() {
    is_eased_ = true;
    SetBounds(std::max(task_.Noise(task_.classes.weights, false) / kEasedNoise, goal_.lambda));
    Restart(Vector::Zero(task_.size()), false);
    return {.objective = lowest_objective_};
  }

  void Adopt(Estimate estimate) {
    estimate_ = std::move(estimate);
    ForgetProgress();
    Load();
    Publish();
  }

  void ForgetProgress() {
    headway_ = {};
    failed_gap_ = kInfinity;
    futile_checks_ = 0;
  }

  Halt Improve(Aim aim) {
    const auto keep = [&] {
      estimate_.Follow(box_.beta,
                       task_.classes.signs - box_.gradient - box_.ridge.cwiseProduct(box_.beta),
                       search_->IsSingle());
      Publish();
    };
    try {
      const Halt halt = search_->Improve(box_, aim);
      keep();
      return halt;
    } catch (const Interrupted&) {
      keep();
      throw;
    }
  }

  // The search goes on from the exact scores, so its rounding then applies only to later changes.
  Certificate Check() {
    for (int round = 0; round < 2; ++round) {
      estimate_.Refine(placement_);
      Load();
      Publish();
    }
    estimate_.Refine(placement_);
    latest_ = estimate_;
    return Judge(task_, estimate_, placement_, goal_.lambda);
  }

  // After a check that failed with this gap: whether checks have stopped helping.
  bool IsFutile(double gap) {
    headway_ = {};
    futile_checks_ += !(gap < failed_gap_ / 2);
    failed_gap_ = std::min(failed_gap_, gap);
    return futile_checks_ >= (search_->IsSingle() ? 1 : kMostFutileChecks);
  }

  void Load() {
    box_.beta = estimate_.beta();
    box_.gradient = task_.classes.signs - estimate_.scores() - box_.ridge.cwiseProduct(box_.beta);
  }

  // Chooses the model for beta: with its best intercept, or scaled until no row is inside the
  // margin.
  void Publish() {
    latest_ = estimate_;
    placement_ = {1, box_.BestIntercept()};
    const auto [intercept, margin] = box_.Separate();
    const double sure_margin = margin - 16 * (task_.Noise(box_.beta, false) + kEpsilon);
    const Placement scaled{1 / sure_margin, intercept / sure_margin};
    const auto gap = [&](Placement at) { return Guess(task_, estimate_, at, goal_.lambda).gap; };
    if (!(sure_margin > 0 && scaled.scale <= box_.MostScale())) return;
    if (goal_.lambda == 0 || gap(scaled) < gap(placement_)) placement_ = scaled;
  }

  const Task& task_;
  Vector start_;
  Goal goal_;
  std::unique_ptr<Search> search_;
  Box box_;
  // Its own copy, so that checks which follow the clock do not change the search.
  Estimate estimate_;
  Estimate& latest_;
  Placement placement_;
  Estimate lowest_;
  double lowest_objective_ = kInfinity;
  bool is_eased_ = false;
  Headway headway_;
  double failed_gap_ = kInfinity;
  int futile_checks_ = 0;
};

}  // namespace

std::unique_ptr<Algorithm> MakeDecomposition(const Task& task, Vector beta, Estimate& latest) {
  return std::make_unique<Decomposition>(task, std::move(beta), latest);
}

}  // namespace nadir::kernel
