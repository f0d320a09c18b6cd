#include "core/linear/checkpoint.h"

namespace nadir {

Fit FitOf(const Outcome& outcome, double lambda, const Instance& instance) {
  Fit fit = instance.ToFit(outcome.point);
  fit.lambda = lambda;
  fit.objective = outcome.certificate.objective;
  fit.gap = outcome.certificate.gap;
  fit.iterations = outcome.iterations;
  return fit;
}

void AddUp(const Monitor& monitor, Model& model) {
  Summary& summary = model.summary;
  summary.objective = model.MainFit().objective;
  for (const Fit& fit : model.path) {
    summary.iterations += fit.iterations;
    if (std::abs(fit.gap) > std::abs(summary.gap)) summary.gap = fit.gap;
  }
  summary.solve_seconds = monitor.Seconds();
}

void SaveCheckpoint(Model model, const Instance& instance, const Monitor& monitor) {
  model.encoding = instance.encoding();
  model.encoding.marker_means = instance.form().design.storage().Imputed();
  model.summary.status = SolveStatus::kLimit;
  AddUp(monitor, model);
  monitor.Checkpoint(std::move(model));
}

}  // namespace nadir
