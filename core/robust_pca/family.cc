#include "core/robust_pca/family.h"

#include "core/api/claims.h"
#include "core/driver/path_recorder.h"
#include "core/nuclear/dense_forms.h"
#include "core/nuclear/formulations.h"
#include "core/nuclear/subspace_admm.h"
#include "core/robust_pca/split.h"
#include "core/types/catalogue.h"
#include "core/types/status.h"

namespace nadir {
namespace {

absl::Status CheckWarmStart(const Model* warm_start, const LowRankAndSparse& problem) {
  if (warm_start == nullptr) return absl::OkStatus();
  if (warm_start->spec.problem == "robust-pca" && problem.Suits(warm_start->MainFit()))
    return absl::OkStatus();
  return Invalid("warm_start: give a model of robust-pca for a matrix of this shape");
}

// `fit` may be null, or of another lambda.
LowRankEstimate StartFrom(const Fit* fit, const LowRankAndSparse& problem) {
  if (fit == nullptr) return problem.Zero();
  LowRankEstimate start = problem.EstimateOf(*fit);
  start.dual = start.dual.cwiseMin(problem.lambda()).cwiseMax(-problem.lambda());
  return start;
}

double LargestDifference(const Tensor& a, const Tensor& b) {
  return (TransposedBlock(a) - TransposedBlock(b)).lpNorm<Eigen::Infinity>();
}

class RobustPca final : public FamilySolver {
 public:
  absl::Status Validate(const Spec& spec, const Dataset& dataset,
                        const Model* warm_start) const override {
    NADIR_ASSIGN_OR_RETURN(ObservedMatrix matrix, ObserveMatrix(spec, dataset));
    if (warm_start == nullptr) return absl::OkStatus();
    return CheckWarmStart(warm_start, LowRankAndSparse(spec, std::move(matrix)));
  }

  absl::StatusOr<Model> Solve(const Spec& spec, const Dataset& dataset,
                              const Monitor& monitor) const override {
    NADIR_ASSIGN_OR_RETURN(ObservedMatrix matrix, ObserveMatrix(spec, dataset));
    Model model{.spec = spec, .chosen = 0};
    Summary& summary = model.summary;
    summary.algorithm = AlgorithmOr(spec, kSubspaceAdmm);
    summary.rows = dataset.rows;
    summary.notes = std::move(matrix.notes);
    if (!matrix.columns.empty()) model.annex.texts["columns"] = std::move(matrix.columns);
    const LowRankAndSparse problem(spec, std::move(matrix));
    model.spec.linear.lambda = {problem.lambda()};
    const Model* earlier = monitor.earlier();
    NADIR_RETURN_IF_ERROR(CheckWarmStart(earlier, problem));

    PathRecorder recorder(monitor, model);
    const Goal goal{.lambda = 1, .tolerance = Tolerance(spec)};
    const auto algorithm = [&] {
      Start start = recorder.StartAt(
          ToPoint(StartFrom(earlier != nullptr ? &earlier->MainFit() : nullptr, problem)));
      if (earlier != nullptr) start.state = earlier->state;
      return MakeOnEntries(summary.algorithm, problem.loss(), goal.tolerance, start);
    }();
    algorithm->Begin({&goal, 1});
    recorder.Reach(
        *algorithm,
        [&](const Point& point) {
          return problem.loss().Certify(problem.EstimateAt(point), SlackFor(goal.tolerance));
        },
        [&](const Point& point) { return problem.FitOf(problem.EstimateAt(point)); });
    model.state = algorithm->state();
    return model;
  }

  absl::Status Check(const Model& model) const override {
    const Fit& fit = model.path.front();
    NADIR_RETURN_IF_ERROR(Require(model.path.size() == 1, "it has more than one fit"));
    for (const char* name : {"u", "s", "v", "sparse", "dual"}) {
      const Tensor* array = fit.annex.Find(name);
      NADIR_RETURN_IF_ERROR(
          Require(array != nullptr && array->IsFinite(), "an array is missing or not finite"));
    }
    const auto has_shape = [&](const char* name, std::initializer_list<int64_t> shape) {
      return fit.annex.Find(name)->HasShape(shape);
    };
    const Tensor& sparse = *fit.annex.Find("sparse");
    NADIR_RETURN_IF_ERROR(
        Require(sparse.HasShape({-1, -1}) && sparse.size() > 0, "the sparse part is no matrix"));
    const int64_t rows = sparse.shape[0];
    const int64_t columns = sparse.shape[1];
    const int64_t rank = fit.annex.Find("s")->size();
    const int64_t names = std::ssize(model.annex.Texts("columns"));
    NADIR_RETURN_IF_ERROR(
        Require(fit.quantities.contains("known"), "it does not count its entries"));
    return Require(rank <= std::min(rows, columns) && has_shape("s", {rank}) &&
                       has_shape("u", {rows, rank}) && has_shape("v", {columns, rank}) &&
                       has_shape("dual", {rows, columns}) && (names == 0 || names == columns),
                   "the shapes of its arrays disagree");
  }

  absl::StatusOr<Verification> Verify(const Model& model, const Dataset& dataset) const override {
    NADIR_ASSIGN_OR_RETURN(ObservedMatrix matrix, ObserveMatrix(model.spec, dataset));
    const LowRankAndSparse problem(model.spec, std::move(matrix));
    const Fit& fit = model.MainFit();
    if (!problem.Suits(fit)) {
      return Invalid(
          "this input has another shape than the model; verify needs the data that the model was "
          "fitted on");
    }
    const LowRankEstimate estimate = problem.EstimateOf(fit);
    // Each residual is rounded as the sum of products in L is.
    const double rounding = 64 * kEpsilon * problem.loss().TargetNorm();
    Recheck recheck{problem.loss().Certify(estimate, SlackFor(Tolerance(model.spec) / 100))};
    recheck.objective_allowance =
        problem.lambda() * rounding * std::sqrt(static_cast<double>(estimate.dual.size()));
    Verification verification = JudgeClaims(model, {&recheck, 1});
    if (verification.holds && LargestDifference(*problem.FitOf(estimate).annex.Find("sparse"),
                                                *fit.annex.Find("sparse")) > rounding) {
      verification.holds = false;
      verification.discrepancy =
          "the sparse part is not what the low-rank part leaves of this data";
    }
    return verification;
  }

  std::vector<ExportedArray> Export(const Model& model) const override {
    const Fit& fit = model.MainFit();
    const auto stored = [&](const char* name) { return ExportTensor(name, *fit.annex.Find(name)); };
    const Tensor& sparse = *fit.annex.Find("sparse");
    const auto fill_low_rank =
        [left = TransposedBlock(*fit.annex.Find("u")),
         right = Block(TransposedBlock(*fit.annex.Find("v")).transpose() *
                       TransposedBlock(*fit.annex.Find("s")).row(0).asDiagonal())](
            int64_t row, std::span<double> values) {
          Eigen::Map<Vector>(values.data(), right.rows()).noalias() = right * left.col(row);
        };
    const auto fill_outliers = [&fit, &sparse, &dual = *fit.annex.Find("dual")](
                                   int64_t row, std::span<double> values) {
      int64_t k = row * std::ssize(values);
      for (double& value : values) {
        value = IsOutlier(sparse[k], dual[k], fit.lambda) ? 1 : 0;
        ++k;
      }
    };
    std::vector<ExportedArray> arrays = {
        {.name = "low_rank", .shape = sparse.shape, .fill_row = fill_low_rank},
        stored("sparse"),
        {.name = "outliers", .shape = sparse.shape, .fill_row = fill_outliers}};
    const std::span<const std::string> names = model.annex.Texts("columns");
    for (ExportedArray& array : arrays) array.columns.assign(names.begin(), names.end());
    arrays.insert(arrays.end(), {stored("u"), stored("s"), stored("v")});
    return arrays;
  }

  double SolveBytes(const Spec& spec, const Dataset& dataset, int /*threads*/) const override {
    const auto rows = static_cast<double>(dataset.rows);
    const auto columns = static_cast<double>(dataset.IsTable() ? std::ssize(dataset.columns)
                                                               : dataset.MatrixColumns());
    // The model and a checkpoint each hold the sparse part and the dual point.
    return DenseBytes(rows, columns, 0, spec.solver.algorithm.value_or("auto")) +
           32 * rows * columns;
  }
};

}  // namespace

const FamilySolver& RobustPcaSolver() {
  static const RobustPca kSolver;
  return kSolver;
}

}  // namespace nadir
