#include "core/recovery/recovery.h"

#include "core/algorithms/toolbox.h"
#include "core/direct/direct.h"
#include "core/direct/weighted_matrix.h"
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
  if (warm_start && problem.kind == Constrained::Kind::kLinearSystem) {
    summary.notes.emplace_back("The warm start is not used: least norm needs a start at 0.");
    warm_start.reset();
  }
  std::unique_ptr<Algorithm> algorithm;
  if (summary.algorithm == "homotopy") {
    algorithm = MakeHomotopy(problem, std::move(warm_start).value_or(Point()), monitor);
  } else if (summary.algorithm == "direct") {
    algorithm = MakeDirectSystem(problem);
  } else if (summary.algorithm == "conjugate-gradient") {
    algorithm = MakeConjugateGradientSystem(problem);
  } else {
    algorithm = MakeFromToolbox(summary.algorithm, ConstrainedForms(problem),
                                {.point = std::move(warm_start).value_or(Point()),
                                 .method = spec.method,
                                 .seed = static_cast<uint64_t>(spec.solver.seed.value_or(0))});
  }
  const Goal goal{0, problem.tolerance};
  algorithm->Begin({&goal, 1});

  Journal journal(monitor, spec.solver.full_trace);
  journal.SetStage("solving", 0);
  Outcome outcome = Drive(
      *algorithm, [&](const Point& point) { return problem.Certify(point); }, problem.tolerance,
      MaxIterations(spec), monitor,
      [&](double objective, std::optional<double> gap) { journal.Record(objective, gap); });
  model.trace = journal.TakeTrace();
  constexpr double kNegligibleGap = 1e-10;
  if (std::abs(outcome.certificate.gap) > kNegligibleGap && outcome.ending < Ending::kStopped) {
    AllowForRounding(problem.Certify(outcome.point, kEpsilon).gap, problem.tolerance,
                     outcome.certificate);
  }

  Fit& fit = model.path.emplace_back(prepared.instance->ToFit(outcome.point));
  fit.objective = outcome.certificate.objective;
  fit.gap = outcome.certificate.gap;
  fit.iterations = outcome.iterations;
  model.chosen = 0;
  summary.violation = outcome.certificate.violation;
  Conclude(outcome, monitor, summary);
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
