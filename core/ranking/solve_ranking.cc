#include "core/ranking/solve_ranking.h"

#include "core/driver/path_recorder.h"
#include "core/ranking/cost_ladder.h"
#include "core/ranking/measures.h"
#include "core/tuning/fold_runner.h"
#include "core/types/catalogue.h"
#include "core/types/status.h"

namespace nadir {
namespace {

std::string AlgorithmOf(const Spec& spec) { return AlgorithmOr(spec, "newton-cg"); }

// One C after another, each from the w of the last.
class CostPath {
 public:
  CostPath(const Spec& spec, const Ranker& ranker)
      : spec_(spec), ranker_(ranker), ladder_(ranker, AlgorithmOf(spec), spec.method) {}

  Algorithm& Begin(double cost, const Vector& w) {
    cost_ = cost;
    goal_ = {1 / cost, Tolerance(spec_)};
    ladder_.Aim(cost, w);
    ladder_.Begin({&goal_, 1});
    return ladder_;
  }

  Vector WeightsAt(const Point& point) const { return point.Dense(std::ssize(ranker_.columns())); }
  Certificate operator()(const Point& point) const {
    return ranker_.Certify(WeightsAt(point), cost_);
  }

 private:
  const Spec& spec_;
  const Ranker& ranker_;
  CostLadder ladder_;
  double cost_ = 1;
  Goal goal_;
};

// A fold weighs as much as the queries that its NDCG is a mean of.
absl::StatusOr<FoldPath> SolveOneFold(const RankingData& data, const FoldRequest& request) {
  const Spec& spec = data.spec;
  const Observations& observations = data.observations;
  const std::vector<double> training =
      HeldOut(spec, observations, data.folds, request.fold).TrainingWeights();
  std::vector<double> others = observations.weights;
  for (size_t row = 0; row < others.size(); ++row) others[row] -= training[row];
  const Queries held_out(data.groups, observations.response, others);
  NADIR_ASSIGN_OR_RETURN(const auto ranker,
                         Ranker::Make(spec, data.dataset, observations, data.groups, training));
  CostPath path(spec, *ranker);
  FoldPath fold;
  Vector w = Vector::Zero(std::ssize(ranker->columns()));
  for (const double lambda : request.lambdas) {
    const Outcome outcome = Drive(path.Begin(1 / lambda, w), path, Tolerance(spec),
                                  MaxIterations(spec), request.monitor, [](double, auto) {});
    if (outcome.ending == Ending::kStopped) break;
    fold.converged &= EndedWell(spec, outcome.ending);
    w = path.WeightsAt(outcome.point);
    const RankingMeasures found =
        MeasureRanking(held_out, observations.response, ranker->Scores(w));
    fold.result.weight = static_cast<double>(found.judged_queries);
    fold.result.measures.push_back(found.judged_queries > 0 ? found.ndcg : 0);
    request.after_fit();
  }
  return fold;
}

// False if it was stopped.
bool SolveCosts(const Ranker& ranker, Vector w, const Monitor& monitor, Model& model) {
  const std::vector<double> costs = RisingCosts(model.spec);
  PathRecorder recorder(monitor, model);
  if (recorder.unfinished() != nullptr) w = ranker.FromFit(*recorder.unfinished());
  CostPath path(model.spec, ranker);
  for (size_t k = model.path.size(); k < costs.size(); ++k) {
    recorder.journal().SetPlace(model.spec, "C", k, costs.size());
    const Outcome outcome = recorder.Reach(path.Begin(costs[k], w), path, [&](const Point& point) {
      return ranker.ToFit(path.WeightsAt(point), costs[k]);
    });
    if (outcome.ending == Ending::kStopped) return false;
    w = path.WeightsAt(outcome.point);
  }
  return true;
}

}  // namespace

absl::StatusOr<Model> SolveRanking(const RankingData& data, const Ranker& ranker, Vector start,
                                   const Monitor& monitor) {
  const auto solve_fold = [&](const FoldRequest& request) { return SolveOneFold(data, request); };
  if (monitor.hooks().fold_task != nullptr)
    return SolveFoldTask(data.spec, data.folds, solve_fold, monitor);

  const Observations& observations = data.observations;
  Model model{.spec = data.spec};
  model.encoding = ranker.encoded().encoding;
  model.summary = {.algorithm = AlgorithmOf(data.spec),
                   .rows = (AsVector(observations.weights).array() > 0).count(),
                   .notes = observations.notes};
  const std::vector<std::string>& notes = ranker.encoded().notes;
  model.summary.notes.insert(model.summary.notes.end(), notes.begin(), notes.end());
  const bool is_whole = SolveCosts(ranker, std::move(start), monitor, model);
  if (is_whole && data.folds.count > 0) {
    NADIR_RETURN_IF_ERROR(CrossValidate(data.folds, solve_fold, monitor, model));
  } else if (RisingCosts(data.spec).size() == 1) {
    model.chosen = 0;
  }
  const std::vector<Score> scores =
      RankingScores("training", ranker.queries(), observations.response,
                    ranker.Scores(ranker.FromFit(model.MainFit())));
  model.scores.insert(model.scores.begin(), scores.begin(), scores.end());
  return model;
}

}  // namespace nadir
