#include "core/recovery/recovery.h"

#include "core/algorithms/toolbox.h"
#include "core/direct/direct.h"
#include "core/driver/best_point.h"
#include "core/forms/weighted_matrix.h"
#include "core/linear/checkpoint.h"
#include "core/recovery/algorithms.h"
#include "core/recovery/constrained_forms.h"
#include "core/tuning/measures.h"
#include "core/types/status.h"

namespace nadir {
namespace {

std::string ChooseAlgorithm(const Spec& spec, const Constrained& problem) {
  if (spec.solver.algorithm.value_or("auto") != "auto") return *spec.solver.algorithm;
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
  Start start{.state = model.state,
              .method = spec.method,
              .seed = static_cast<uint64_t>(spec.solver.seed.value_or(0))};
  if (warm_start && problem.kind == Constrained::Kind::kLinearSystem) {
    summary.notes.emplace_back("The warm start is not used: least norm needs a start at 0.");
    start.state.clear();
  } else if (warm_start) {
    start.point = *std::move(warm_start);
  }
  int64_t iterations = 0;
  if (monitor.resume() != nullptr) {
    start.point = instance.FromFit(monitor.resume()->MainFit());
    iterations = monitor.resume()->MainFit().iterations;
  }
  const auto algorithm = MakeAlgorithm(summary.algorithm, problem, start, monitor);
  const Goal goal{0, problem.tolerance};
  algorithm->Begin({&goal, 1});

  Journal journal(monitor, spec.solver.full_trace);
  journal.SetStage("solving", 0);
  const auto fill = [&](const Outcome& outcome, Model& into) {
    into.path.push_back(FitOf(outcome, 0, instance));
    into.path.back().iterations = iterations;
    into.summary.violation = outcome.certificate.violation;
    into.trace = journal.trace();
  };
  const std::function<double()> measure_gap = [&] {
    return problem.Certify(algorithm->point()).gap;
  };
  const auto record = [&](double objective, std::optional<double> gap) {
    ++iterations;
    journal.Record(objective, gap, measure_gap);
    if (!monitor.WantsCheckpoint()) return;
    Model copy = model;
    fill({algorithm->point(), problem.Certify(algorithm->point())}, copy);
    copy.state = algorithm->state();
    SaveCheckpoint(std::move(copy), instance, monitor);
  };
  Outcome outcome = Drive(
      *algorithm, [&](const Point& point) { return problem.Certify(point); }, problem.tolerance,
      MaxIterations(spec) - iterations, monitor, record);
  // Within the ball, a run that is cut short is to be no worse than its start.
  if (!outcome.IsSettled() && problem.kind == Constrained::Kind::kL1Ball) {
    const Certificate first = problem.Certify(start.point);
    if (first.violation <= 0 && first.objective < outcome.certificate.objective) {
      outcome.certificate = {};
      KeepBetter(std::move(start.point), first, problem.tolerance, outcome);
    }
  }
  constexpr double kNegligibleGap = 1e-10;
  if (std::abs(outcome.certificate.gap) > kNegligibleGap && outcome.ending < Ending::kStopped) {
    // A gap that is mostly rounding differs with the order of the sums, so it is stated at its
    // worst.
    const double worst = std::min(problem.Certify(outcome.point, kEpsilon).gap, 1.0);
    if (worst > std::abs(outcome.certificate.gap)) outcome.certificate.gap = worst;
    if (outcome.ending == Ending::kConverged && worst > problem.tolerance)
      outcome.ending = Ending::kStalled;
  }

  fill(outcome, model);
  Conclude(outcome, monitor, model);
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
