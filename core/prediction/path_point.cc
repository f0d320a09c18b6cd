#include "core/prediction/path_point.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "core/tuning/cross_validation.h"
#include "core/types/status.h"
#include "core/types/wording.h"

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

bool HasQuantity(const Fit& fit, std::string_view name, std::optional<double> wanted) {
  constexpr double kSixDigits = 6e-6;
  const auto found = fit.quantities.find(name);
  return !wanted || (found != fit.quantities.end() &&
                     std::abs(found->second - *wanted) <= kSixDigits * found->second);
}

// "--C one of 1, 10 and --gamma one of 0.1, 0.2"
std::string DescribeSettings(const std::vector<Fit>& path) {
  std::string text;
  for (const char* name : {"C", "gamma"}) {
    std::set<double> values;
    for (const Fit& fit : path) {
      if (fit.quantities.contains(name)) values.insert(fit.quantities.at(name));
    }
    if (values.empty()) continue;
    std::vector<std::string> words;
    words.reserve(values.size());
    for (const double value : values) words.push_back(fmt::format("{:g}", value));
    text += fmt::format("{}--{} {}{}", text.empty() ? "" : " and ", name,
                        values.size() > 1 ? "one of " : "", Listed(words));
  }
  return text.empty() ? "neither --C nor --gamma" : text;
}

}  // namespace

absl::StatusOr<int64_t> PositionOf(const Model& model, std::optional<double> c,
                                   std::optional<double> gamma) {
  const auto matches = [&](const Fit& fit) {
    return HasQuantity(fit, "C", c) && HasQuantity(fit, "gamma", gamma);
  };
  const auto count = std::ranges::count_if(model.path, matches);
  if (count == 1) return std::ranges::find_if(model.path, matches) - model.path.begin();
  if (count == 0)
    return Invalid("the model holds no such fit; give {}", DescribeSettings(model.path));
  return Invalid("the model holds {} fits{}; give {}, or solve again with --cv K", count,
                 c || gamma ? " like that" : ", and none is chosen", DescribeSettings(model.path));
}

absl::StatusOr<Fit> FitAt(const Model& model, std::optional<double> lambda,
                          std::vector<std::string>& notes, std::optional<double> gamma) {
  const std::vector<Fit>& path = model.path;
  if (!lambda && !gamma && (model.chosen || path.size() == 1)) return model.MainFit();
  if (TunedName(model.spec) == "C") {
    const auto c = lambda ? std::optional(1 / *lambda) : std::nullopt;
    NADIR_ASSIGN_OR_RETURN(const int64_t position, PositionOf(model, c, gamma));
    return path[position];
  }
  if (!lambda) {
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
