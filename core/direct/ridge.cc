// A ridge path. One Lanczos run serves every lambda, and a Cholesky factor each of those that it
// would be slow to reach. Several lambdas are certified in one pass over the data.
#include <algorithm>
#include <deque>

#include "core/algorithms/algorithms.h"
#include "core/direct/direct.h"
#include "core/direct/ridge_system.h"
#include "core/forms/certifier.h"
#include "core/linalg/interrupt.h"

namespace nadir {
namespace {

class Ridge final : public Algorithm {
 public:
  Ridge(const Composite& form, Start start, bool forms_gram)
      : form_(form), forms_gram_(forms_gram), point_(std::move(start.point)) {}

  void Begin(std::span<const Goal> goals) override {
    if (successor_) point_ = successor_->point();
    goals_ = goals;
    is_midway_ = false;
    while (!ahead_.empty() && ahead_.front().first.lambda != goals[0].lambda) ahead_.pop_front();
    if (goals[0].lambda == 0 && FreeColumns(form_, 0).CanFactor()) {
      successor_ = MakeLeastSquares(form_, {point_});
    } else if (goals[0].lambda == 0) {
      successor_ = MakeConjugateGradient(AsSmooth(form_), point_.Dense(form_.size()));
    }
    if (successor_) successor_->Begin(goals);
  }

  StepResult Step() override {
    if (successor_) return successor_->Step();
    if (!system_) Prepare();
    if (ahead_.empty() && !system_->IsFormed() && !IsReached(goals_[0]) && Extend(goals_[0])) {
      is_midway_ = true;
      if (!IsReached(goals_[0])) return {system_->Objective(Estimate(goals_[0]), L2(goals_[0]))};
    }
    if (ahead_.empty()) SolveAhead();
    const Certificate certificate = ahead_.front().second;
    point_ = std::move(ahead_.front().first.point);
    ahead_.pop_front();
    is_midway_ = false;
    if (!certificate.Meets(goals_[0].tolerance)) HandOver();
    return {.objective = certificate.objective, .certificate = certificate};
  }

  Point point() const override {
    if (successor_) return successor_->point();
    if (!is_midway_) return point_;
    const InterruptScope uninterrupted(nullptr);
    return system_->Points(lanczos_->Combine(Estimate(goals_[0]).coordinates))[0];
  }

 private:
  double L2(const Goal& goal) const { return form_.penalty.shape().L2(goal.lambda); }
  Lanczos::Estimate Estimate(const Goal& goal) const { return lanczos_->At(L2(goal)); }

  void Prepare() {
    // The basis may take this many numbers.
    constexpr double kLargestBasis = 6e7;
    const WeightedMatrix& matrix = system_.emplace(form_).matrix();
    if (forms_gram_) system_->Form();
    lanczos_.emplace([this](const Vector& v) { return system_->Multiply(v); }, system_->b());
    steps_on_data_ = kLargestBasis / static_cast<double>(system_->b().size() + 1);
    if (matrix.CanFactor()) steps_on_data_ = std::min(steps_on_data_, matrix.FactoringSteps() / 2);
  }

  // Steps on the Gram matrix are cheap, so they go on to full accuracy.
  bool IsReached(const Goal& goal) const {
    const Lanczos::Estimate estimate = Estimate(goal);
    const double target = system_->IsFormed() ? 1e-22 : goal.tolerance / 4;
    return system_->Gap(estimate, L2(goal)) <= target * system_->Objective(estimate, L2(goal));
  }

  // Takes a Lanczos step, unless more of them would not pay.
  bool Extend(const Goal& goal) {
    if (!system_->IsFormed() && static_cast<double>(lanczos_->steps()) >= steps_on_data_) {
      if (!system_->matrix().CanFactor()) return false;
      system_->Form();
    }
    if (system_->IsFormed()) {
      // A factor costs about size / 40 steps, and is indifferent to the columns' scales.
      const Index size = system_->b().size();
      const Index budget = std::min(size * std::ssize(goals_) / 40, 2 * size);
      if (lanczos_->steps() >= budget || system_->Trace() > 1e9 * L2(goal)) return false;
    }
    CheckInterrupt();
    lanczos_->Step();
    return true;
  }

  Vector Solve(const Goal& goal) {
    bool is_reached = IsReached(goal);
    while (!is_reached && Extend(goal)) is_reached = IsReached(goal);
    if (!is_reached && system_->IsFormed()) return system_->SolveByCholesky(L2(goal));
    return lanczos_->Combine(Estimate(goal).coordinates);
  }

  void SolveAhead() {
    Certifier certifier(form_);
    Index count = std::min(certifier.BatchSize(), std::ssize(goals_));
    if (goals_[count - 1].lambda == 0) --count;
    Block v(system_->b().size(), count);
    for (Index b = 0; b < count; ++b) v.col(b) = Solve(goals_[b]);
    std::vector<Claim> claims;
    for (Point& point : system_->Points(v)) {
      claims.push_back({std::move(point), goals_[claims.size()].lambda});
    }
    const std::vector<Certificate> certificates = certifier.Certify(claims);
    for (Index b = 0; b < count; ++b) ahead_.emplace_back(std::move(claims[b]), certificates[b]);
  }

  // The Gram matrix was too coarse, or the basis too small. Steps on the data take over.
  void HandOver() {
    successor_ = system_->IsFormed()
                     ? MakeWorkingSet(form_, {point_}, NewtonStyle::kFastest)
                     : MakeConjugateGradient(AsSmooth(form_), point_.Dense(form_.size()));
    successor_->Begin(goals_);
    lanczos_.reset();
    system_.reset();
  }

  Composite form_;
  bool forms_gram_;
  Point point_;
  bool is_midway_ = false;  // The present point is the Lanczos estimate, and not point_.
  std::span<const Goal> goals_;
  std::optional<RidgeSystem> system_;
  std::optional<Lanczos> lanczos_;
  double steps_on_data_ = 0;  // The most to take.
  std::deque<std::pair<Claim, Certificate>> ahead_;
  std::unique_ptr<Algorithm> successor_;
};

}  // namespace

std::unique_ptr<Algorithm> MakeRidge(const Composite& form, Start start, bool forms_gram) {
  return std::make_unique<Ridge>(form, std::move(start), forms_gram);
}

}  // namespace nadir
