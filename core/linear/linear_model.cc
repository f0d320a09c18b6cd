#include "core/linear/linear_model.h"

#include <algorithm>

#include "core/direct/direct.h"
#include "core/direct/least_norm.h"
#include "core/forms/certifier.h"
#include "core/linear/fold_paths.h"
#include "core/linear/huber_delta.h"
#include "core/linear/path.h"
#include "core/tuning/measures.h"
#include "core/types/catalogue.h"
#include "core/types/status.h"
#include "core/types/wording.h"

namespace nadir {
namespace {

std::string UnboundedNote(const Spec& spec, const Encoding& encoding, Indices features) {
  constexpr size_t kMostNamed = 6;
  std::erase(features, encoding.features);
  if (features.empty())
    return "No best model exists: every count is 0, so the intercept falls without limit.";
  std::vector<std::string> names;
  if (features.size() <= kMostNamed) {
    for (const Index j : features) names.push_back(Quoted(encoding.FeatureName(j)));
  }
  return fmt::format(
      "No best model exists, because {} can {}: coefficients grow without limit. {}",
      names.empty() ? "the columns" : Listed(names),
      spec.problem == "poisson" ? "single out rows whose counts are all 0" : "separate the classes",
      PenaltyName(spec) == "none" ? "Add a penalty, such as --penalty l2 --cv 10."
                                  : "Put every column under the penalty, with a lambda above 0.");
}

absl::Status CrossValidate(const Dataset& dataset, const Prepared& prepared, const Folds& folds,
                           const Monitor& monitor, Model& model) {
  std::vector<double> lambdas;
  for (const Fit& fit : model.path) lambdas.push_back(fit.lambda);
  NADIR_ASSIGN_OR_RETURN(const FoldPaths paths,
                         SolveFolds(model.spec, dataset, prepared, folds, lambdas, monitor));
  std::vector<std::string>& notes = model.summary.notes;
  if (std::any_of(paths.results.begin(), paths.results.end(), [&](const FoldResult& result) {
        return result.measures.size() < lambdas.size();
      })) {
    model.summary.status = SolveStatus::kLimit;
    if (monitor.StopReason()) Conclude({.ending = Ending::kStopped}, monitor, model.summary);
    notes.push_back(
        fmt::format("Cross-validation did not finish{}, so no lambda is chosen.",
                    monitor.StopReason() ? "" : ", as the rows of a fold have no best model"));
    return absl::OkStatus();
  }
  if (!paths.all_converged)
    notes.emplace_back("Some fits within the folds did not reach the tolerance.");
  const CrossValidation& curve =
      model.cross_validation.emplace(Summarize(model.spec, paths.results));
  model.chosen = ChosenCandidate(model.spec, curve);
  return absl::OkStatus();
}

void AddScores(const Prepared& prepared, Model& model) {
  const Instance& instance = *prepared.instance;
  const Block scores = instance.form().Scores(instance.FromFit(model.MainFit())).array() +
                       instance.response_center();
  model.scores =
      UsualScores(model.spec, "training", {scores.data(), static_cast<size_t>(scores.size())},
                  prepared.observations.response, prepared.observations.weights);
  if (const auto& curve = model.cross_validation) {
    model.scores.push_back({"cross-validation", curve->measure, curve->mean[*model.chosen]});
  }
}

}  // namespace

absl::Status ValidateLinearModel(const Spec& spec, const Dataset& dataset,
                                 const Prepared& prepared) {
  NADIR_RETURN_IF_ERROR(CheckDirectFits(spec, prepared.instance->form()));
  return AssignFolds(spec, dataset, prepared.observations).status();
}

absl::Status SolveLinearModel(const Dataset& dataset, Prepared& prepared,
                              std::optional<Point> warm_start, const Monitor& monitor,
                              Model& model) {
  Spec& spec = model.spec;
  Summary& summary = model.summary;
  Instance& instance = *prepared.instance;
  NADIR_RETURN_IF_ERROR(CheckDirectFits(spec, instance.form()));
  NADIR_ASSIGN_OR_RETURN(const Folds folds, AssignFolds(spec, dataset, prepared.observations));
  summary.notes.insert(summary.notes.end(), folds.notes.begin(), folds.notes.end());
  if (spec.problem == "huber" && !spec.linear.delta) {
    Point fitted = ChooseHuberDelta(spec, instance, monitor);
    if (!warm_start && PenaltyName(spec) == "none") warm_start = std::move(fitted);
  }

  Path path(spec, instance.form(), monitor);
  const std::vector<double> lambdas = path.Lambdas();
  if (warm_start) path.WarmStart(std::move(*warm_start), lambdas[0]);
  Journal journal(monitor, spec.solver.full_trace);
  LeastNorm least_norm(spec, instance.form(), path.algorithm(), monitor);
  const Outcome gravest = path.Run(lambdas, &journal, [&](Outcome outcome) {
    const double lambda = lambdas[model.path.size()];
    least_norm.Apply(lambda, outcome);
    Fit& fit = model.path.emplace_back(instance.ToFit(outcome.point));
    fit.lambda = lambda;
    fit.objective = outcome.certificate.objective;
    fit.gap = outcome.certificate.gap;
    fit.iterations = outcome.iterations;
  });
  least_norm.AddNote(instance.encoding(), summary.notes);
  model.trace = journal.TakeTrace();
  summary.algorithm = path.algorithm();
  if (!instance.form().penalty.IsConvex(lambdas[0]))
    summary.certificate = CertificateKind::kStationarity;
  Conclude(gravest, monitor, summary);
  if (gravest.ending == Ending::kNoOptimum)
    summary.notes.push_back(UnboundedNote(spec, instance.encoding(), gravest.certificate.receding));

  if (lambdas.size() == 1) model.chosen = 0;
  if (folds.count > 0 && gravest.ending < Ending::kStopped) {
    NADIR_RETURN_IF_ERROR(CrossValidate(dataset, prepared, folds, monitor, model));
  }
  AddScores(prepared, model);
  return absl::OkStatus();
}

std::vector<Certificate> CertifyLinearModel(const Model& model, const Instance& instance) {
  Certifier certifier(instance.form());
  std::vector<Certificate> certificates;
  std::vector<Claim> claims;
  for (const Fit& fit : model.path) {
    claims.push_back({instance.FromFit(fit), fit.lambda});
    if (std::ssize(claims) < certifier.BatchSize() && &fit != &model.path.back()) continue;
    for (const Certificate& certificate : certifier.Certify(claims))
      certificates.push_back(certificate);
    claims.clear();
  }
  return certificates;
}

}  // namespace nadir
