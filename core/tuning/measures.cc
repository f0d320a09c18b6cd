#include "core/tuning/measures.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>

#include "core/losses/row_losses.h"
#include "core/tuning/outcomes.h"
#include "core/types/catalogue.h"

namespace nadir {
namespace {

constexpr double kUndefined = std::numeric_limits<double>::quiet_NaN();

// The arguments of a measure.
struct Scored {
  int64_t Rows() const { return std::ssize(response); }

  template <class RowValue>
  double Mean(RowValue value) const {
    double sum = 0;
    double total = 0;
#pragma omp simd reduction(+ : sum, total)
    for (int64_t row = 0; row < Rows(); ++row) {
      const double term = weights[row] * value(row);
      sum += weights[row] > 0 ? term : 0;
      total += weights[row];
    }
    return sum / total;
  }

  const Spec& spec;
  std::span<const double> scores;
  std::span<const double> response;
  std::span<const double> weights;
};

double MeanLoss(const Scored& data) {
  std::vector<double> losses(data.Rows());
  RowLosses(data.spec, data.scores, data.response, losses);
  return data.Mean([&](int64_t row) { return losses[row]; });
}

// The mean of size(prediction - response). For classes, the sum of those means over each class's
// probability and indicator.
template <class Size>
double MeanResidual(const Scored& data, Size size) {
  const int64_t rows = data.Rows();
  const std::vector<double> expected = ExpectedValues(data.spec, data.scores, rows);
  if (std::ssize(expected) == rows) {
    return data.Mean([&](int64_t row) { return size(expected[row] - data.response[row]); });
  }
  double sum = 0;
  for (int64_t k = 0; k * rows < std::ssize(expected); ++k) {
    sum += data.Mean([&](int64_t row) {
      return size(expected[k * rows + row] - (data.response[row] == k ? 1 : 0));
    });
  }
  return sum;
}

double MeanSquaredError(const Scored& data) {
  return MeanResidual(data, [](double residual) { return residual * residual; });
}

double MeanAbsoluteError(const Scored& data) {
  return MeanResidual(data, [](double residual) { return std::abs(residual); });
}

double ExplainedVariance(const Scored& data) {
  // Measuring from one of the values makes the variance of a constant exactly 0.
  const auto heaviest = std::max_element(data.weights.begin(), data.weights.end());
  const double origin = data.response[heaviest - data.weights.begin()];
  const double mean = data.Mean([&](int64_t row) { return data.response[row] - origin; });
  const double variance =
      data.Mean([&](int64_t row) { return std::pow(data.response[row] - origin - mean, 2); });
  return variance > 0 ? 1 - MeanSquaredError(data) / variance : kUndefined;
}

double ErrorRate(const Scored& data) {
  const std::vector<int32_t> classes = FavouredClasses(data.scores, data.Rows());
  return data.Mean([&](int64_t row) { return classes[row] == data.response[row] ? 0.0 : 1.0; });
}

struct Ranked {
  double score;
  double signed_weight;  // Negative for the negative class.
};

// Deals the rows into buckets of equal width, and then each of those in the same way. That is
// several times faster than comparing, whose branches cannot be predicted.
void SortByScore(std::span<Ranked> rows, std::span<Ranked> spare, int depth = 0) {
  const auto buckets = std::min<size_t>(rows.size(), rows.size() > 20'000 ? 256 : 8192);
  double low = rows.empty() ? 0 : rows[0].score;
  double high = low;
  for (const Ranked& row : rows) {
    low = std::min(low, row.score);
    high = std::max(high, row.score);
  }
  if (low == high) return;
  const double scale = (static_cast<double>(buckets) - 0.5) / (high - low);
  if (buckets < 24 || depth == 4 || !std::isnormal(scale)) {
    return std::sort(rows.begin(), rows.end(),
                     [](const Ranked& a, const Ranked& b) { return a.score < b.score; });
  }
  const auto bucket = [&](const Ranked& row) {
    return static_cast<int>((row.score - low) * scale);
  };
  std::vector<size_t> ends(buckets);
  for (const Ranked& row : rows) ++ends[bucket(row)];
  std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), size_t{0});
  for (const Ranked& row : rows) spare[ends[bucket(row)]++] = row;
  std::copy_n(spare.begin(), rows.size(), rows.begin());
  size_t first = 0;
  for (const size_t end : ends) {
    if (end - first > 1) SortByScore(rows.subspan(first, end - first), spare, depth + 1);
    first = end;
  }
}

// The chance that a positive row outscores a negative one, with a tie counting half.
double AreaUnderCurve(const Scored& data) {
  std::vector<Ranked> ranked;
  ranked.reserve(data.Rows());
  const double heaviest = *std::max_element(data.weights.begin(), data.weights.end());
  for (int64_t row = 0; row < data.Rows(); ++row) {
    if (data.weights[row] <= 0) continue;
    if (std::isnan(data.scores[row])) return kUndefined;
    const double weight = data.weights[row] / heaviest;
    ranked.push_back(
        {data.scores[row], weight * (2 * static_cast<int>(data.response[row] > 0) - 1)});
  }
  std::vector<Ranked> spare(ranked.size());
  SortByScore(ranked, spare);
  double area = 0;
  double negatives = 0;
  double positives = 0;
  for (auto next = ranked.begin(); next != ranked.end();) {
    double tied_negatives = 0;
    double tied_positives = 0;
    for (const double score = next->score; next != ranked.end() && next->score == score; ++next) {
      tied_negatives += std::max(-next->signed_weight, 0.0);
      tied_positives += std::max(next->signed_weight, 0.0);
    }
    area += tied_positives * (negatives + tied_negatives / 2);
    negatives += tied_negatives;
    positives += tied_positives;
  }
  return area / (negatives * positives);
}

struct MeasureInfo {
  std::string_view name;
  bool higher_is_better;
  double (*compute)(const Scored&);
};

const MeasureInfo* FindMeasure(std::string_view name) {
  static constexpr auto kMeasures = std::to_array<MeasureInfo>({
      {"deviance", false, [](const Scored& data) { return 2 * MeanLoss(data); }},
      {"log-loss", false, MeanLoss},
      {"mse", false, MeanSquaredError},
      {"rmse", false, [](const Scored& data) { return std::sqrt(MeanSquaredError(data)); }},
      {"mae", false, MeanAbsoluteError},
      {"r2", true, ExplainedVariance},
      {"error", false, ErrorRate},
      {"accuracy", true, [](const Scored& data) { return 1 - ErrorRate(data); }},
      {"auc", true, AreaUnderCurve},
  });
  for (const MeasureInfo& measure : kMeasures) {
    if (measure.name == name) return &measure;
  }
  return nullptr;
}

std::vector<std::string_view> UsualMeasures(ResponseKind kind, bool has_one_score) {
  if (kind == ResponseKind::kTwoOrMoreClasses) {
    if (has_one_score) return {"accuracy", "auc"};
    return {"accuracy"};
  }
  if (kind == ResponseKind::kTwoClasses) return {"accuracy", "auc", "log-loss"};
  if (kind == ResponseKind::kManyClasses) return {"accuracy", "log-loss"};
  if (kind == ResponseKind::kCount) return {"deviance", "rmse", "mae"};
  return {"rmse", "mae", "r2"};
}

}  // namespace

double MeasureScores(const Spec& spec, std::string_view measure, std::span<const double> scores,
                     std::span<const double> response, std::span<const double> weights) {
  const MeasureInfo* info = FindMeasure(measure);
  if (info == nullptr || response.empty()) return kUndefined;
  return info->compute({spec, scores, response, weights});
}

bool HigherIsBetter(std::string_view measure) {
  const MeasureInfo* info = FindMeasure(measure);
  return info != nullptr ? info->higher_is_better : measure.starts_with("ndcg");
}

std::vector<Score> UsualScores(const Spec& spec, std::string_view source,
                               std::span<const double> scores, std::span<const double> response,
                               std::span<const double> weights) {
  std::vector<Score> usual;
  const ResponseKind kind = ResponseOf(spec);
  for (const std::string_view measure : UsualMeasures(kind, scores.size() == response.size())) {
    const double value = MeasureScores(spec, measure, scores, response, weights);
    if (!std::isnan(value)) usual.push_back({std::string(source), std::string(measure), value});
  }
  return usual;
}

}  // namespace nadir
