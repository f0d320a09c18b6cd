#include "core/recovery/recovery.h"

#include "core/algorithms/toolbox.h"
#include "core/direct/direct.h"
#include "core/driver/best_point.h"
#include "core/driver/path_recorder.h"
#include "core/forms/weighted_matrix.h"
#include "core/recovery/algorithms.h"
#include "core/recovery/constrained_forms.h"
#include "core/tuning/measures.h"
#include "core/types/status.h"

namespace nadir {
namespace {

std::string ChooseAlgorithm(const Spec& spec, const Constrained& problem) {
  if (NamesAlgorithm(spec)) return *spec.solver.algorithm;
  if (problem.kind != Constrained::Kind::kLinearSystem) return "homotopy";
  return std::string(FastestQuadraticAlgorithm(problem.form, 0, /*is_path=*/false));
}

std::unique_ptr<Algorithm> MakeAlgorithm(std::string_view name, const Constrained& problem,
                                         Start start, const Monitor& monitor) {
  if (name == "homotopy") return MakeHomotopy(problem, std::move(start.point), monitor);
  if (name == "direct") return MakeDirectSystem(problem);
  if (name == "conjugate-gradient") return MakeConjugateGradientSystem(problem);
  auto algorithm = MakeFromToolbox(name, ConstrainedForms(problem), start);
  if (problem.kind == Constrained::Kind::kL1Ball) return algorithm;
  return WithFeasibilityWatch(problem, std::move(algorithm));
}

// Within the ball, a run that is cut short is to be no worse than its start.
void KeepStartInBall(const Constrained& problem, const Point& start, Outcome& outcome) {
  if (outcome.IsSettled() || problem.kind != Constrained::Kind::kL1Ball) return;
  const Certificate first = problem.Certify(start);
  if (first.violation <= 0)
    KeepIfLower(
        start, first.objective, [&](const Point&) -> const Certificate& { return first; },
        problem.tolerance, outcome);
}

// A gap that is mostly rounding differs with the order of the sums, so it is stated at its worst.
void AllowForRounding(const Constrained& problem, Outcome& outcome) {
  constexpr double kNegligibleGap = 1e-10;
  double& gap = outcome.certificate.gap;
  if (!(std::abs(gap) > kNegligibleGap) || outcome.ending >= Ending::kStopped) return;
  const double worst = std::min(problem.Certify(outcome.point, kEpsilon).gap, 1.0);
  if (worst > std::abs(gap)) gap = worst;
  if (outcome.ending == Ending::kConverged && worst > problem.tolerance)
    outcome.ending = Ending::kStalled;
}

std::string InfeasibleNote(const Constrained& problem, const Point& point) {
  return fmt::format(
      "No x satisfies the constraint: the least that |Ax - y| can be is {:.6g}. Use {}.",
      problem.Residual(point).norm(),
      problem.kind == Constrained::Kind::kBasisPursuit
          ? "an --epsilon above that"
          : "least-squares --no-intercept for the closest fit");
}

}  // namespace

absl::Status ValidateRecovery(const Spec& spec, const Dataset& /*dataset*/,
                              const Prepared& prepared) {
  return CheckDirectFits(spec, prepared.instance->form());
}

absl::Status SolveRecovery(const Dataset& dataset, Prepared& prepared,
                           std::optional<Point> warm_start, const Monitor& monitor, Model& model) {
  const Spec& spec = model.spec;
  Summary& summary = model.summary;
  NADIR_RETURN_IF_ERROR(ValidateRecovery(spec, dataset, prepared));
  const Constrained problem(spec, prepared.instance->form());
  summary.algorithm = ChooseAlgorithm(spec, problem);
  model.chosen = 0;
  const Instance& instance = *prepared.instance;
  model.encoding = instance.CopyEncoding();
  PathRecorder recorder(monitor, model);
  Start start = recorder.StartAt({});
  start.state = model.state;
  if (warm_start && problem.kind == Constrained::Kind::kLinearSystem) {
    summary.notes.emplace_back("The warm start is not used: least norm needs a start at 0.");
    start.state.clear();
  } else if (warm_start) {
    start.point = *std::move(warm_start);
  }
  if (const Fit* unfinished = recorder.unfinished()) start.point = instance.FromFit(*unfinished);
  const auto algorithm = MakeAlgorithm(summary.algorithm, problem, start, monitor);
  const Goal goal{0, problem.tolerance};
  algorithm->Begin({&goal, 1});

  const Outcome outcome = recorder.Reach(
      *algorithm, [&](const Point& point) { return problem.Certify(point); },
      [&](const Point& point) { return instance.ToFit(point); },
      [&](Outcome& reached) {
        KeepStartInBall(problem, start.point, reached);
        AllowForRounding(problem, reached);
      });
  if (outcome.ending == Ending::kNoOptimum)
    summary.notes.push_back(InfeasibleNote(problem, outcome.point));
  const Block scores = problem.form.Scores(outcome.point);
  model.scores = UsualScores(spec, "training", {scores.data(), static_cast<size_t>(scores.size())},
                             prepared.observations.response, prepared.observations.weights);
  return absl::OkStatus();
}

std::vector<Certificate> CertifyRecovery(const Model& model, const Instance& instance) {
  const Constrained problem(model.spec, instance.form());
  std::vector<Certificate> certificates;
  for (const Fit& fit : model.path) certificates.push_back(problem.Certify(instance.FromFit(fit)));
  return certificates;
}

}  // namespace nadir
