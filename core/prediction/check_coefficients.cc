#include "core/prediction/check_coefficients.h"

#include <algorithm>
#include <cmath>

#include "core/api/family.h"
#include "core/types/catalogue.h"
#include "core/types/status.h"

namespace nadir {
namespace {

bool AreFinite(std::span<const double> values) {
  return std::all_of(values.begin(), values.end(), [](double v) { return std::isfinite(v); });
}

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

absl::Status CheckFit(const Fit& fit, int64_t outputs, int64_t features) {
  const std::vector<int64_t>& indices = fit.indices;
  NADIR_RETURN_IF_ERROR(
      Require(std::ssize(fit.intercept) == outputs, "an output lacks its intercept"));
  NADIR_RETURN_IF_ERROR(Require(
      indices.size() == fit.values.size() && std::is_sorted(indices.begin(), indices.end()) &&
          std::adjacent_find(indices.begin(), indices.end()) == indices.end() &&
          (indices.empty() || (indices.front() >= 0 && indices.back() < outputs * features)),
      "the coefficients do not match the features"));
  return Require(AreFinite(fit.intercept) && AreFinite(fit.values),
                 "a coefficient is not a number");
}

}  // namespace

absl::Status CheckEncoding(const Model& model) {
  const Encoding& encoding = model.encoding;
  const int64_t features = encoding.features;
  NADIR_RETURN_IF_ERROR(
      Require(features >= 1 && features <= kMaxDimension, "the number of features is impossible"));
  NADIR_RETURN_IF_ERROR(Require(encoding.kind >= InputKind::kTable &&
                                    encoding.kind <= InputKind::kGenotypes &&
                                    (encoding.first_index == 0 || encoding.first_index == 1),
                                "the kind of input is unknown"));
  NADIR_RETURN_IF_ERROR(CheckColumnEncodings(encoding, model.spec.data.missing == "impute"));
  NADIR_RETURN_IF_ERROR(Require(
      encoding.kind != InputKind::kGenotypes ||
          (std::ssize(encoding.markers) == features && std::ssize(encoding.alleles) == features &&
           std::ssize(encoding.marker_means) == features && AreFinite(encoding.marker_means)),
      "a marker lacks its id, alleles or mean"));
  const size_t labels = encoding.labels.size();
  const ResponseKind response = ResponseOf(model.spec);
  return Require(
      response == ResponseKind::kManyClasses || response == ResponseKind::kTwoOrMoreClasses
          ? labels >= 2
          : labels == (response == ResponseKind::kTwoClasses ? 2 : 0),
      "the labels do not suit the problem");
}

absl::Status CheckCoefficients(const Model& model, int64_t outputs) {
  for (const Fit& fit : model.path)
    NADIR_RETURN_IF_ERROR(CheckFit(fit, outputs, model.encoding.features));
  return absl::OkStatus();
}

absl::Status CheckWithoutResponse(const Model& model) {
  const Encoding& encoding = model.encoding;
  if (encoding.features != 0 || !encoding.columns.empty() || !encoding.labels.empty())
    NADIR_RETURN_IF_ERROR(CheckEncoding(model));
  return CheckCoefficients(model, 0);
}

absl::Status CheckSameColumns(const Encoding& found, const Model& model) {
  const Encoding& known = model.encoding;
  if (found.labels == known.labels && found.features == known.features &&
      (found.kind != InputKind::kTable || found.FeatureNames() == known.FeatureNames())) {
    return absl::OkStatus();
  }
  return Invalid(
      "this input has other columns, levels or labels than the model; verify needs the data that "
      "the model was fitted on");
}

}  // namespace nadir
