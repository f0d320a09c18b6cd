#include "core/linear/checkpoint.h"

#include "core/driver/path_recorder.h"

namespace nadir {

Fit FitOf(const Outcome& outcome, double lambda, const Instance& instance) {
  Fit fit = instance.ToFit(outcome.point);
  fit.lambda = lambda;
  fit.objective = outcome.certificate.objective;
  fit.gap = outcome.certificate.gap;
  fit.iterations = outcome.iterations;
  return fit;
}

void SaveCheckpoint(Model model, const Instance& instance, const Monitor& monitor) {
  model.encoding = instance.encoding();
  model.encoding.marker_means = instance.form().design.storage().Imputed();
  SaveCheckpoint(std::move(model), monitor);
}

}  // namespace nadir
