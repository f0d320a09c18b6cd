// Checking that the parts of a model agree, so that a damaged one cannot index out of range.
#include <algorithm>

#include "core/api/family.h"
#include "core/prediction/check_coefficients.h"
#include "core/types/catalogue.h"
#include "core/types/status.h"
#include "core/types/wording.h"

namespace nadir {
namespace {

bool IsPosition(int64_t position, int64_t size) { return position >= 0 && position < size; }

bool IsSound(const Annex& annex) {
  return std::all_of(annex.arrays.begin(), annex.arrays.end(),
                     [](const auto& entry) { return entry.second.IsSound(); });
}

absl::Status CheckPath(const Model& model) {
  const std::vector<Fit>& path = model.path;
  const int64_t length = std::ssize(path);
  NADIR_RETURN_IF_ERROR(Require(length > 0, "it holds no fit"));
  for (const Fit& fit : path) {
    NADIR_RETURN_IF_ERROR(Require(fit.lambda >= 0, "a lambda is not a number"));
    NADIR_RETURN_IF_ERROR(Require(IsSound(fit.annex), "an array does not have its shape"));
  }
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
  NADIR_RETURN_IF_ERROR(Require(IsSound(model.annex), "an array does not have its shape"));
  NADIR_RETURN_IF_ERROR(CheckPath(model));
  if (problem->response == ResponseKind::kNone) NADIR_RETURN_IF_ERROR(CheckWithoutResponse(model));
  return SolverFor(model.spec).Check(model);
}

}  // namespace nadir
