#include "core/prediction/learned_rows.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "core/linalg/parallel.h"

namespace nadir {
namespace {

Dataset Table(std::span<const float> values, int64_t rows, std::vector<std::string> names) {
  constexpr int64_t kBlock = 32;  // The rows that are turned together.
  const int64_t width = std::ssize(names);
  std::vector<float> turned(values.size());
  ForEachRange(rows, 16 * static_cast<double>(values.size()), [&](Range range) {
    for (int64_t first = range.begin; first < range.end; first += kBlock) {
      const int64_t end = std::min(first + kBlock, range.end);
      for (int64_t j = 0; j < width; ++j) {
        for (int64_t i = first; i < end; ++i) turned[j * rows + i] = values[i * width + j];
      }
    }
  });
  Dataset table{.rows = rows};
  const std::span<const float> cells = table.Own(std::move(turned));
  for (int64_t j = 0; j < width; ++j)
    table.columns.push_back({std::move(names[j]), Values(cells.subspan(j * rows, rows))});
  return table;
}

double MeanSquaredDistance(const float* a, const auto* b, int64_t width) {
  double sum = 0;
#pragma omp simd reduction(+ : sum)
  for (int64_t j = 0; j < width; ++j) {
    const double difference = static_cast<double>(a[j]) - b[j];
    sum += difference * difference;
  }
  return sum / static_cast<double>(width);
}

std::vector<Score> TestScores(std::span<const float> originals, std::span<const double> errors,
                              int64_t width) {
  std::vector<const float*> kept;
  double error = 0;
  for (int64_t i = 0; i < std::ssize(errors); ++i) {
    if (std::isnan(errors[i])) continue;
    kept.push_back(&originals[i * width]);
    error += errors[i];
  }
  if (kept.empty()) return {};
  const auto count = static_cast<double>(kept.size());
  std::vector<double> mean(width);
  for (const float* row : kept)
    std::transform(row, row + width, mean.begin(), mean.begin(), std::plus());
  for (double& value : mean) value /= count;
  double spread = 0;
  for (const float* row : kept) spread += MeanSquaredDistance(row, mean.data(), width);
  std::vector<Score> scores = {{"test", "mse", error / count}};
  if (spread > 0) scores.push_back({"test", "r2", 1 - error / spread});
  return scores;
}

}  // namespace

Dataset FeatureTable(std::span<const float> values, int64_t rows, std::string_view prefix) {
  std::vector<std::string> names(values.size() / rows);
  for (size_t j = 0; j < names.size(); ++j) names[j] = fmt::format("{}{}", prefix, j + 1);
  return Table(values, rows, std::move(names));
}

Predictions Reconstructions(const Model& model, std::span<const float> originals,
                            std::span<const float> rebuilt, int64_t rows, bool score) {
  const int64_t width = model.encoding.features;
  std::vector<double> errors(rows);
  for (int64_t i = 0; i < rows; ++i)
    errors[i] = MeanSquaredDistance(&originals[i * width], &rebuilt[i * width], width);

  Predictions result{.table = Table(rebuilt, rows, model.encoding.FeatureNames())};
  if (score) result.scores = TestScores(originals, errors, width);
  std::string name = "error";
  while (result.table.Find(name) != nullptr) name += '_';
  result.table.columns.push_back({name, Values(result.table.Own(std::move(errors)))});

  const int64_t drawn = std::min(rows, kRowsToDraw);
  const auto first_rows = [&](std::span<const float> values) {
    return Tensor::Of(std::vector(values.begin(), values.begin() + drawn * width), {drawn, width});
  };
  result.annex.arrays = {{kOriginalsArray, first_rows(originals)},
                         {kRebuiltArray, first_rows(rebuilt)}};
  return result;
}

}  // namespace nadir
