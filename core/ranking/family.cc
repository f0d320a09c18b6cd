#include "core/ranking/family.h"

#include "core/api/claims.h"
#include "core/encoding/carried_fit.h"
#include "core/encoding/data_shape.h"
#include "core/prediction/check_coefficients.h"
#include "core/prediction/linear_predictions.h"
#include "core/prediction/path_point.h"
#include "core/prediction/test_scores.h"
#include "core/ranking/measures.h"
#include "core/ranking/solve_ranking.h"
#include "core/types/status.h"

namespace nadir {
namespace {

// The ranker keeps views of the data, so this does not move.
struct Posed {
  RankingData data;
  std::unique_ptr<Ranker> ranker;
  Vector start;

  // `earlier` may be null.
  absl::Status Read(const Spec& spec, const Dataset& dataset, const Model* earlier) {
    NADIR_ASSIGN_OR_RETURN(data, ReadRanking(spec, dataset));
    NADIR_ASSIGN_OR_RETURN(ranker, Ranker::Make(data.spec, data.dataset, data.observations,
                                                data.groups, data.observations.weights));
    Fit fit;
    if (earlier != nullptr) {
      NADIR_ASSIGN_OR_RETURN(fit, CarriedFit(*earlier, ranker->encoded().encoding, 1));
    }
    start = ranker->FromFit(fit);
    return absl::OkStatus();
  }
};

absl::Status AddRankingScores(const Model& model, const Dataset& dataset,
                              std::span<const double> scores, Predictions& result) {
  NADIR_ASSIGN_OR_RETURN(const std::vector<int32_t> groups,
                         QueryGroups(model.spec.data.query, dataset));
  // A row without a query is left out, like one without a score.
  std::vector<double> placed(scores.begin(), scores.end());
  for (int64_t row = 0; row < dataset.rows; ++row) {
    if (groups[row] < 0) placed[row] = NAN;
  }
  NADIR_ASSIGN_OR_RETURN(TestResponse test, ReadTestResponse(model, dataset, placed, result.notes));
  for (int64_t row = 0; row < dataset.rows; ++row) {
    if (test.weights[row] > 0 && std::isinf(scores[row]))
      return Invalid("{}: its score overflows; check its values", dataset.Place(row));
  }
  result.scores = RankingScores("test", Queries(groups, test.response, test.weights), test.response,
                                AsVector(scores));
  return absl::OkStatus();
}

class Ranking final : public FamilySolver {
 public:
  absl::Status Validate(const Spec& spec, const Dataset& dataset,
                        const Model* warm_start) const override {
    return Posed().Read(spec, dataset, warm_start);
  }

  absl::StatusOr<Model> Solve(const Spec& spec, const Dataset& dataset,
                              const Monitor& monitor) const override {
    Posed posed;
    NADIR_RETURN_IF_ERROR(posed.Read(spec, dataset, monitor.earlier()));
    return SolveRanking(posed.data, *posed.ranker, posed.start, monitor);
  }

  absl::Status Check(const Model& model) const override {
    NADIR_RETURN_IF_ERROR(CheckEncoding(model));
    for (const Fit& fit : model.path)
      NADIR_RETURN_IF_ERROR(Require(fit.quantities.contains("C"), "a fit lacks its C"));
    return CheckCoefficients(model, 1);
  }

  absl::StatusOr<Verification> Verify(const Model& model, const Dataset& dataset) const override {
    Posed posed;
    NADIR_RETURN_IF_ERROR(posed.Read(model.spec, dataset, nullptr));
    const Ranker& ranker = *posed.ranker;
    NADIR_RETURN_IF_ERROR(CheckSameColumns(ranker.encoded().encoding, model));
    std::vector<Recheck> rechecks;
    rechecks.reserve(model.path.size());
    for (const Fit& fit : model.path)
      rechecks.push_back({ranker.Certify(ranker.FromFit(fit), fit.quantities.at("C"))});
    return JudgeClaims(model, rechecks);
  }

  absl::StatusOr<Predictions> Predict(const Model& model, const Dataset& dataset,
                                      const PredictOptions& options) const override {
    Predictions result{.table = {.rows = dataset.rows}};
    NADIR_ASSIGN_OR_RETURN(const Fit fit, FitAt(model, options.lambda, result.notes));
    NADIR_ASSIGN_OR_RETURN(std::vector<double> scores,
                           LinearScores(model, fit, dataset, result.notes));
    if (options.score) NADIR_RETURN_IF_ERROR(AddRankingScores(model, dataset, scores, result));
    result.table.columns.push_back({"prediction", Values(result.table.Own(std::move(scores)))});
    return result;
  }

  // Without a chosen C, "coef" has a row for each.
  std::vector<ExportedArray> Export(const Model& model) const override {
    if (model.chosen) return {ExportCoefficients(model, {&model.MainFit(), 1}, {})};
    std::vector<double> costs;
    costs.reserve(model.path.size());
    for (const Fit& fit : model.path) costs.push_back(fit.quantities.at("C"));
    return {ExportCoefficients(model, model.path, {std::ssize(costs)}),
            ExportTensor("C", Tensor::Of(costs))};
  }

  double CountFits(const Spec& spec) const override {
    return static_cast<double>(RisingCosts(spec).size());
  }

  double SolveBytes(const Spec& spec, const Dataset& dataset, int threads) const override {
    const DataShape shape = ShapeOf(spec.data, dataset);
    const double centered = std::min(8 * shape.rows * shape.features, 48 * shape.entries);
    const double squares = 24 * std::pow(std::min(shape.features, 1000.0), 2);
    const double folds = std::min(FoldCount(spec, dataset), static_cast<double>(threads));
    return (1 + folds) * (shape.copy_bytes + (shape.packed ? 0 : centered) + squares +
                          200 * shape.rows + 300 * shape.features) +
           16 * CountFits(spec) * shape.features;
  }
};

}  // namespace

const FamilySolver& RankingSolver() {
  static const Ranking kSolver;
  return kSolver;
}

}  // namespace nadir
