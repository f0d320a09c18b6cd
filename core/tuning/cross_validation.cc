#include "core/tuning/cross_validation.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

#include "core/tuning/measures.h"
#include "core/types/catalogue.h"

namespace nadir {
namespace {

std::string TuningMeasure(const Spec& spec) {
  return spec.tuning.cv_measure.value_or(std::string(FindProblem(spec.problem)->cv_measure));
}

// Sets `best` and `one_standard_error`. Of equals, the more regularised candidate wins.
void Choose(CrossValidation& curve) {
  const double sign = HigherIsBetter(curve.measure) ? -1 : 1;
  std::vector<double> costs;
  costs.reserve(curve.mean.size());
  for (const double mean : curve.mean) {
    costs.push_back(std::isnan(mean) ? std::numeric_limits<double>::infinity() : sign * mean);
  }
  const auto best = std::min_element(costs.begin(), costs.end());
  curve.best = best - costs.begin();
  const auto close = [&](double cost) { return cost <= *best + curve.standard_error[curve.best]; };
  curve.one_standard_error = std::find_if(costs.begin(), best, close) - costs.begin();
}

}  // namespace

std::string_view TunedName(const Spec& spec) {
  return FindProblem(spec.problem)->Takes("c") ? "C" : "lambda";
}

std::vector<double> LambdaPath(const Spec& spec, double largest, int64_t count, double ratio) {
  std::set<double, std::greater<>> lambdas(spec.linear.lambda.begin(), spec.linear.lambda.end());
  count = lambdas.empty() ? CountLambdas(spec, count) : 0;
  ratio = spec.linear.lambda_min_ratio.value_or(ratio);
  const auto last = static_cast<double>(std::max<int64_t>(count - 1, 1));
  for (int64_t k = 0; k < count; ++k)
    lambdas.insert(largest * std::pow(ratio, static_cast<double>(k) / last));
  return {lambdas.begin(), lambdas.end()};
}

int64_t CountLambdas(const Spec& spec, int64_t count) {
  const std::vector<double>& given = spec.linear.lambda;
  return given.empty() ? spec.linear.path.value_or(count) : std::ssize(given);
}

std::vector<double> RisingCosts(const Spec& spec) {
  const std::set<double> costs(spec.svm.c.begin(), spec.svm.c.end());
  return costs.empty() ? std::vector{1.0} : std::vector(costs.begin(), costs.end());
}

HeldOut::HeldOut(const Spec& spec, const Observations& observations, const Folds& folds,
                 int64_t fold)
    : spec_(spec), observations_(observations) {
  for (int64_t row = 0; row < std::ssize(folds.of_row); ++row) {
    if (folds.of_row[row] != fold) continue;
    rows_.push_back(row);
    response_.push_back(observations.response[row]);
    weights_.push_back(observations.weights[row]);
    total_weight_ += observations.weights[row];
  }
}

std::vector<double> HeldOut::TrainingWeights() const {
  std::vector<double> weights = observations_.weights;
  for (const int64_t row : rows_) weights[row] = 0;
  return weights;
}

double HeldOut::Measure(std::span<const double> scores) const {
  return MeasureScores(spec_, TuningMeasure(spec_), scores, response_, weights_);
}

CrossValidation Summarize(const Spec& spec, std::span<const FoldResult> folds) {
  CrossValidation curve{.folds = std::ssize(folds), .measure = TuningMeasure(spec)};
  size_t candidates = folds.empty() ? 0 : folds.front().measures.size();
  double total = 0;
  for (const FoldResult& fold : folds) {
    candidates = std::min(candidates, fold.measures.size());
    total += fold.weight;
  }
  const double freedom = static_cast<double>(std::max<int64_t>(curve.folds - 1, 1));
  for (size_t k = 0; k < candidates; ++k) {
    double mean = 0;
    for (const FoldResult& fold : folds) mean += fold.weight / total * fold.measures[k];
    double variance = 0;
    for (const FoldResult& fold : folds) {
      variance += fold.weight / total * std::pow(fold.measures[k] - mean, 2);
    }
    curve.mean.push_back(mean);
    curve.standard_error.push_back(std::sqrt(variance / freedom));
  }
  Choose(curve);
  return curve;
}

int64_t ChosenCandidate(const Spec& spec, const CrossValidation& curve) {
  return spec.tuning.cv_rule == "1se" ? curve.one_standard_error : curve.best;
}

}  // namespace nadir
