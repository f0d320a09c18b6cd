#include "core/svm/fits.h"

#include <algorithm>

#include "core/api/family.h"
#include "core/types/catalogue.h"
#include "core/types/status.h"

namespace nadir::svm {
namespace {

constexpr int64_t kOutcomeSize = 5;

std::span<const double> Stored(const Fit& fit, std::string_view name) {
  const Tensor* array = fit.annex.Find(name);
  return array != nullptr ? array->As<double>() : std::span<const double>();
}

bool IsWhole(double value, double end) {
  return value >= 0 && value < end && value == std::floor(value);
}

// Appends w, and returns c, in the data's units.
double AddCoefficients(const Training& training, const Point& point, Index duel, Fit& fit) {
  const Scaling& scaling = training.scaling;
  const Index features = training.features.columns;
  const bool has_intercept = !point.variables.empty() && point.variables.back() == features;
  const Index count = point.values.size() - (has_intercept ? 1 : 0);
  const size_t first = fit.indices.size();
  fit.indices.insert(fit.indices.end(), point.variables.begin(), point.variables.begin() + count);
  fit.values.insert(fit.values.end(), point.values.data(), point.values.data() + count);
  double shift = 0;
  for (size_t s = first; !scaling.scales.empty() && s < fit.indices.size(); ++s) {
    fit.values[s] /= scaling.scales[fit.indices[s]];
    shift += scaling.centers[fit.indices[s]] * fit.values[s];
  }
  for (size_t s = first; duel > 0 && s < fit.indices.size(); ++s) fit.indices[s] += duel * features;
  return (has_intercept ? point.values[count] : 0) - shift;
}

// The reverse, but for the last variable, which it returns.
double ReadCoefficients(const Training& training, const Fit& fit, Index duel, Point& point) {
  const Scaling& scaling = training.scaling;
  const Index features = training.features.columns;
  const auto first = std::ranges::lower_bound(fit.indices, duel * features);
  const auto end = std::ranges::lower_bound(fit.indices, (duel + 1) * features);
  point.values.resize(end - first);
  double shift = 0;
  for (Index s = 0; s < point.values.size(); ++s) {
    const Index j = point.variables.emplace_back(first[s] - duel * features);
    point.values[s] = fit.values[first - fit.indices.begin() + s];
    if (scaling.scales.empty()) continue;
    shift += scaling.centers[j] * point.values[s];
    point.values[s] *= scaling.scales[j];
  }
  return shift + fit.intercept[duel];
}

// Half the width of the narrowest band between two classes.
double HardMargin(const Spec& spec, std::span<const Outcome> outcomes) {
  double largest = 0;
  for (const Outcome& outcome : outcomes)
    largest = std::max(largest, outcome.certificate.objective);
  return 1 / (PenaltyName(spec) == "l1" ? largest : std::sqrt(2 * largest));
}

}  // namespace

Setting Setting::Of(const Fit& fit) {
  const auto quantity = [&](std::string_view name, double otherwise) {
    const auto found = fit.quantities.find(name);
    return found != fit.quantities.end() ? found->second : otherwise;
  };
  return {quantity("C", kInfinity), quantity("gamma", 0)};
}

DualTerms TermsOf(const Fit& fit, Index duel) {
  const std::span<const double> starts = Stored(fit, "starts");
  const auto first = static_cast<size_t>(starts[duel]);
  const auto count = static_cast<size_t>(starts[duel + 1]) - first;
  return {Stored(fit, "rows").subspan(first, count),
          Stored(fit, "dual_coef").subspan(first, count)};
}

std::vector<double> SupportOf(std::span<const Fit> fits) {
  std::vector<double> support;
  for (const Fit& fit : fits) {
    const std::span<const double> rows = Stored(fit, "rows");
    support.insert(support.end(), rows.begin(), rows.end());
    std::sort(support.begin(), support.end());
    support.erase(std::unique(support.begin(), support.end()), support.end());
  }
  return support;
}

Certificate EmptyCertificate(const Training& training, Duel duel, double lambda) {
  if (lambda == 0) return {.objective = 0, .gap = 1, .violation = 1};
  return {.objective = training.WeightOf(duel) / lambda, .gap = 1};
}

Certificate Combined(std::span<const Certificate> parts) {
  if (parts.size() == 1) return parts[0];
  Certificate sum{.objective = 0};
  double slack = 0;
  for (const Certificate& part : parts) {
    sum.objective += part.objective;
    if (part.objective > 0) slack += part.objective * part.gap;
    sum.violation = std::max(sum.violation, part.violation);
    sum.optimum = std::max(sum.optimum, part.optimum);
  }
  sum.gap = std::isnormal(sum.objective) ? slack / sum.objective : 1;
  return sum;
}

Certificate Combined(std::span<const Outcome> outcomes) {
  std::vector<Certificate> parts;
  parts.reserve(outcomes.size());
  for (const Outcome& outcome : outcomes) parts.push_back(outcome.certificate);
  return Combined(parts);
}

Fit ToFit(const Spec& spec, const Training& training, Setting setting,
          std::span<const Outcome> outcomes) {
  const Certificate total = Combined(outcomes);
  Fit fit{.lambda = setting.lambda(), .objective = total.objective, .gap = total.gap};
  std::vector<double> starts = {0};
  std::vector<double> rows;
  std::vector<double> coefficients;
  std::vector<double> numbers;
  for (Index d = 0; d < std::ssize(outcomes); ++d) {
    const auto& [point, certificate, ending, iterations] = outcomes[d];
    const Duel duel = training.duels[d];
    const Indices own = training.RowsOf(duel);
    const auto add = [&](Index position, double coefficient) {
      rows.push_back(static_cast<double>(own[position]));
      coefficients.push_back(coefficient);
    };
    double& intercept = fit.intercept.emplace_back();
    if (HasKernel(spec)) {
      for (Index s = 0; s < point.values.size(); ++s) {
        if (point.variables[s] == std::ssize(own)) {
          intercept = point.values[s];
        } else if (point.values[s] != 0) {
          add(point.variables[s], point.values[s]);
        }
      }
    } else {
      intercept = AddCoefficients(training, point, d, fit);
      for (Index k = 0; k < point.dual.size(); ++k) {
        if (point.dual[k] > 0) add(k, point.dual[k] * training.Sign(duel, own[k]));
      }
    }
    starts.push_back(static_cast<double>(rows.size()));
    fit.iterations += iterations;
    numbers.insert(numbers.end(),
                   {certificate.objective, certificate.gap, certificate.violation.value_or(-1),
                    static_cast<double>(iterations), static_cast<double>(ending)});
  }
  fit.annex.arrays = {
      {"starts", Tensor::Of(std::move(starts))},
      {"rows", Tensor::Of(std::move(rows))},
      {"dual_coef", Tensor::Of(std::move(coefficients))},
      {"outcomes", Tensor::Of(std::move(numbers), {std::ssize(outcomes), kOutcomeSize})}};
  if (HasKernel(spec)) {
    fit.quantities["gamma"] = setting.gamma;
    fit.quantities["support_vectors"] = static_cast<double>(SupportOf({&fit, 1}).size());
  }
  const auto converged = [](const Outcome& one) { return one.ending == Ending::kConverged; };
  if (!spec.svm.hard_margin) {
    fit.quantities["C"] = setting.c;
  } else if (std::ranges::all_of(outcomes, converged)) {
    fit.quantities["margin"] = HardMargin(spec, outcomes);
  }
  return fit;
}

Point PointOf(const Spec& spec, const Training& training, const Fit& fit, Index duel) {
  const Duel classes = training.duels[duel];
  const Indices rows = training.RowsOf(classes);
  const DualTerms terms = TermsOf(fit, duel);
  Vector signed_alphas = Vector::Zero(std::ssize(rows));
  bool all_fit = !terms.rows.empty();
  auto next = rows.begin();
  for (size_t s = 0; s < terms.rows.size(); ++s) {
    next = std::lower_bound(next, rows.end(), static_cast<Index>(terms.rows[s]));
    const bool fits = next != rows.end() && static_cast<double>(*next) == terms.rows[s] &&
                      terms.coefficients[s] * training.Sign(classes, *next) > 0;
    if (fits) signed_alphas[next - rows.begin()] = terms.coefficients[s];
    all_fit &= fits;
  }
  Point point;
  double intercept = fit.intercept[duel];
  if (HasKernel(spec)) {
    point = Point::Of(signed_alphas);
  } else {
    intercept = ReadCoefficients(training, fit, duel, point);
    if (all_fit) point.dual = signed_alphas.cwiseAbs();
  }
  if (intercept == 0 || spec.linear.no_intercept) return point;
  point.variables.push_back(HasKernel(spec) ? std::ssize(rows) : training.features.columns);
  point.values.conservativeResize(std::ssize(point.variables));
  point.values[point.values.size() - 1] = intercept;
  return point;
}

bool HasEnded(const Fit& fit, Index duel) {
  return static_cast<Ending>(Stored(fit, "outcomes")[duel * kOutcomeSize + 4]) != Ending::kStopped;
}

std::vector<Outcome> OutcomesOf(const Spec& spec, const Training& training, const Fit& fit) {
  std::vector<Outcome> outcomes;
  for (Index d = 0; d < training.duels.size(); ++d) {
    const std::span<const double> numbers = Stored(fit, "outcomes").subspan(d * kOutcomeSize);
    Outcome outcome{PointOf(spec, training, fit, d),
                    {numbers[0], numbers[1]},
                    static_cast<Ending>(numbers[4]),
                    static_cast<int64_t>(numbers[3])};
    if (numbers[2] >= 0) outcome.certificate.violation = numbers[2];
    if (outcome.ending == Ending::kNoOptimum) outcome.certificate.optimum = Optimum::kInfeasible;
    outcomes.push_back(std::move(outcome));
  }
  return outcomes;
}

absl::Status CheckFit(const Fit& fit) {
  const Index duels = std::ssize(fit.intercept);
  const std::span<const double> starts = Stored(fit, "starts");
  const std::span<const double> rows = Stored(fit, "rows");
  const std::span<const double> outcomes = Stored(fit, "outcomes");
  const auto count = static_cast<double>(rows.size());
  NADIR_RETURN_IF_ERROR(Require(
      std::ssize(starts) == duels + 1 && std::ssize(outcomes) == duels * kOutcomeSize &&
          Stored(fit, "dual_coef").size() == rows.size() &&
          std::ranges::all_of(starts, [&](double start) { return IsWhole(start, count + 1); }) &&
          std::ranges::is_sorted(starts),
      "the dual coefficients do not match the classes"));
  bool is_sound = AsVector(Stored(fit, "dual_coef")).allFinite() &&
                  std::ranges::all_of(rows, [](double row) { return IsWhole(row, kMaxDimension); });
  for (Index d = 0; d < duels; ++d) {
    const std::span<const double> own = TermsOf(fit, d).rows;
    is_sound = is_sound && std::ranges::adjacent_find(own, std::greater_equal()) == own.end() &&
               IsWhole(outcomes[d * kOutcomeSize + 3], 0x1p53) &&
               IsWhole(outcomes[d * kOutcomeSize + 4], static_cast<int>(Ending::kNoOptimum) + 1);
  }
  return Require(is_sound, "a support vector is out of place");
}

}  // namespace nadir::svm
