#include "tests/core/solver/reference.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/types/catalogue.h"

namespace nadir::samples {
namespace {

double RowLoss(const Spec& spec, const Numbers& z, double y) {
  const double r = y - z[0];
  const std::string& name = spec.problem;
  if (name == "logistic") return std::log1p(std::exp(y == 1 ? -z[0] : z[0]));
  if (name == "poisson") return std::exp(z[0]) - y * z[0] + (y > 0 ? y * std::log(y) : 0) - y;
  if (name == "lad") return std::abs(r);
  if (name == "quantile") return r * (spec.linear.tau.value_or(0.5) - (r < 0 ? 1 : 0));
  if (name == "multinomial") {
    double sum = 0;
    for (const double score : z) sum += std::exp(score);
    return std::log(sum) - z[static_cast<size_t>(y)];
  }
  const double delta = spec.linear.delta.value_or(INFINITY);
  return std::abs(r) <= delta ? r * r / 2 : delta * std::abs(r) - delta * delta / 2;
}

double PenaltyOn(const Spec& spec, double lambda, double t) {
  const std::string_view name = PenaltyName(spec);
  t = std::abs(t);
  if (name == "scad") {
    const double a = spec.linear.gamma.value_or(3.7);
    if (t <= lambda) return lambda * t;
    if (t > a * lambda) return lambda * lambda * (a + 1) / 2;
    return (2 * a * lambda * t - t * t - lambda * lambda) / (2 * (a - 1));
  }
  if (name == "mcp") {
    const double a = spec.linear.gamma.value_or(3);
    return t <= a * lambda ? lambda * t - t * t / (2 * a) : a * lambda * lambda / 2;
  }
  const double share = name == "l1" ? 1 : (name == "l2" ? 0 : spec.linear.l1_ratio.value_or(0.5));
  return lambda * (share * t + (1 - share) * t * t / 2);
}

// A fit's scores and penalty, and the objective after changing one number.
class Evaluation {
 public:
  Evaluation(const Spec& spec, const Sample& sample, const Fit& fit)
      : spec_(spec),
        sample_(sample),
        lambda_(fit.lambda),
        total_weight_(std::reduce(sample.weights.begin(), sample.weights.end())),
        coefficients_(sample.columns() * fit.intercept.size()),
        scores_(sample.rows(), fit.intercept) {
    for (int64_t j = 0; j < sample.columns(); ++j) scales_.push_back(Scale(j));
    for (size_t s = 0; s < fit.indices.size(); ++s) {
      const int64_t k = fit.indices[s] / sample.columns();
      const int64_t j = fit.indices[s] % sample.columns();
      coefficients_[fit.indices[s]] = fit.values[s];
      penalty_ += PenaltyOn(spec, lambda_, scales_[j] * fit.values[s]);
      for (int64_t i = 0; i < sample.rows(); ++i) scores_[i][k] += sample.x[i][j] * fit.values[s];
    }
  }

  // Column -1 is the intercept.
  double After(int64_t k, int64_t j, double step) const {
    double value = penalty_;
    if (j >= 0) {
      const double old = coefficients_[k * sample_.columns() + j];
      const LinearOptions& options = spec_.linear;
      if (old + step < options.lower.value_or(-INFINITY) ||
          old + step > options.upper.value_or(INFINITY))
        return INFINITY;
      value += PenaltyOn(spec_, lambda_, scales_[j] * (old + step)) -
               PenaltyOn(spec_, lambda_, scales_[j] * old);
    }
    Numbers z;
    for (int64_t i = 0; i < sample_.rows(); ++i) {
      z = scores_[i];
      z[k] += step * (j < 0 ? 1 : sample_.x[i][j]);
      value += sample_.weights[i] * RowLoss(spec_, z, sample_.y[i]) / total_weight_;
    }
    return value;
  }

 private:
  // 0 for a column without a penalty.
  double Scale(int64_t j) const {
    const auto& exempt = spec_.linear.unpenalized;
    if (std::count(exempt.begin(), exempt.end(), std::string("V").append(std::to_string(j + 1))) >
        0)
      return 0;
    if (spec_.linear.no_standardize) return 1;
    double mean = 0;
    double variance = 0;
    for (int64_t i = 0; i < sample_.rows(); ++i)
      mean += sample_.weights[i] * sample_.x[i][j] / total_weight_;
    for (int64_t i = 0; i < sample_.rows(); ++i) {
      variance += sample_.weights[i] * std::pow(sample_.x[i][j] - mean, 2) / total_weight_;
    }
    return std::sqrt(variance);
  }

  const Spec& spec_;
  const Sample& sample_;
  double lambda_;
  double total_weight_;
  Numbers scales_;
  Numbers coefficients_;
  std::vector<Numbers> scores_;
  double penalty_ = 0;
};

}  // namespace

double Objective(const Spec& spec, const Sample& sample, const Fit& fit) {
  return Evaluation(spec, sample, fit).After(0, -1, 0);
}

double BestSingleMove(const Spec& spec, const Sample& sample, const Fit& fit) {
  const Evaluation evaluation(spec, sample, fit);
  const double base = evaluation.After(0, -1, 0);
  double best = base;
  for (int64_t k = 0; k < std::ssize(fit.intercept); ++k) {
    for (int64_t j = spec.linear.no_intercept ? 0 : -1; j < sample.columns(); ++j) {
      for (const double step : {1e-3, -1e-3, 1e-5, -1e-5})
        best = std::min(best, evaluation.After(k, j, step));
    }
  }
  return (base - best) / base;
}

}  // namespace nadir::samples
