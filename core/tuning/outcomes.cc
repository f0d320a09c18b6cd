#include "core/tuning/outcomes.h"

#include <algorithm>
#include <cmath>

#include "core/types/catalogue.h"

namespace nadir {
namespace {

// exp(z_k) / sum_j exp(z_j) in each row, shifted by the largest score so that nothing overflows.
void Softmax(std::span<double> values, int64_t rows) {
  const int64_t size = std::ssize(values);
  for (int64_t row = 0; row < rows; ++row) {
    double largest = values[row];
    for (int64_t k = row; k < size; k += rows) largest = std::max(largest, values[k]);
    double total = 0;
    for (int64_t k = row; k < size; k += rows) {
      values[k] = values[k] == largest ? 1 : std::exp(values[k] - largest);
      total += values[k];
    }
    for (int64_t k = row; k < size; k += rows) values[k] /= total;
  }
}

}  // namespace

std::vector<double> ExpectedValues(const Spec& spec, std::span<const double> scores, int64_t rows) {
  const ResponseKind kind = ResponseOf(spec);
  // Of two classes, the first has the score 0.
  std::vector<double> values(scores.size() + (kind == ResponseKind::kTwoClasses ? rows : 0));
  std::copy_backward(scores.begin(), scores.end(), values.end());
  if (kind == ResponseKind::kCount) {
    for (double& value : values) value = std::exp(value);
  } else if (kind != ResponseKind::kNumber) {
    Softmax(values, rows);
  }
  return values;
}

std::vector<int32_t> FavouredClasses(std::span<const double> scores, int64_t rows,
                                     double threshold) {
  const bool is_single = std::ssize(scores) == rows;
  std::vector<int32_t> classes(rows);
  for (int64_t row = 0; is_single && row < rows; ++row) classes[row] = scores[row] > threshold;
  for (int32_t k = 1; k * rows < std::ssize(scores); ++k) {
    for (int64_t row = 0; row < rows; ++row) {
      if (scores[k * rows + row] > scores[classes[row] * rows + row]) classes[row] = k;
    }
  }
  for (int64_t row = 0; row < rows; ++row)
    classes[row] = std::isnan(scores[row]) ? -1 : classes[row];
  return classes;
}

}  // namespace nadir
