#include "core/api/family.h"

#include <map>

#include "core/assimilation/family.h"
#include "core/autoencoder/family.h"
#include "core/completion/family.h"
#include "core/dictionary/family.h"
#include "core/graphical/family.h"
#include "core/imaging/family.h"
#include "core/linear/family.h"
#include "core/network/family.h"
#include "core/ranking/family.h"
#include "core/robust_pca/family.h"
#include "core/svm/family.h"
#include "core/types/catalogue.h"
#include "core/types/status.h"

namespace nadir {

absl::StatusOr<Predictions> FamilySolver::Predict(const Model& model, const Dataset& /*dataset*/,
                                                  const PredictOptions& /*options*/) const {
  return Invalid("a model of {} predicts nothing; `nadir export` writes its arrays",
                 model.spec.problem);
}

double FamilySolver::CountFits(const Spec& spec) const {
  return std::max(1.0, static_cast<double>(spec.linear.lambda.size()));
}

double FamilySolver::PredictionBytes(const Model& model, const Dataset& dataset,
                                     const PredictOptions& /*options*/) const {
  const auto columns = static_cast<double>(model.encoding.labels.size() + 1);
  return columns * (24 * static_cast<double>(dataset.rows) +
                    8 * static_cast<double>(model.encoding.features));
}

const FamilySolver& SolverFor(const Spec& spec) {
  static const std::map<Family, const FamilySolver*> kSolvers = {
      {Family::kImaging, &ImagingSolver()},
      {Family::kLinearModel, &LinearModelSolver()},
      {Family::kRecovery, &RecoverySolver()},
      {Family::kDictionary, &DictionarySolver()},
      {Family::kSvm, &SvmSolver()},
      {Family::kLowRank, &LowRankSolver()},
      {Family::kNetwork, &NetworkSolver()},
      {Family::kAutoencoder, &AutoencoderSolver()},
      {Family::kRanking, &RankingSolver()},
      {Family::kAssimilation, &BuiltInAssimilationSolver()},
      {Family::kRobustPca, &RobustPcaSolver()},
      {Family::kGraphicalLasso, &GraphicalLassoSolver()},
  };
  return *kSolvers.at(FindProblem(spec.problem)->family);
}

absl::Status Require(bool holds, std::string_view fault) {
  if (holds) return absl::OkStatus();
  return Invalid("the model is damaged: {}; fetch it or solve it again", fault);
}

}  // namespace nadir
