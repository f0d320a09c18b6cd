#include "core/graphical/family.h"

#include "core/api/claims.h"
#include "core/encoding/data_shape.h"
#include "core/graphical/by_component.h"
#include "core/graphical/certificate.h"
#include "core/graphical/folds.h"
#include "core/graphical/path.h"
#include "core/prediction/check_coefficients.h"
#include "core/types/catalogue.h"
#include "core/types/status.h"
#include "core/types/wording.h"

namespace nadir::graphical {
namespace {

// A dataset that has passed every check that takes about one pass.
struct Prepared {
  GivenCovariance given;
  Observations observations;
  std::unique_ptr<Rows> rows;  // Null if S is the input.
  Folds folds;

  const Encoding& encoding() const { return rows ? rows->encoded().encoding : given.encoding; }
  Array Scales() const { return rows ? rows->Scales() : Array::Ones(given.problem.size()); }
  Array Variances(const Spec& spec) const { return rows ? rows->Variances(spec) : given.variances; }
  // Interruptible.
  absl::StatusOr<Problem> TakeProblem(const Spec& spec, std::vector<std::string>& notes) {
    if (rows) return rows->MakeProblem(spec);
    NADIR_RETURN_IF_ERROR(CheckSemidefinite(given.problem, notes));
    return std::move(given.problem);
  }

  std::vector<std::string> Notes(std::span<const std::string> names) const {
    std::vector<std::string> notes = observations.notes;
    notes.insert(notes.end(), folds.notes.begin(), folds.notes.end());
    std::vector<std::string> constant;
    for (Index j = 0; j < std::ssize(names); ++j) {
      if (rows ? rows->IsConstant(j) : given.variances[j] == 0)
        constant.push_back(Quoted(names[j]));
    }
    if (!constant.empty()) notes.push_back("constant, and so without edges: " + Listed(constant));
    return notes;
  }
};

absl::Status CheckWarmStart(const Model& warm, const Spec& spec, const Encoding& encoding) {
  NADIR_RETURN_IF_ERROR(CheckModel(warm));
  if (warm.spec.problem != spec.problem) {
    return Invalid("--warm-start: the model is for {}, not {}", warm.spec.problem, spec.problem);
  }
  const bool are_named = encoding.kind == InputKind::kTable && warm.encoding.kind == encoding.kind;
  if (warm.encoding.features == encoding.features &&
      (!are_named || warm.encoding.FeatureNames() == encoding.FeatureNames())) {
    return absl::OkStatus();
  }
  return Invalid("--warm-start: the model's {} are not the input's {}, in their order",
                 Counted(warm.encoding.features, "variable"), encoding.features);
}

absl::StatusOr<Prepared> Prepare(const Spec& spec, const Dataset& dataset,
                                 const Model* warm_start) {
  Prepared prepared;
  if (spec.matrix.covariance) {
    NADIR_ASSIGN_OR_RETURN(prepared.given, ReadCovariance(spec, dataset));
  } else {
    NADIR_RETURN_IF_ERROR(CheckIsNoCovariance(spec, dataset));
    Observations& observations = prepared.observations;
    NADIR_ASSIGN_OR_RETURN(observations, Observe(spec, dataset, MatrixCheck::kScan));
    NADIR_ASSIGN_OR_RETURN(prepared.rows,
                           Rows::Make(spec, dataset, observations, observations.weights));
    if (prepared.rows->count() < 2)
      return Invalid("a covariance needs at least 2 rows, and only 1 is left to fit");
    NADIR_ASSIGN_OR_RETURN(prepared.folds, AssignFolds(spec, dataset, observations));
  }
  NADIR_RETURN_IF_ERROR(CheckNames(spec.data.names, prepared.encoding().features));
  if (warm_start != nullptr)
    NADIR_RETURN_IF_ERROR(CheckWarmStart(*warm_start, spec, prepared.encoding()));
  return prepared;
}

// Frees S before any folds make theirs.
absl::StatusOr<Ending> SolveMainPath(Prepared& prepared, const Monitor& monitor, Model& model) {
  const Array scales = prepared.Scales();
  Problem problem;
  try {
    const InterruptScope scope(monitor.should_stop());
    NADIR_ASSIGN_OR_RETURN(problem, prepared.TakeProblem(model.spec, model.summary.notes));
  } catch (const Interrupted&) {
    StopBeforeStart(prepared.Variances(model.spec), scales, monitor, model);
    return Ending::kStopped;
  }
  return SolvePath(problem, scales, monitor, model);
}

absl::Status Tune(const FoldProblem& fold_problem, const Monitor& monitor, Model& model) {
  NADIR_RETURN_IF_ERROR(CrossValidate(fold_problem.folds, fold_problem, monitor, model));
  if (const auto& curve = model.cross_validation) {
    model.scores.push_back({"cross-validation", curve->measure, curve->mean[*model.chosen]});
    if (curve->best > 0 && curve->best + 1 == std::ssize(model.path) &&
        model.path.back().lambda > 0)
      model.summary.notes.emplace_back(
          "The best lambda is the path's last, so a smaller one may be better still.");
  }
  return absl::OkStatus();
}

class Solver final : public FamilySolver {
 public:
  absl::Status Validate(const Spec& spec, const Dataset& dataset,
                        const Model* warm_start) const override {
    NADIR_ASSIGN_OR_RETURN(Prepared prepared, Prepare(spec, dataset, warm_start));
    std::vector<std::string> notes;
    return prepared.rows ? absl::OkStatus() : prepared.TakeProblem(spec, notes).status();
  }

  absl::StatusOr<Model> Solve(const Spec& spec, const Dataset& dataset,
                              const Monitor& monitor) const override {
    NADIR_ASSIGN_OR_RETURN(Prepared prepared, Prepare(spec, dataset, monitor.hooks().warm_start));
    const FoldProblem fold_problem{spec, dataset, prepared.observations, prepared.folds};
    if (monitor.hooks().fold_task != nullptr)
      return SolveFoldTask(spec, prepared.folds, fold_problem, monitor);
    Model model{.spec = spec};
    model.encoding = prepared.encoding();
    model.summary = {.algorithm = AlgorithmName(spec),
                     .rows = prepared.rows ? prepared.rows->count() : 0,
                     .notes = prepared.Notes(VariableNames(model))};
    NADIR_ASSIGN_OR_RETURN(const Ending ending, SolveMainPath(prepared, monitor, model));
    if (ending < Ending::kStopped && prepared.folds.count > 0)
      NADIR_RETURN_IF_ERROR(Tune(fold_problem, monitor, model));
    return model;
  }

  absl::Status Check(const Model& model) const override {
    const int64_t variables = model.encoding.features;
    NADIR_RETURN_IF_ERROR(Require(variables >= 1 && variables <= kMaxVariables &&
                                      CheckNames(model.spec.data.names, variables).ok(),
                                  "its variables and their names do not agree"));
    for (const Fit& fit : model.path) NADIR_RETURN_IF_ERROR(CheckGraph(fit.annex, variables));
    return absl::OkStatus();
  }

  absl::StatusOr<Verification> Verify(const Model& model, const Dataset& dataset) const override {
    Spec spec = model.spec;
    spec.data.names.clear();
    NADIR_ASSIGN_OR_RETURN(Prepared prepared, Prepare(spec, dataset, nullptr));
    NADIR_RETURN_IF_ERROR(CheckSameColumns(prepared.encoding(), model));
    const Array scales = prepared.Scales();
    std::vector<std::string> notes;
    NADIR_ASSIGN_OR_RETURN(const Problem problem, prepared.TakeProblem(spec, notes));
    std::vector<Recheck> rechecks;
    for (const Fit& fit : model.path) {
      const Graph x = Rescaled(GraphOf(fit.annex), scales);
      // The objective may be near 0, as a sum of terms that are not. Near a singular S, the dual
      // point that X's inverse gives depends on X's last bits.
      const double condition = (AsVector(x.diagonal).array() * prepared.Variances(spec)).maxCoeff();
      rechecks.push_back({Certify(problem, fit.lambda, x),
                          (1e-9 + std::min(fit.gap, 1e-6)) * static_cast<double>(problem.size()),
                          std::min(1e-26 * std::pow(condition, 3), std::max(fit.gap, 1e-6))});
    }
    return JudgeClaims(model, rechecks);
  }

  std::vector<ExportedArray> Export(const Model& model) const override {
    const auto x = std::make_shared<const Graph>(GraphOf(model.MainFit().annex));
    const auto links = std::make_shared<const Adjacency>(*x);
    std::vector<ExportedArray> arrays = ExportPath(model);
    arrays.push_back({.name = "precision",
                      .shape = {x->size(), x->size()},
                      .fill_row =
                          [x, links](int64_t row, std::span<double> values) {
                            std::ranges::fill(values, 0);
                            values[row] = x->diagonal[row];
                            for (const Edge& link : links->Of(row))
                              values[link.second] = link.value;
                          },
                      .columns = VariableNames(model)});
    return arrays;
  }

  double CountFits(const Spec& spec) const override {
    return static_cast<double>(CountLambdas(spec, kDefaultLambdas));
  }

  // In squares of doubles: S, the method's and a check's. A path's edges are guessed at.
  double SolveBytes(const Spec& spec, const Dataset& dataset, int threads) const override {
    const DataShape shape = ShapeOf(spec.data, dataset);
    const double size = std::min<double>(shape.features, kMaxVariables);
    const double folds = std::min<double>(FoldCount(spec, dataset), threads);
    const double squares = (AlgorithmName(spec) == kBlockDescent ? 6 : 24) + (folds > 0 ? 1 : 0);
    const double edges = size * std::min(size / 2, 100.0);
    return std::max(folds, 1.0) * (8 * squares * size * size + 160 * edges + shape.copy_bytes) +
           16 * edges * CountFits(spec) + 64 * shape.rows;
  }
};

}  // namespace
}  // namespace nadir::graphical

namespace nadir {

const FamilySolver& GraphicalLassoSolver() {
  static const graphical::Solver kSolver;
  return kSolver;
}

}  // namespace nadir
