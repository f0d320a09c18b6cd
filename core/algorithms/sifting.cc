// Quantile and LAD fits. An interior-point method solves the problem on the columns that matter and
// the rows near the fit, with the rows above and below merged into one each. That only restricts
// the dual, so once no merged row has changed sides and no other column pulls, the answer is exact.
#include <algorithm>
#include <utility>

#include "core/algorithms/algorithms.h"
#include "core/forms/certifier.h"
#include "core/linalg/interrupt.h"
#include "core/piecewise/row_split.h"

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
  }

  StepResult Step() override {
    if (stage_ == Stage::kTurnToGoal) {
      if (const auto certificate = TurnToGoal()) {
        return {.objective = objective_, .stalled = true, .certificate = certificate};
      }
    }
    is_reviewed_ = false;
    if (stage_ == Stage::kSplitRows) SplitRows();
    if (stage_ == Stage::kStartSolver) StartSolver();
    // A small part of the problem is solved in one step: its iterates say little about the whole.
    const bool is_part = split_->IsMerged() || 2 * std::ssize(estimate_.columns) < form_.size();
    do {
      CheckInterrupt();
      solver_->Step();
    } while (is_part && !IsRipe());
    if (IsRipe()) return Review();
    Point point = SolverPoint();
    const double objective = form_.Objective(point, goal_.lambda);
    Offer(std::move(point), objective);
    return {.objective = objective_};
  }

  Point point() const override {
    if (is_reviewed_ || estimate_.columns.empty()) return best_;
    Point latest = solver_ ? SolverPoint() : WithValues(estimate_.values);
    return form_.Objective(latest, goal_.lambda) <= objective_ ? latest : best_;
  }

 private:
  enum class Stage { kTurnToGoal, kSplitRows, kStartSolver, kSolve };

  // Slow progress on merged rows means that too many were merged.
  bool IsStuck() const {
    return solver_->IsExhausted() || (split_->IsMerged() && solver_->steps() >= 60);
  }
  bool IsRipe() const {
    return IsStuck() || solver_->Gap() <= 0.02 * std::min(goal_.tolerance, 1e-4);
  }
  bool Selects() const { return form_.penalty.shape().L1(goal_.lambda, 0) > 0; }
  Array Residuals(const Point& point) const {
    return form_.Scores(point).array() - loss_.response();
  }
  double Objective(const Point& point, const Array& residuals) const {
    return (loss_.weights() * (loss_.below() * residuals).max(-loss_.above() * residuals)).sum() +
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

  void Offer(Point point, double objective) {
    if (!(objective <= objective_)) return;
    best_ = std::move(point);
    objective_ = objective;
  }

  Certificate Certify(Point& point) {
    Claim claim{std::move(point), goal_.lambda};
    Block gradient;
    const Certificate certificate = certifier_.Certify({&claim, 1}, &gradient)[0];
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
    if (Selects() && gradient_.size() == 0) gradient_ = form_.Gradient(best_);
    // The strong rule: a pull seldom grows faster than the L1 weight falls.
    AddColumns(earlier_lambda_ > 0 ? 2 * goal_.lambda - earlier_lambda_ : goal_.lambda / 2);
    const bool is_fixed = estimate_.columns.empty();
    if (!is_fixed && objective_ > 0 && (has_solved_ || best_.dual.size() == 0)) return std::nullopt;
    if (is_fixed) best_.dual.resize(0);
    const Certificate certificate = Certify(best_);
    if (certificate.Meets(std::min(goal_.tolerance, 1e-9))) return certificate;
    return is_fixed && !AddColumns(goal_.lambda) ? std::optional(certificate) : std::nullopt;
  }

  // Adds the columns in use and, hardest first, some that `lambda` would not hold at 0. Returns
  // whether there were any; then the estimate has the best point's values.
  bool AddColumns(double lambda) {
    const Penalty& penalty = form_.penalty;
    const Vector values = best_.Dense(form_.size());
    const double threshold = penalty.shape().L1(std::max(lambda, 0.0), 0);
    Indices& columns = estimate_.columns;
    const Indices before = columns;
    std::vector<std::pair<double, Index>> pulls;
    for (Index j = 0; j < form_.size(); ++j) {
      if (penalty.IsPinned(j) || std::binary_search(before.begin(), before.end(), j)) continue;
      if (!Selects() || !penalty.IsPenalized(j) || values[j] != 0) {
        columns.push_back(j);
      } else if (const double pull = penalty.Pull(j, gradient_[j]); pull > threshold) {
        pulls.emplace_back(-pull, j);
      }
    }
    std::sort(pulls.begin(), pulls.end());
    pulls.resize(std::min(pulls.size(), 64 + columns.size() / 2));
    for (const auto& pull : pulls) columns.push_back(pull.second);
    std::sort(columns.begin(), columns.end());
    if (columns.size() == before.size()) return false;
    solver_.reset();
    estimate_.values = Gather(values, columns);
    estimate_.terms.clear();
    for (const Index j : columns) estimate_.terms.push_back(penalty.At(j, goal_.lambda));
    return true;
  }

  void SplitRows() {
    const auto width = static_cast<double>(estimate_.columns.size());
    const double wanted =
        widening_ * std::max(6 * width + 100, static_cast<double>(form_.design.rows()) / 100);
    Indices rows;
    if (wanted <= smoother_.WidestBand() &&
        RowSplit::Pays(form_.design, loss_, estimate_.columns, 2 * wanted)) {
      rows = smoother_.Narrow(estimate_, wanted, has_solved_);
      Point point = WithValues(estimate_.values);
      const double objective = Objective(point, estimate_.residuals);
      Offer(std::move(point), objective);
    }
    split_.emplace(form_.design, loss_, estimate_, std::move(rows));
    repairs_ = 0;
    stage_ = Stage::kStartSolver;
  }

  void StartSolver() {
    solver_.emplace(split_->Problem(outlier_), estimate_.terms, estimate_.values);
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
      Offer(std::move(point), objective);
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
      result.stalled = !split_->IsMerged();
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

  Estimate estimate_;  // Where the solver starts.
  std::optional<RowSplit> split_;
  double widening_ = 1;
  int repairs_ = 0;

  std::optional<InteriorPoint> solver_;
  double least_gap_ = kInfinity;
  int idle_reviews_ = 0;
};

}  // namespace

std::unique_ptr<Algorithm> MakeSifting(const Composite& form, Start start) {
  return std::make_unique<Sifting>(form, std::move(start));
}

}  // namespace nadir
