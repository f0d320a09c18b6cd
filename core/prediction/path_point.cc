#include "core/prediction/path_point.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/types/status.h"

namespace nadir {
namespace {

// A lambda copied from a report is rounded. These are relative distances: within the first it is
// a point of the path, and within the second it is an end that would otherwise be overshot.
constexpr double kSameLambda = 1e-9;
constexpr double kRoundedLambda = 1e-3;

bool IsNear(const Fit& fit, double lambda, double distance) {
  return std::abs(fit.lambda - lambda) <= distance * fit.lambda;
}

Fit Interpolate(const Fit& above, const Fit& below, double lambda) {
  const double share = (lambda - below.lambda) / (above.lambda - below.lambda);
  Fit fit{.lambda = lambda};
  for (size_t k = 0; k < above.intercept.size(); ++k) {
    fit.intercept.push_back(std::lerp(below.intercept[k], above.intercept[k], share));
  }
  std::map<int64_t, double> coefficients;
  const auto add = [&](const Fit& end, double factor) {
    for (size_t k = 0; k < end.indices.size(); ++k) {
      coefficients[end.indices[k]] += factor * end.values[k];
    }
  };
  add(above, share);
  add(below, 1 - share);
  for (const auto& [index, value] : coefficients) {
    fit.indices.push_back(index);
    fit.values.push_back(value);
  }
  return fit;
}

std::string DescribePath(const std::vector<Fit>& path) {
  if (path.size() == 1) return fmt::format("the one lambda {:g}", path.front().lambda);
  return fmt::format("{} lambdas, from {:g} down to {:g}", path.size(), path.front().lambda,
                     path.back().lambda);
}

}  // namespace

absl::StatusOr<Fit> FitAt(const Model& model, std::optional<double> lambda,
                          std::vector<std::string>& notes) {
  const std::vector<Fit>& path = model.path;
  if (!lambda) {
    if (model.chosen || path.size() == 1) return model.MainFit();
    return Invalid(
        "the model holds {}, and none is chosen; pick one with --lambda V, or solve again with "
        "--cv K",
        DescribePath(path));
  }
  for (const Fit& fit : path) {
    if (IsNear(fit, *lambda, kSameLambda)) return fit;
  }
  const auto below =
      std::find_if(path.begin(), path.end(), [&](const Fit& fit) { return fit.lambda < *lambda; });
  if (below != path.begin() && below != path.end()) {
    const Fit& above = *std::prev(below);
    notes.push_back(fmt::format("lambda {} is interpolated between the path's {} and {}", *lambda,
                                above.lambda, below->lambda));
    return Interpolate(above, *below, *lambda);
  }
  const Fit& end = below == path.begin() ? path.front() : path.back();
  if (!IsNear(end, *lambda, kRoundedLambda)) {
    return Invalid("--lambda {} is outside the model, which holds {}; solve again with that lambda",
                   *lambda, DescribePath(path));
  }
  notes.push_back(fmt::format("lambda {} is taken as the path's end, {}", *lambda, end.lambda));
  return end;
}

}  // namespace nadir
