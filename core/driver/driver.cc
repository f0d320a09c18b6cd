#include "core/driver/driver.h"

#include <algorithm>

#include "core/driver/best_point.h"
#include "core/driver/check_schedule.h"
#include "core/types/catalogue.h"

namespace nadir {

int64_t MaxIterations(const Spec& spec) {
  const AlgorithmInfo* named = FindAlgorithm(spec.solver.algorithm.value_or("auto"));
  const int64_t limit = spec.solver.max_iterations.value_or(spec.method.epochs.value_or(
      named != nullptr ? named->max_iterations : AlgorithmInfo().max_iterations));
  return std::min(limit, spec.method.epochs.value_or(limit));
}

Outcome Drive(Algorithm& algorithm, Certify certify, double tolerance, int64_t max_iterations,
              const Monitor& monitor, OnIteration on_iteration, Wanted wanted) {
  const InterruptScope scope(monitor.should_stop());
  Outcome best{.ending = Ending::kOutOfIterations};
  CheckSchedule schedule(tolerance);
  std::optional<DivergenceWatch> watch;
  if (algorithm.MayDiverge()) watch.emplace(algorithm.point());
  StepResult step;
  const auto check = [&] {
    Point point = algorithm.point();
    if (watch && !(point.values.allFinite() && point.dual.allFinite())) step.certificate.emplace();
    if (!step.certificate) step.certificate = certify(point);
    if (watch && !std::isfinite(step.certificate->objective)) return;
    if (wanted == Wanted::kLast) {
      if (step.certificate->RulesOutOptimum()) step.certificate->optimum = Optimum::kInDoubt;
      best.certificate = {};
    }
    KeepBetter(std::move(point), *step.certificate, tolerance, best);
  };

  try {
    while (best.ending == Ending::kOutOfIterations && best.iterations < max_iterations) {
      CheckInterrupt();
      monitor.ClaimCores();
      step.certificate.reset();
      step = algorithm.Step();
      if (watch && !std::isfinite(step.objective)) {
        best.ending = Ending::kDiverged;
        break;
      }
      const int64_t count = ++best.iterations;
      const bool is_last = count == max_iterations;
      const bool certifies_itself = step.certificate.has_value();
      if (watch) watch->Follow(algorithm, step.objective, count);
      if (step.stalled) best.ending = Ending::kStalled;
      if (!certifies_itself && !step.worth_checking && !step.stalled && !is_last &&
          !schedule.IsDue(count) && !(watch && watch->IsAlarmed())) {
        on_iteration(step.objective, std::nullopt);
        continue;
      }
      check();
      const Certificate& found = *step.certificate;
      certifies_itself ? schedule.Postpone(count) : schedule.Note(count, found.Shortfall());
      if (watch && !best.IsSettled() && watch->HasDiverged(found, count, is_last, certify))
        best.ending = Ending::kDiverged;
      if (std::isfinite(found.objective)) on_iteration(found.objective, found.gap);
    }
  } catch (const Interrupted&) {
    best.ending = Ending::kStopped;
  }
  if (!step.certificate && best.ending != Ending::kDiverged) check();
  if (watch && (wanted == Wanted::kBest ? !best.IsSettled() : best.ending == Ending::kDiverged))
    watch->Offer(certify, tolerance, best);
  return best;
}

void Conclude(const Outcome& outcome, const Monitor& monitor, Model& model) {
  Summary& summary = model.summary;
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
      if (model.spec.method.step || model.spec.method.lipschitz)
        summary.notes.back() += " The steps that you set may also be too short.";
      break;
    case Ending::kOutOfIterations:
      if (model.spec.method.epochs == MaxIterations(model.spec)) {
        summary.status = SolveStatus::kFinished;
        break;
      }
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
