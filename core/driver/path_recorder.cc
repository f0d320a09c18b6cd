#include "core/driver/path_recorder.h"

#include "core/types/catalogue.h"

namespace nadir {

PathRecorder::PathRecorder(const Monitor& monitor, Model& model)
    : monitor_(monitor), model_(model), journal_(monitor, model.spec.solver.full_trace) {
  journal_.SetStage("solving", 0);
  const Model* checkpoint = monitor.resume();
  if (checkpoint == nullptr) return;
  model.path.assign(checkpoint->path.begin(), checkpoint->path.end() - 1);
  unfinished_ = &checkpoint->path.back();
  iterations_ = unfinished_->iterations;
  // A checkpoint does not say why a finished fit fell short.
  for (const Fit& fit : model.path) {
    if (gravest_ || std::abs(fit.gap) <= Tolerance(model.spec)) continue;
    gravest_ =
        fit.iterations < MaxIterations(model.spec) ? Ending::kStalled : Ending::kOutOfIterations;
    Conclude({.ending = *gravest_}, monitor, model);
  }
}

Start PathRecorder::StartAt(Point point) const {
  return {.point = std::move(point),
          .state = unfinished_ != nullptr ? monitor_.resume()->state : SolverState(),
          .method = model_.spec.method,
          .seed = static_cast<uint64_t>(model_.spec.solver.seed.value_or(0))};
}

Outcome PathRecorder::Reach(Algorithm& algorithm, Certify certify, ToFit to_fit,
                            const Amend& amend) {
  const std::function<double()> measure_gap = [&] { return certify(algorithm.point()).gap; };
  const auto record = [&](double objective, std::optional<double> gap) {
    ++iterations_;
    journal_.Record(objective, gap, measure_gap);
    if (!monitor_.WantsCheckpoint()) return;
    Outcome now{algorithm.point()};
    now.certificate = certify(now.point);
    Model checkpoint = model_;
    Append(now, to_fit, checkpoint);
    checkpoint.state = algorithm.state();
    SaveCheckpoint(std::move(checkpoint), monitor_);
  };
  Outcome outcome = Drive(algorithm, certify, Tolerance(model_.spec),
                          MaxIterations(model_.spec) - iterations_, monitor_, record);
  if (amend) amend(outcome);
  Append(outcome, to_fit, model_);
  unfinished_ = nullptr;
  iterations_ = 0;
  if (gravest_ < outcome.ending) {
    gravest_ = outcome.ending;
    Conclude(outcome, monitor_, model_);
  }
  return outcome;
}

void PathRecorder::Append(const Outcome& outcome, ToFit to_fit, Model& model) const {
  Fit& fit = model.path.emplace_back(to_fit(outcome.point));
  fit.objective = outcome.certificate.objective;
  fit.gap = outcome.certificate.gap;
  fit.iterations = iterations_;
  model.summary.violation = std::max(model.summary.violation, outcome.certificate.violation);
  model.trace = journal_.trace();
}

void SaveCheckpoint(Model model, const Monitor& monitor) {
  model.summary.status = SolveStatus::kLimit;
  AddUp(monitor, model);
  monitor.Checkpoint(std::move(model));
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

}  // namespace nadir
