// From the data to a model: the choice of lambda, the offsets, and a fit for each lambda.
#include "core/completion/completed_matrix.h"
#include "core/completion/factors.h"
#include "core/completion/family.h"
#include "core/completion/handover.h"
#include "core/completion/held_out.h"
#include "core/completion/instance.h"
#include "core/driver/path_recorder.h"
#include "core/tuning/measures.h"
#include "core/types/catalogue.h"
#include "core/types/status.h"
#include "core/types/wording.h"

namespace nadir {
namespace {

void NoteEmptyLines(const KnownEntries& entries, std::vector<std::string>& notes) {
  std::vector<bool> is_used(entries.columns);
  for (const int32_t column : entries.indices) is_used[column] = true;
  const int64_t columns = std::count(is_used.begin(), is_used.end(), false);
  int64_t rows = 0;
  for (Index i = 0; i < entries.rows; ++i) rows += entries.CountIn(i) == 0 ? 1 : 0;
  if (rows + columns == 0) return;
  notes.push_back(fmt::format(
      "No entry is known in {} and {}, whose predictions are the mean and the offsets alone.",
      Counted(rows, "row"), Counted(columns, "column")));
}

// Takes the offsets out of the entries.
void Center(LowRankInstance& instance, Model& model) {
  KnownEntries& entries = instance.given.entries;
  StorePattern(instance.given, model.annex);
  const Offsets offsets = FitOffsets(entries, model.spec);
  offsets.SubtractFrom(entries);
  offsets.StoreIn(model.annex);
}

void SolvePath(const LowRankInstance& instance, const Posed& problem,
               std::span<const double> lambdas, LowRankSolution solution, const Monitor& monitor,
               Model& model) {
  PathRecorder recorder(monitor, model);
  const Model* warm_start = monitor.hooks().warm_start;
  for (size_t k = model.path.size(); k < lambdas.size(); ++k) {
    const double lambda = lambdas[k];
    recorder.journal().SetPlace(model.spec, "lambda", k, lambdas.size());
    if (recorder.unfinished() != nullptr) solution = LoadFactors(recorder.unfinished()->annex);
    Start start = recorder.StartAt(problem->PointOf(solution));
    if (k == 0 && monitor.resume() == nullptr && warm_start != nullptr &&
        warm_start->summary.algorithm == problem.algorithm()) {
      start.state = warm_start->state;
    }
    auto algorithm = problem->MakeAlgorithm(problem.algorithm(), lambda, start);
    const auto on_handover = [&] {
      model.summary.algorithm = "admm";
      model.summary.notes.push_back(fmt::format("At lambda {:g} {} was slow, so admm took over.",
                                                lambda, problem.algorithm()));
    };
    if (MayHandOver(model.spec, static_cast<double>(instance.rows * instance.columns))) {
      algorithm = WithHandover(std::move(algorithm), instance.given.entries, *problem, on_handover);
    } else if (problem.trial_steps() > 0) {
      algorithm = WithHandover(std::move(algorithm), problem.trial_steps(), *problem, on_handover);
    }
    const Goal goal{lambda, Tolerance(model.spec)};
    algorithm->Begin({&goal, 1});
    const Outcome outcome = recorder.Reach(
        *algorithm,
        [&](const Point& point) {
          return problem->Certify(problem->SolutionOf(point, lambda), lambda);
        },
        [&](const Point& point) { return FitOf(problem->SolutionOf(point, lambda), lambda); });
    if (outcome.ending >= Ending::kStopped) return;
    solution = LoadFactors(model.path.back().annex);
    if (k + 1 == lambdas.size()) model.state = algorithm->state();
  }
}

// Whether a cap binds is known only for the finished fits.
void SettleCertificate(const Posed& problem, Index most_rank, Model& model) {
  Summary& summary = model.summary;
  const bool is_capped = std::any_of(model.path.begin(), model.path.end(), [&](const Fit& fit) {
    return problem->IsCapped(SolutionIn(fit), fit.lambda);
  });
  summary.certificate = is_capped ? CertificateKind::kStationarity : problem->kind();
  if (summary.status == SolveStatus::kOptimal || summary.status == SolveStatus::kStationary)
    summary.status = is_capped ? SolveStatus::kStationary : SolveStatus::kOptimal;
  if (is_capped && !model.spec.matrix.rank) {
    summary.notes.push_back(
        fmt::format("The rank reached {}, the default cap for a matrix of this size. Raise "
                    "--lambda, or --rank.",
                    most_rank));
  }
}

std::vector<Score> TrainingScores(const LowRankInstance& instance, const LowRankSolution& x) {
  const Spec& spec = instance.spec;
  if (IsCompletion(spec)) {
    const KnownEntries& entries = instance.given.entries;
    return ErrorScores("training", entries.values, Residuals(entries, x), !spec.matrix.no_center);
  }
  const Block scores = instance.map.instance->form().Scores(Point::Of(RowByRow(x)));
  const Observations& observations = instance.map.observations;
  return UsualScores(spec, "training", {scores.data(), static_cast<size_t>(scores.size())},
                     observations.response, observations.weights);
}

}  // namespace

absl::StatusOr<Model> SolveLowRank(const Spec& spec, const Dataset& dataset,
                                   const Monitor& monitor) {
  NADIR_ASSIGN_OR_RETURN(LowRankInstance instance, LowRankInstance::Read(spec, dataset));
  const Model* warm_start = monitor.hooks().warm_start;
  const Model* checkpoint = monitor.resume();
  if (warm_start != nullptr)
    NADIR_RETURN_IF_ERROR(instance.CheckSameMatrix(*warm_start, "the warm start"));
  Model model{.spec = instance.spec, .summary = {.notes = instance.notes}};
  if (IsCompletion(spec)) NoteEmptyLines(instance.given.entries, model.summary.notes);

  std::vector<double> lambdas = LambdasOf(spec);
  LowRankSolution start = ZeroSolution(instance.rows, instance.columns);
  if (checkpoint != nullptr) {
    NADIR_RETURN_IF_ERROR(instance.CheckSameMatrix(*checkpoint, "the checkpoint"));
    model.annex = checkpoint->annex;
    model.scores = checkpoint->scores;
    model.summary.notes = checkpoint->summary.notes;
    if (ChoosesLambda(spec)) lambdas = {checkpoint->path.front().lambda};
    if (checkpoint->path.size() > lambdas.size())
      return Invalid("the checkpoint is of another path");
  } else if (ChoosesLambda(spec)) {
    Choice choice = ChooseLambda(instance.given.entries, monitor, model);
    lambdas = {choice.lambda};
    start = std::move(choice.start);
  }
  if (warm_start != nullptr) start = LoadFactors(warm_start->MainFit().annex);
  if (lambdas.size() == 1) model.chosen = 0;

  if (IsCompletion(spec)) {
    model.summary.rows = instance.rows;
    Center(instance, model);
  } else {
    model.summary.rows = instance.map.instance->used_rows();
    model.encoding = instance.map.instance->encoding();
    Offsets{0, Vector::Zero(instance.rows), Vector::Zero(instance.columns)}.StoreIn(model.annex);
  }
  const Posed problem = instance.Pose(Tolerance(spec));
  const Index most_rank = MostRank(spec, instance.rows, instance.columns);
  model.summary.algorithm = problem.algorithm();
  // Checkpoints make the weaker claim.
  const bool may_be_capped = most_rank < instance.rows || spec.matrix.rank;
  model.summary.certificate = may_be_capped ? CertificateKind::kStationarity : problem->kind();
  SolvePath(instance, problem, lambdas, std::move(start), monitor, model);
  SettleCertificate(problem, most_rank, model);
  const std::vector<Score> scores = TrainingScores(instance, LoadFactors(model.MainFit().annex));
  model.scores.insert(model.scores.begin(), scores.begin(), scores.end());
  return model;
}

}  // namespace nadir
