// Quantile and LAD fits. An interior-point method solves the problem on the columns that matter and
// the rows near the fit, with the rows above and below merged into one each. That only restricts
// the dual, so once no merged row has changed sides and no other column pulls, the answer is exact.
#include <algorithm>
#include <utility>

#include "core/algorithms/algorithms.h"
#include "core/algorithms/scout.h"
#include "core/forms/certifier.h"
#include "core/linalg/interrupt.h"
#include "core/piecewise/row_split.h"
#include "core/piecewise/sampling.h"

namespace nadir {
namespace {

class Sifting final : public Algorithm {
 public:
  Sifting(const Composite& form, Start start)
      : form_(form),
        loss_(dynamic_cast<const QuantileLoss&>(form.loss)),
        certifier_(form),
        smoother_(form, loss_),
        best_(std::move(start.point)),
        gradient_(std::move(start.gradient)) {
    const double spread = TypicalSize(loss_.response(), loss_.weights(), 0.5);
    outlier_ = 30 * (spread > 0 ? spread : 1);
  }

  void Begin(std::span<const Goal> goals) override {
    earlier_lambda_ = std::exchange(goal_, goals[0]).lambda;
    solver_.reset();
    estimate_.columns.clear();
    stage_ = Stage::kTurnToGoal;
    widening_ = 1;
    restarts_ = 0;
    scout_.reset();
    has_scouted_ = false;
  }

  StepResult Step() override {
    if (stage_ == Stage::kTurnToGoal) {
      if (const auto certificate = TurnToGoal()) {
        return {.objective = objective_, .stalled = true, .certificate = certificate};
      }
    }
    if (stage_ == Stage::kSplitRows && WantsScout()) scout_.emplace(form_, best_, goal_);
    if (scout_) return FollowScout();
    is_reviewed_ = false;
    if (stage_ == Stage::kSplitRows) {
      SplitRows();
      if (split_->IsMerged()) return {.objective = objective_};
    }
    if (stage_ == Stage::kStartSolver) StartSolver();
    // A small part of the problem is solved in one step: its iterates say little about the whole.
    const bool is_part = split_->IsMerged() || 2 * std::ssize(estimate_.columns) < form_.size();
    do {
      CheckInterrupt();
      solver_->Step();
    } while (is_part && !IsRipe());
    if (IsRipe()) return Review();
    Point point = SolverPoint();
    const Array residuals = Residuals(point);
    Offer(std::move(point), residuals);
    return {.objective = objective_};
  }

  Point point() const override {
    if (is_reviewed_ || estimate_.columns.empty()) return best_;
    Point latest = solver_ ? SolverPoint() : WithValues(estimate_.values);
    return form_.Objective(latest, goal_.lambda) <= objective_ ? latest : best_;
  }

 private:
  enum class Stage { kTurnToGoal, kSplitRows, kStartSolver, kSolve };

  // Short of this gap, it is not clear which variables are 0.
  static constexpr double kLoosest = 1e-4;

  // Slow progress on merged rows means that too many were merged.
  bool IsStuck() const {
    return solver_->IsExhausted() || (split_->IsMerged() && solver_->steps() >= 60);
  }
  bool IsRipe() const {
    return IsStuck() || solver_->Gap() <= 0.02 * std::min(goal_.tolerance, kLoosest);
  }
  Array Residuals(const Point& point) const {
    return form_.Scores(point).array() - loss_.response();
  }
  double Objective(const Point& point, const Array& residuals) const {
    const auto sided = loss_.sides() * residuals;
    return (loss_.weights() * (loss_.below() * sided).max(-loss_.above() * sided)).sum() +
           form_.penalty.Value(point.variables, point.values, goal_.lambda);
  }

  Point WithValues(const Vector& values) const {
    Vector dense = best_.Dense(form_.size());
    for (Index s = 0; s < values.size(); ++s) dense[estimate_.columns[s]] = values[s];
    return Point::Of(dense);
  }

  Point SolverPoint() const {
    Point point = WithValues(solver_->Values());
    point.dual = split_->Spread(solver_->RowDuals());
    return point;
  }

  // Keeps the point if it is the best yet.
  void Offer(Point point, const Array& residuals) {
    const double objective = Objective(point, residuals);
    if (!(objective <= objective_)) return;
    best_ = std::move(point);
    objective_ = objective;
  }

  Certificate Certify(Point& point) {
    Claim claim{std::move(point), goal_.lambda};
    Block gradient;
    Certificate certificate = certifier_.Certify({&claim, 1}, &gradient)[0];
    point = std::move(claim.point);
    gradient_ = gradient;
    return certificate;
  }

  // Returns a certificate if there is nothing to do. A start that is optimal is kept, because at
  // the largest lambda points with more columns are optimal too.
  std::optional<Certificate> TurnToGoal() {
    stage_ = Stage::kSplitRows;
    is_reviewed_ = true;
    estimate_.residuals = Residuals(best_);
    objective_ = Objective(best_, estimate_.residuals);
    if (gradient_.size() == 0 && form_.penalty.shape().L1(goal_.lambda, 0) > 0) {
      gradient_ = form_.Gradient(best_);
    }
    // The strong rule: a pull seldom grows faster than the L1 weight falls.
    AddColumns(earlier_lambda_ > 0 ? 2 * goal_.lambda - earlier_lambda_ : goal_.lambda);
    const bool is_fixed = estimate_.columns.empty();
    if (!is_fixed && objective_ > 0 && (has_solved_ || best_.dual.size() == 0)) return std::nullopt;
    if (is_fixed) best_.dual.resize(0);
    const Certificate certificate = Certify(best_);
    if (certificate.Meets(std::min(goal_.tolerance, 1e-9))) return certificate;
    return is_fixed && !AddColumns(goal_.lambda) ? std::optional(certificate) : std::nullopt;
  }

  // Those that the L1 weight of `lambda` would not hold at 0.
  bool AddColumns(double lambda) {
    return estimate_.AddColumns(form_.penalty, goal_.lambda, best_, gradient_,
                                form_.penalty.shape().L1(std::max(lambda, 0.0), 0));
  }

  bool WantsScout() const {
    return !has_scouted_ && form_.penalty.shape().L1(goal_.lambda, 0) > 0 &&
           Scout::Pays(form_, estimate_.columns);
  }

  // In the end, the columns are those that the scout uses or nearly does.
  StepResult FollowScout() {
    has_scouted_ = is_reviewed_ = true;
    Point point = scout_->Advance();
    const Certificate certificate = Certify(point);
    if (scout_->HasDoneEnough(point)) {
      scout_.reset();
      estimate_.columns.clear();
      estimate_.AddColumns(form_.penalty, goal_.lambda, point, gradient_,
                           form_.penalty.shape().L1(goal_.lambda, 0));
      best_ = std::move(point);
      objective_ = certificate.objective;
      StartOver();
      return {.objective = objective_, .certificate = certificate};
    }
    if (!(certificate.objective <= objective_) && !certificate.Meets(goal_.tolerance))
      return {.objective = objective_};
    best_ = std::move(point);
    objective_ = certificate.objective;
    return {.objective = objective_, .certificate = certificate};
  }

  // Moves the estimate to the fit of a sample, if the data is tall enough. Returns about how many
  // rows are then on the wrong side.
  double StartFromSample() {
    const Indices sample = SampleRows(loss_.weights(), form_.size());
    if (sample.empty() || !RowSplit::Pays(form_.design, loss_, Consecutive(form_.size()),
                                          static_cast<double>(sample.size()))) {
      return kInfinity;
    }
    Vector weights = loss_.weights()(sample);
    weights /= weights.sum();
    const Design design(MakeStorage(form_.design.Dense(sample, Consecutive(form_.design.ones()))),
                        weights, {});
    const std::unique_ptr<QuantileLoss> loss = loss_.OnRows(sample, weights);
    Penalty penalty = form_.penalty;
    for (Index j = 0; j < design.ones(); ++j) {
      if (design.norms()[j] == 0) penalty.Pin(j);
    }
    const Composite form{design, *loss, penalty};
    Sifting fit(form, {form.EmptyPoint()});
    const Goal goal{goal_.lambda, kLoosest};
    fit.Begin({&goal, 1});
    while (!fit.is_reviewed_) fit.Step();
    estimate_.values = Gather(fit.point().Dense(form_.size()), estimate_.columns);
    estimate_.residuals = Residuals(WithValues(estimate_.values));
    const double variance = loss_.Tail() * (1 - loss_.Tail());
    return 3 * kSampleStride *
           std::sqrt(variance * static_cast<double>(estimate_.columns.size() * sample.size()));
  }

  void SplitRows() {
    const auto width = static_cast<double>(estimate_.columns.size());
    const double wanted =
        widening_ * std::max(5 * width + 100, static_cast<double>(form_.design.rows()) / 50);
    Indices rows;
    if (wanted <= smoother_.WidestBand() &&
        RowSplit::Pays(form_.design, loss_, estimate_.columns, 2 * wanted)) {
      const double first = has_solved_ ? 2 * wanted : StartFromSample();
      rows = smoother_.Narrow(estimate_, first, wanted);
      Offer(WithValues(estimate_.values), estimate_.residuals);
    }
    split_.emplace(form_.design, loss_, estimate_, std::move(rows));
    repairs_ = 0;
    stage_ = Stage::kStartSolver;
  }

  void StartSolver() {
    solver_.emplace(split_->Problem(outlier_), estimate_.terms, estimate_.values, restarts_ == 1);
    least_gap_ = kInfinity;
    idle_reviews_ = 0;
    stage_ = Stage::kSolve;
  }

  // Checks the solver's point against the whole problem.
  StepResult Review() {
    has_solved_ = is_reviewed_ = true;
    Point point = SolverPoint();
    const Array residuals = Residuals(point);
    const double objective = Objective(point, residuals);
    Indices crossed = split_->Crossed(residuals);
    double excess = 0;
    for (const Index i : crossed) excess += loss_.weights()[i] * std::abs(residuals[i]);
    if (excess > 0.02 * goal_.tolerance * std::min(objective, outlier_)) {
      Offer(std::move(point), residuals);
      Unmerge(std::move(crossed));
      return {.objective = objective_};
    }

    const Certificate certificate = Certify(point);
    const bool is_done = certificate.Meets(goal_.tolerance);
    StepResult result;
    if (is_done || objective <= objective_ * (1 + 1e-9)) {
      best_ = std::move(point);
      objective_ = objective;
      result.certificate = certificate;
    }
    result.objective = objective_;
    if (is_done) return result;
    if (AddColumns(goal_.lambda)) {
      StartOver();
      return result;
    }
    idle_reviews_ = certificate.gap * objective < 0.9 * least_gap_ ? 0 : idle_reviews_ + 1;
    least_gap_ = std::min(least_gap_, certificate.gap * objective);
    if (IsStuck() || idle_reviews_ == 5) {
      // A fresh start near the optimum has less rounding to fight.
      result.stalled = !split_->IsMerged() && ++restarts_ > 2;
      Unmerge({});
    }
    return result;
  }

  // Keeps a few more rows apart, or else tries a wider band.
  void Unmerge(Indices crossed) {
    const Indices& rows = split_->rows();
    if (crossed.empty() || 2 * crossed.size() > rows.size() || ++repairs_ > 3) {
      widening_ *= 3;
      return StartOver();
    }
    crossed.insert(crossed.end(), rows.begin(), rows.end());
    std::sort(crossed.begin(), crossed.end());
    solver_.reset();
    split_.emplace(form_.design, loss_, estimate_, std::move(crossed));
    stage_ = Stage::kStartSolver;
  }

  void StartOver() {
    solver_.reset();
    estimate_.values = Gather(best_.Dense(form_.size()), estimate_.columns);
    estimate_.residuals = Residuals(best_);
    stage_ = Stage::kSplitRows;
  }

  Composite form_;
  const QuantileLoss& loss_;
  Certifier certifier_;
  Smoother smoother_;
  double outlier_;
  Goal goal_;
  double earlier_lambda_ = 0;
  Stage stage_ = Stage::kTurnToGoal;
  bool has_solved_ = false;
  bool is_reviewed_ = false;  // No point is better than best_.

  Point best_;
  double objective_ = kInfinity;
  Vector gradient_;  // Z'u at the last certificate.

  std::optional<Scout> scout_;
  bool has_scouted_ = false;

  Estimate estimate_;  // Where the solver starts.
  std::optional<RowSplit> split_;
  double widening_ = 1;
  int repairs_ = 0;
  int restarts_ = 0;

  std::optional<InteriorPoint> solver_;
  double least_gap_ = kInfinity;
  int idle_reviews_ = 0;
};

}  // namespace

std::unique_ptr<Algorithm> MakeSifting(const Composite& form, Start start) {
  return std::make_unique<Sifting>(form, std::move(start));
}

}  // namespace nadir
