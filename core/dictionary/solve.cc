// Learning a dictionary, from a dataset to its model.
#include <atomic>

#include "core/dictionary/family.h"
#include "core/dictionary/first_atoms.h"
#include "core/dictionary/input.h"
#include "core/dictionary/learner.h"
#include "core/driver/path_recorder.h"
#include "core/tuning/holdout.h"
#include "core/types/catalogue.h"
#include "core/types/status.h"
#include "core/types/wording.h"

namespace nadir::dictionary {
namespace {

constexpr const char* kAlgorithm = "online-dictionary";

struct Request {
  Input input;
  Plan plan;
};

absl::StatusOr<Request> Prepare(const Spec& spec, const Dataset& dataset, const Model* warm) {
  if (warm != nullptr) {
    NADIR_RETURN_IF_ERROR(CheckModel(*warm));
    if (warm->spec.problem != spec.problem)
      return Invalid("--warm-start: the model is for {}, not {}", warm->spec.problem, spec.problem);
  }
  NADIR_ASSIGN_OR_RETURN(Input input,
                         ReadInput(spec, dataset, warm != nullptr ? &warm->encoding : nullptr));
  NADIR_ASSIGN_OR_RETURN(const Plan plan, Plan::Make(spec, input.signals, warm));
  return Request{std::move(input), plan};
}

// Once the solve has to stop, a pass over the rows may take only a moment in all.
Assessor::Enough UntilStopped(const Monitor& monitor) {
  constexpr double kGraceSeconds = 0.25;
  return [&monitor, stopped_at = std::make_shared<std::atomic<double>>(kInfinity)](Index /*rows*/) {
    if (!monitor.StopReason()) return false;
    double unset = kInfinity;
    stopped_at->compare_exchange_strong(unset, monitor.Seconds());
    return monitor.Seconds() > *stopped_at + kGraceSeconds;
  };
}

Fit FitOf(const Point& point, const Assessment& assessment, const Plan& plan,
          const std::vector<double>& scores) {
  Fit fit{.lambda = plan.lambda,
          .quantities = {{kNonZeros, assessment.all.size / assessment.all.weight},
                         {kCodeGap, assessment.all.RelativeGap()},
                         {kMeasuredRows, static_cast<double>(assessment.rows)}},
          .annex = point.parts};
  if (plan.is_warm) fit.quantities[kContinued] = 1;
  fit.annex.arrays[kUsage] = Tensor::Of(assessment.usage);
  if (!scores.empty()) fit.annex.arrays[kValidation] = Tensor::Of(scores);
  return fit;
}

void AddScores(const char* source, const CodeTotals& totals, Model& model) {
  if (totals.weight == 0) return;
  const double cells = totals.weight * static_cast<double>(model.encoding.features);
  model.scores.push_back({source, "objective", totals.loss / totals.weight});
  model.scores.push_back({source, "mse", totals.error / cells});
}

void AddNotes(const Assessment& assessment, const Plan& plan, Model& model) {
  std::vector<std::string>& notes = model.summary.notes;
  const auto unused = std::ranges::count(assessment.usage, 0.0);
  if (assessment.rows < model.summary.rows) {
    notes.push_back(fmt::format(
        "To stop promptly, the objective, the residual and the scores were measured on a random {} "
        "of the {}.",
        assessment.rows, Counted(model.summary.rows, "row")));
  } else if (assessment.all.loss == 0) {
    notes.emplace_back("Every row is 0, so the atoms mean nothing.");
  } else if (unused == plan.atoms) {
    notes.push_back(
        fmt::format("Every code is 0, so the atoms mean nothing. Take a --lambda well under the "
                    "rows' median norm, which is {:.3g}.",
                    plan.typical_norm));
  } else if (unused > 0) {
    notes.push_back(
        fmt::format("No row uses {} of the atoms; take fewer, or a smaller --lambda.", unused));
  }
}

}  // namespace

absl::Status Validate(const Spec& spec, const Dataset& dataset, const Model* warm_start) {
  return Prepare(spec, dataset, warm_start).status();
}

absl::StatusOr<Model> Solve(const Spec& spec, const Dataset& dataset, const Monitor& monitor) {
  NADIR_ASSIGN_OR_RETURN(const Request request, Prepare(spec, dataset, monitor.hooks().warm_start));
  const Signals& signals = request.input.signals;
  const Plan& plan = request.plan;
  Model model{.spec = plan.FillIn(spec),
              .summary = {.algorithm = kAlgorithm,
                          .certificate = CertificateKind::kStationarity,
                          .rows = std::ssize(signals.used),
                          .notes = request.input.notes},
              .encoding = request.input.encoding,
              .chosen = 0};
  PathRecorder recorder(monitor, model);
  const auto seed = static_cast<uint64_t>(spec.solver.seed.value_or(0));
  const Holdout split = SplitRows(std::span(signals.weights.data(), signals.weights.size()), {},
                                  plan.validation, seed);

  const Model* earlier = monitor.earlier();
  MatrixOf<float> atoms = earlier != nullptr ? MovedAtoms(*earlier, model.encoding)
                                             : DrawAtoms(signals, split.training, plan, seed);
  NADIR_RETURN_IF_ERROR(Require(atoms.cols() == plan.atoms, "its checkpoint has other atoms"));
  OnlineEpochs epochs(signals, split.training, plan, std::move(atoms), seed);
  Assessor assessor(signals, plan.atoms, plan.lambda, split.validation, UntilStopped(monitor));
  Learner learner(epochs, assessor, split.validation, recorder.journal());
  if (const Fit* fit = recorder.unfinished()) learner.Resume(fit->iterations, earlier->state);

  const Outcome outcome = recorder.Reach(
      learner, [&](const Point& point) { return assessor.Of(point).certificate; },
      [&](const Point& point) { return FitOf(point, assessor.Of(point), plan, learner.scores()); },
      [&](Outcome& last) {
        // A stop may cut the last pass short, after all the epochs.
        if (assessor.Of(last.point).rows < model.summary.rows) last.ending = Ending::kStopped;
      });
  const Assessment& assessment = assessor.Of(outcome.point);
  AddScores("training", assessment.training, model);
  AddScores("validation", assessment.held_out, model);
  AddNotes(assessment, plan, model);
  return model;
}

}  // namespace nadir::dictionary
