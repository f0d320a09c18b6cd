// Checking that the parts of a model agree, so that a damaged one cannot index out of range.
#include <algorithm>
#include <cmath>

#include "core/api/solve.h"
#include "core/types/catalogue.h"
#include "core/types/status.h"
#include "core/types/wording.h"

namespace nadir {
namespace {

absl::Status Require(bool holds, std::string_view fault) {
  if (holds) return absl::OkStatus();
  return Invalid("the model is damaged: {}; fetch it or solve it again", fault);
}

bool AreFinite(std::span<const double> values) {
  return std::all_of(values.begin(), values.end(), [](double v) { return std::isfinite(v); });
}

bool IsPosition(int64_t position, int64_t size) { return position >= 0 && position < size; }

absl::Status CheckColumnEncodings(const Encoding& encoding, bool imputes) {
  const bool table = encoding.kind == InputKind::kTable;
  const bool has_means = imputes && encoding.kind != InputKind::kGenotypes;
  if (!table && !has_means && encoding.columns.empty()) return absl::OkStatus();
  int64_t features = 0;
  for (const ColumnEncoding& column : encoding.columns) {
    const size_t levels = column.levels.size();
    NADIR_RETURN_IF_ERROR(
        Require((table || levels == 0) && (levels > 1 || !column.drops_first_level),
                "a column's levels do not suit it"));
    const bool counted = levels > 0
                             ? column.means.size() == levels
                             : column.means.size() == 1 || (column.means.empty() && !imputes);
    NADIR_RETURN_IF_ERROR(Require(counted && AreFinite(column.means), "a column lacks its means"));
    features += column.FeatureCount();
  }
  return Require(features == encoding.features, "the columns do not add up to the features");
}

absl::Status CheckEncoding(const Model& model, ResponseKind response) {
  const Encoding& encoding = model.encoding;
  const int64_t features = encoding.features;
  NADIR_RETURN_IF_ERROR(
      Require(features >= 1 && features <= kMaxDimension, "the number of features is impossible"));
  NADIR_RETURN_IF_ERROR(Require(encoding.kind >= InputKind::kTable &&
                                    encoding.kind <= InputKind::kGenotypes &&
                                    IsPosition(encoding.first_index, 2),
                                "the kind of input is unknown"));
  NADIR_RETURN_IF_ERROR(CheckColumnEncodings(encoding, model.spec.data.missing == "impute"));
  NADIR_RETURN_IF_ERROR(Require(
      encoding.kind != InputKind::kGenotypes ||
          (std::ssize(encoding.markers) == features && std::ssize(encoding.alleles) == features &&
           std::ssize(encoding.marker_means) == features && AreFinite(encoding.marker_means)),
      "a marker lacks its id, alleles or mean"));
  const size_t labels = encoding.labels.size();
  return Require(response == ResponseKind::kManyClasses
                     ? labels >= 2
                     : labels == (response == ResponseKind::kTwoClasses ? 2 : 0),
                 "the labels do not suit the problem");
}

absl::Status CheckFit(const Fit& fit, int64_t outputs, int64_t features) {
  const std::vector<int64_t>& indices = fit.indices;
  NADIR_RETURN_IF_ERROR(
      Require(std::ssize(fit.intercept) == outputs, "an output lacks its intercept"));
  NADIR_RETURN_IF_ERROR(Require(
      indices.size() == fit.values.size() && std::is_sorted(indices.begin(), indices.end()) &&
          std::adjacent_find(indices.begin(), indices.end()) == indices.end() &&
          (indices.empty() || (indices.front() >= 0 && indices.back() < outputs * features)),
      "the coefficients do not match the features"));
  return Require(fit.lambda >= 0 && AreFinite(fit.intercept) && AreFinite(fit.values),
                 "a lambda or a coefficient is not a number");
}

absl::Status CheckPath(const Model& model, int64_t outputs) {
  const std::vector<Fit>& path = model.path;
  const int64_t length = std::ssize(path);
  NADIR_RETURN_IF_ERROR(Require(length > 0, "it holds no fit"));
  for (const Fit& fit : path)
    NADIR_RETURN_IF_ERROR(CheckFit(fit, outputs, model.encoding.features));
  const auto falls = [](const Fit& a, const Fit& b) { return a.lambda > b.lambda; };
  NADIR_RETURN_IF_ERROR(
      Require(std::is_sorted(path.begin(), path.end(), falls), "the lambdas are out of order"));
  NADIR_RETURN_IF_ERROR(
      Require(IsPosition(model.chosen.value_or(0), length), "the chosen fit is not on the path"));
  const auto& curve = model.cross_validation;
  return Require(
      !curve || (std::ssize(curve->mean) == length && std::ssize(curve->standard_error) == length &&
                 IsPosition(curve->best, length) && IsPosition(curve->one_standard_error, length)),
      "the cross-validation curve does not match the path");
}

}  // namespace

absl::Status CheckModel(const Model& model) {
  const ProblemInfo* problem = FindProblem(model.spec.problem);
  if (problem == nullptr) {
    return Invalid("the model is for the problem {}, which this release does not know",
                   Quoted(model.spec.problem));
  }
  const Summary& summary = model.summary;
  NADIR_RETURN_IF_ERROR(Require(summary.status >= SolveStatus::kFailed &&
                                    summary.status <= SolveStatus::kUnbounded &&
                                    summary.certificate >= CertificateKind::kDualityGap &&
                                    summary.certificate <= CertificateKind::kStationarity,
                                "its status is unknown"));
  NADIR_RETURN_IF_ERROR(CheckEncoding(model, problem->response));
  const bool many = problem->response == ResponseKind::kManyClasses;
  return CheckPath(model, many ? std::ssize(model.encoding.labels) : 1);
}

}  // namespace nadir
