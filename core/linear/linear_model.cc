#include "core/linear/linear_model.h"

#include <algorithm>

#include "core/direct/direct.h"
#include "core/driver/path_recorder.h"
#include "core/forms/certifier.h"
#include "core/linear/fold_paths.h"
#include "core/linear/huber_delta.h"
#include "core/linear/main_path.h"
#include "core/prediction/confusion.h"
#include "core/tuning/measures.h"
#include "core/tuning/outcomes.h"
#include "core/types/catalogue.h"
#include "core/types/status.h"

namespace nadir {
namespace {

absl::Status ChooseLambda(const Dataset& dataset, const Prepared& prepared, const Folds& folds,
                          Ending of_path, const Monitor& monitor, Model& model) {
  std::vector<double> lambdas;
  for (const Fit& fit : model.path) lambdas.push_back(fit.lambda);
  const auto save = [&](Model copy) {
    NotePosition({lambdas.size(), of_path}, lambdas, copy.state);
    copy.encoding = prepared.instance->CopyEncoding();
    SaveCheckpoint(std::move(copy), monitor);
  };
  return CrossValidate(folds, LinearFolds{model.spec, dataset, prepared, folds}, monitor, model,
                       save);
}

void AddScores(const Dataset& dataset, const Prepared& prepared, Model& model) {
  const Instance& instance = *prepared.instance;
  const Block scores = instance.form().Scores(instance.FromFit(model.MainFit())).array() +
                       instance.response_center();
  const std::span<const double> all(scores.data(), scores.size());
  const Observations& observed = prepared.observations;
  model.scores = UsualScores(model.spec, "training", all, observed.response, observed.weights);
  if (!observed.labels.empty())
    AddTrainingConfusion(model.spec, dataset, observed, FavouredClasses(all, scores.rows()),
                         model.annex);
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
  const bool has_delta = FindProblem(spec.problem)->Takes("delta");
  if (monitor.resume() != nullptr && has_delta) {
    spec.linear.delta = monitor.resume()->spec.linear.delta;
    instance.SetLoss(spec);
  } else if (has_delta && !spec.linear.delta) {
    Point fitted = ChooseHuberDelta(spec, instance, monitor);
    // A named algorithm does its own work.
    if (!warm_start && PenaltyName(spec) == "none" && !NamesAlgorithm(spec))
      warm_start = std::move(fitted);
  }

  const Ending gravest = SolvePath(instance, std::move(warm_start), monitor, model);
  if (folds.count > 0 && gravest < Ending::kDiverged) {
    NADIR_RETURN_IF_ERROR(ChooseLambda(dataset, prepared, folds, gravest, monitor, model));
  }
  AddScores(dataset, prepared, model);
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
