#include "core/completion/family.h"

#include <absl/algorithm/container.h>

#include "core/api/claims.h"
#include "core/completion/factors.h"
#include "core/completion/held_out.h"
#include "core/completion/instance.h"
#include "core/completion/residual_norm.h"
#include "core/completion/roles.h"
#include "core/completion/uses.h"
#include "core/encoding/cells.h"
#include "core/encoding/columns.h"
#include "core/encoding/data_shape.h"
#include "core/nuclear/formulations.h"
#include "core/prediction/check_coefficients.h"
#include "core/prediction/linear_predictions.h"
#include "core/types/catalogue.h"
#include "core/types/status.h"
#include "core/types/wording.h"

namespace nadir {
namespace {

constexpr const char* kCurve[] = {"held_out_lambda", "held_out_rmse", "held_out_rank"};

bool IsArray(const Tensor* tensor, std::initializer_list<int64_t> shape) {
  return tensor != nullptr && tensor->HasShape(shape) && tensor->IsFinite() &&
         std::ssize(tensor->As<double>()) == tensor->size();
}

absl::Status CheckFactors(const Fit& fit, Index rows, Index columns) {
  const Tensor* s = fit.annex.Find("s");
  return Require(IsArray(s, {-1}) && s->size() <= std::min(rows, columns) &&
                     absl::c_all_of(s->As<double>(), [](double value) { return value > 0; }) &&
                     IsArray(fit.annex.Find("u"), {rows, s->size()}) &&
                     IsArray(fit.annex.Find("v"), {columns, s->size()}) &&
                     AsVector(fit.dual).allFinite() && std::isfinite(fit.lambda),
                 "the factors do not match the matrix");
}

absl::Status CheckCurve(const Annex& annex) {
  const Tensor* first = annex.Find(kCurve[0]);
  const auto matches = [&](const char* name) { return IsArray(annex.Find(name), {first->size()}); };
  return Require(first == nullptr || (first->size() > 0 && absl::c_all_of(kCurve, matches)),
                 "the held-out curve is incomplete");
}

// Factors cannot be interpolated, so `lambda` must be one of the path's, to a report's digits.
absl::StatusOr<const Fit*> FitToUse(const Model& model, std::optional<double> lambda) {
  if (!lambda && (model.chosen || model.path.size() == 1)) return &model.MainFit();
  const Fit* nearest = nullptr;
  std::vector<std::string> held;
  for (const Fit& fit : model.path) {
    held.push_back(fmt::format("{:g}", fit.lambda));
    if (!lambda || std::abs(fit.lambda - *lambda) > 1e-5 * fit.lambda) continue;
    if (nearest == nullptr || fit.lambda == *lambda) nearest = &fit;
  }
  if (nearest != nullptr) return nearest;
  return Invalid(
      "the model holds a fit for lambda {}; pick one of those with --lambda V, or solve again",
      Listed(held));
}

// X's entries are the coefficients of a linear model.
absl::StatusOr<Predictions> PredictMeasurements(const Model& model, const Fit& fit,
                                                const Dataset& dataset, bool score) {
  const Point point = Point::Of(RowByRow(LoadFactors(fit.annex)));
  Model linear{.spec = model.spec};
  linear.encoding = model.encoding;
  Fit& coefficients = linear.path.emplace_back();
  coefficients.intercept = {0};
  coefficients.indices = point.variables;
  coefficients.values.assign(point.values.begin(), point.values.end());
  return LinearPredictions(linear, dataset, {.score = score});
}

void ScaleRows(const Tensor& scales, ExportedArray& array) {
  array.fill_row = [scales, fill = std::move(array.fill_row)](int64_t row,
                                                              std::span<double> values) {
    fill(row, values);
    for (double& value : values) value *= scales[row];
  };
}

struct Extent {
  double rows = 0;
  double columns = 0;
  double entries = 0;
};

Extent ExtentOf(const Spec& asked, const Dataset& dataset) {
  const auto rows = static_cast<double>(dataset.rows);
  const absl::StatusOr<Spec> spec = WithRoles(asked, dataset);
  if (!spec.ok()) return {};
  if (IsRatings(*spec)) {
    const auto count = [&](const std::string& name) {
      Dataset scratch;
      return static_cast<double>(
          AsText(*FindColumn(dataset, name, scratch), scratch).levels.size());
    };
    return {count(*spec->data.rows), count(*spec->data.columns), rows};
  }
  const auto columns = static_cast<double>(dataset.IsTable() ? std::ssize(dataset.columns)
                                                             : dataset.MatrixColumns());
  const auto* sparse = std::get_if<SparseMatrix>(&dataset.matrix);
  return {rows, columns, sparse ? static_cast<double>(sparse->indices.size()) : rows * columns};
}

class LowRankFamily : public FamilySolver {
 public:
  absl::Status Validate(const Spec& spec, const Dataset& dataset,
                        const Model* warm_start) const override {
    NADIR_ASSIGN_OR_RETURN(const LowRankInstance instance, LowRankInstance::Read(spec, dataset));
    return warm_start != nullptr ? instance.CheckSameMatrix(*warm_start, "the warm start")
                                 : absl::OkStatus();
  }

  absl::StatusOr<Model> Solve(const Spec& spec, const Dataset& dataset,
                              const Monitor& monitor) const override {
    return SolveLowRank(spec, dataset, monitor);
  }

  absl::Status Check(const Model& model) const override {
    const Annex& annex = model.annex;
    const Tensor* row_offsets = annex.Find("row_offset");
    const Tensor* column_offsets = annex.Find("column_offset");
    NADIR_RETURN_IF_ERROR(
        Require(IsArray(annex.Find("mean"), {1}) && IsArray(row_offsets, {-1}) &&
                    IsArray(column_offsets, {-1}) && row_offsets->size() > 0 &&
                    column_offsets->size() > 0 && IsArray(annex.Find("offset_shrinkage"), {2}) &&
                    AsVector(annex.Find("offset_shrinkage")->As<double>()).minCoeff() >= 0,
                "the offsets are missing"));
    const Index rows = row_offsets->size();
    const Index columns = column_offsets->size();
    const Tensor* scales = annex.Find("column_scale");
    NADIR_RETURN_IF_ERROR(
        Require(scales == nullptr ||
                    (IsArray(scales, {columns}) && AsVector(scales->As<double>()).minCoeff() > 0),
                "the scales do not match the columns"));
    for (const Fit& fit : model.path) NADIR_RETURN_IF_ERROR(CheckFactors(fit, rows, columns));
    NADIR_RETURN_IF_ERROR(CheckCurve(annex));
    if (IsCompletion(model.spec)) return CheckPattern(model, rows, columns);
    NADIR_RETURN_IF_ERROR(CheckEncoding(model));
    NADIR_RETURN_IF_ERROR(CheckCoefficients(model, 0));
    return Require(model.encoding.features == rows * columns, "the shape does not match the input");
  }

  absl::StatusOr<Verification> Verify(const Model& model, const Dataset& dataset) const override {
    NADIR_ASSIGN_OR_RETURN(LowRankInstance instance, LowRankInstance::Read(model.spec, dataset));
    NADIR_RETURN_IF_ERROR(instance.CheckSameMatrix(model, "the model"));
    if (IsCompletion(model.spec)) Offsets::Load(model.annex).SubtractFrom(instance.given.entries);
    // A tighter bound on the norm than the solve's, unless it is the very same.
    const bool is_penalized = IsCompletion(model.spec) && !IsBounded(model.spec);
    const Posed problem = instance.Pose(Tolerance(model.spec) / (is_penalized ? 1 : 100));
    std::vector<Recheck> rechecks;
    bool is_capped = false;
    for (const Fit& fit : model.path) {
      const LowRankSolution solution = SolutionIn(fit);
      // An objective that is all rounding differs with the order of the sums.
      rechecks.push_back(
          {.found = problem->Certify(solution, fit.lambda),
           .objective_allowance = 1e-20 * instance.given.entries.values.squaredNorm()});
      is_capped = is_capped || problem->IsCapped(solution, fit.lambda);
    }
    Verification verification = JudgeClaims(model, rechecks);
    const CertificateKind shown = is_capped ? CertificateKind::kStationarity : problem->kind();
    if (verification.holds && model.summary.certificate < shown) {
      verification.holds = false;
      verification.discrepancy = fmt::format("the certificate is {}, and the model says {}",
                                             Name(shown), Name(model.summary.certificate));
    }
    return verification;
  }

  absl::StatusOr<Predictions> Predict(const Model& model, const Dataset& dataset,
                                      const PredictOptions& options) const override {
    NADIR_ASSIGN_OR_RETURN(const Fit* fit, FitToUse(model, options.lambda));
    if (!IsCompletion(model.spec)) return PredictMeasurements(model, *fit, dataset, options.score);
    if (options.score && (options.top || options.transform))
      return Invalid("--score: needs pairs to predict; leave out --top");
    const CompletedMatrix matrix(model, *fit);
    if (options.top) return BestUnseen(matrix, dataset, *options.top);
    if (ListsPairs(model, dataset))
      return options.transform ? FillPairs(matrix, dataset)
                               : PredictPairs(matrix, dataset, options.score);
    if (options.transform) return FillCells(matrix, dataset);
    if (options.score) return ScoreCells(matrix, dataset);
    return Invalid(
        "predict takes pairs, under the header {},{}; `nadir transform` fills in a table",
        OutputName(model, RatingRole::kRows), OutputName(model, RatingRole::kColumns));
  }

  std::vector<ExportedArray> Export(const Model& model) const override {
    std::vector<ExportedArray> arrays;
    const Tensor* scales = model.annex.Find("column_scale");
    const auto add = [&](const Annex& annex, const std::string& name, const std::string& suffix) {
      const Tensor* tensor = annex.Find(name);
      if (tensor == nullptr) return;
      arrays.push_back(ExportTensor(name + suffix, *tensor));
      if (name == "v" && scales != nullptr) ScaleRows(*scales, arrays.back());
    };
    for (const char* name : {"u", "s", "v"}) add(model.MainFit().annex, name, "");
    for (const char* name : {"mean", "row_offset", "column_offset", "column_scale"})
      add(model.annex, name, "");
    absl::c_move(ExportPath(model), std::back_inserter(arrays));
    for (const char* name : kCurve) add(model.annex, name, "");
    for (size_t k = 0; model.path.size() > 1 && k < model.path.size(); ++k) {
      for (const char* name : {"u", "s", "v"})
        add(model.path[k].annex, name, fmt::format("_{}", k));
    }
    return arrays;
  }

  double CountFits(const Spec& spec) const override {
    return ChoosesLambda(spec) ? static_cast<double>(CountCandidates(spec) + 1)
                               : FamilySolver::CountFits(spec);
  }

  double SolveBytes(const Spec& spec, const Dataset& dataset, int /*threads*/) const override {
    const std::string algorithm = spec.solver.algorithm.value_or("auto");
    if (!IsCompletion(spec)) {
      return ShapeOf(spec.data, dataset).copy_bytes +
             DenseBytes(spec.matrix.shape[0], spec.matrix.shape[1],
                        static_cast<double>(dataset.rows), algorithm);
    }
    const auto [rows, columns, entries] = ExtentOf(spec, dataset);
    const double shorter = std::min(rows, columns);
    const double width =
        std::min(shorter, static_cast<double>(spec.matrix.rank.value_or(100))) + 16;
    const double copies = 6 + (ChoosesLambda(spec) ? 2 : FamilySolver::CountFits(spec));
    const double proof = shorter <= kMostLinesToProve ? 8 * shorter * shorter : 0;
    return 56 * entries + (rows + columns) * (8 * copies * width + 128) + proof +
           (KeepsFactors(spec) ? 0 : DenseBytes(rows, columns, 0, algorithm)) +
           (MayHandOver(spec, rows * columns) ? DenseBytes(rows, columns, 0, "admm") : 0);
  }

  double PredictionBytes(const Model& model, const Dataset& dataset,
                         const PredictOptions& options) const override {
    if (!IsCompletion(model.spec)) {
      return FamilySolver::PredictionBytes(model, dataset, options) +
             24 * static_cast<double>(model.encoding.features);
    }
    const auto rows = static_cast<double>(model.annex.Find("row_offset")->size());
    const auto columns = static_cast<double>(model.annex.Find("column_offset")->size());
    const auto given = static_cast<double>(dataset.rows);
    double outputs = given;
    if (options.top) {
      outputs = (given > 0 ? given : rows) * std::min(columns, static_cast<double>(*options.top));
    } else if (!ListsPairs(model, dataset)) {
      const auto* sparse = std::get_if<SparseMatrix>(&dataset.matrix);
      outputs = sparse && !options.transform ? static_cast<double>(sparse->indices.size())
                                             : given * columns;
    }
    return 64 * std::min(outputs, std::max(kMostOutputs, given)) + 160 * (rows + columns);
  }
};

}  // namespace

const FamilySolver& LowRankSolver() {
  static const LowRankFamily kSolver;
  return kSolver;
}

}  // namespace nadir
