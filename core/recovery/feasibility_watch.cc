// An iteration for A x = y circles for ever when there is no solution, and proves nothing. Whenever
// its residual stops falling, conjugate gradients look beside it for the least-squares residual,
// which is the proof. Their point is used for nothing else.
#include <utility>

#include "core/recovery/algorithms.h"

namespace nadir {
namespace {

class FeasibilityWatch final : public Algorithm {
 public:
  FeasibilityWatch(const Constrained& problem, std::unique_ptr<Algorithm> watched)
      : problem_(problem),
        watched_(std::move(watched)),
        search_(MakeConjugateGradientSystem(problem)),
        last_residual_(problem.y.norm()) {}

  void Begin(std::span<const Goal> goals) override { watched_->Begin(goals); }

  StepResult Step() override {
    StepResult result = watched_->Step();
    if (search_ && ++steps_ == next_review_) Review();
    // Nothing comes after a stall, so then the search goes on to its end.
    for (int k = 0; search_ && (result.stalled || (is_suspect_ && k == 0)); ++k) {
      if (const std::optional<Certificate> proof = Search()) {
        return {.objective = proof->objective, .certificate = proof};
      }
    }
    return result;
  }

  Point point() const override { return closest_ ? *closest_ : watched_->point(); }
  SolverState state() const override { return watched_->state(); }
  bool MayDiverge() const override { return watched_->MayDiverge(); }

 private:
  // Doubling the steps should at least halve the residual.
  void Review() {
    const double residual = problem_.Residual(watched_->point()).norm();
    const bool is_falling = residual < std::exchange(last_residual_, residual) / 2;
    is_suspect_ = !is_falling && problem_.IsOutOfReach(residual);
    next_review_ *= 2;
  }

  std::optional<Certificate> Search() {
    CheckInterrupt();
    const StepResult step = search_->Step();
    if (!step.worth_checking && !step.stalled) return std::nullopt;
    Point point = search_->point();
    const Certificate certificate = problem_.Certify(point);
    if (certificate.RulesOutOptimum()) {
      closest_ = std::move(point);
      return certificate;
    }
    if (step.stalled || certificate.violation <= problem_.tolerance) search_.reset();
    return std::nullopt;
  }

  const Constrained& problem_;
  std::unique_ptr<Algorithm> watched_;
  std::unique_ptr<Algorithm> search_;  // Null once it has no proof to find.
  std::optional<Point> closest_;
  double last_residual_;
  int64_t steps_ = 0;
  int64_t next_review_ = 8;
  bool is_suspect_ = false;
};

}  // namespace

std::unique_ptr<Algorithm> WithFeasibilityWatch(const Constrained& problem,
                                                std::unique_ptr<Algorithm> algorithm) {
  return std::make_unique<FeasibilityWatch>(problem, std::move(algorithm));
}

}  // namespace nadir
