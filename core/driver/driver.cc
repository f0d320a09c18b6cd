#include "core/driver/driver.h"

#include <algorithm>

#include "core/types/catalogue.h"

namespace nadir {
namespace {

// Checks thin out as a run grows long, so that they take a small share of it. They follow the
// count and not the clock, so that a run can be repeated.
int64_t NextCheck(int64_t iteration) { return iteration + std::max<int64_t>(10, iteration / 8); }

bool IsBetter(const Certificate& first, const Certificate& second) {
  if (first.violation && second.violation) {
    return std::max(*first.violation, std::abs(first.gap)) <=
           std::max(*second.violation, std::abs(second.gap));
  }
  // Objectives that only rounding tells apart are ranked by their gaps.
  if (std::abs(first.objective - second.objective) <= 1e-13 * std::abs(first.objective)) {
    return first.gap <= second.gap;
  }
  return first.objective < second.objective;
}

}  // namespace

int64_t MaxIterations(const Spec& spec) {
  const AlgorithmInfo* named = FindAlgorithm(spec.solver.algorithm.value_or("auto"));
  const int64_t limit = spec.solver.max_iterations.value_or(spec.method.epochs.value_or(
      named != nullptr ? named->max_iterations : AlgorithmInfo().max_iterations));
  return std::min(limit, spec.method.epochs.value_or(limit));
}

Outcome Drive(Algorithm& algorithm, Certify certify, double tolerance, int64_t max_iterations,
              const Monitor& monitor, OnIteration on_iteration) {
  const InterruptScope scope(monitor.should_stop());
  Outcome best;
  bool has_point = false;
  // Returns whether the run is over.
  const auto check = [&](std::optional<Certificate>& certificate) {
    Point point = algorithm.point();
    if (!certificate) certificate = certify(point);
    const bool is_final = certificate->Meets(tolerance) || certificate->RulesOutOptimum();
    if (is_final)
      best.ending = certificate->Meets(tolerance) ? Ending::kConverged : Ending::kNoOptimum;
    if (is_final || !has_point || IsBetter(*certificate, best.certificate)) {
      best.point = std::move(point);
      best.certificate = *certificate;
      has_point = true;
    }
    return is_final;
  };

  StepResult step;
  int64_t next_check = NextCheck(0);
  try {
    while (best.iterations < max_iterations && !step.stalled) {
      CheckInterrupt();
      monitor.ClaimCores();
      step.certificate.reset();
      step = algorithm.Step();
      ++best.iterations;
      const bool is_due = step.certificate || step.worth_checking || step.stalled ||
                          best.iterations >= std::min(next_check, max_iterations);
      const bool is_over = is_due && check(step.certificate);
      if (is_due) next_check = NextCheck(best.iterations);
      on_iteration(is_due ? step.certificate->objective : step.objective,
                   is_due ? std::optional(step.certificate->gap) : std::nullopt);
      if (is_over) return best;
    }
    best.ending = step.stalled ? Ending::kStalled : Ending::kOutOfIterations;
  } catch (const Interrupted&) {
    best.ending = Ending::kStopped;
  }
  if (!step.certificate) check(step.certificate);
  return best;
}

void Conclude(const Outcome& outcome, const Monitor& monitor, Summary& summary) {
  summary.status = SolveStatus::kLimit;
  switch (outcome.ending) {
    case Ending::kConverged:
      summary.status = summary.certificate == CertificateKind::kStationarity
                           ? SolveStatus::kStationary
                           : SolveStatus::kOptimal;
      break;
    case Ending::kNoOptimum:
      summary.status = outcome.certificate.optimum == Optimum::kUnbounded
                           ? SolveStatus::kUnbounded
                           : SolveStatus::kInfeasible;
      break;
    case Ending::kStalled:
      summary.notes.emplace_back(
          "Rounding stopped progress before the tolerance was proven. Raise --tol, or look for "
          "columns that are nearly dependent or of extreme scale.");
      break;
    case Ending::kOutOfIterations:
      summary.notes.emplace_back(
          "The limit on iterations was reached. Raise --max-iterations, or go on from this model "
          "with --warm-start.");
      break;
    case Ending::kDiverged:
      summary.notes.emplace_back(
          "The algorithm diverged, and this is its best point. Take shorter steps, or leave their "
          "settings to the algorithm.");
      break;
    case Ending::kStopped:
      summary.status = monitor.StopReason().value_or(SolveStatus::kCancelled);
      if (summary.status == SolveStatus::kLimit) summary.notes.emplace_back(kTimeLimitNote);
      break;
  }
}

}  // namespace nadir
