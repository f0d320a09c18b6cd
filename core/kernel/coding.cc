#include "core/kernel/coding.h"

#include <algorithm>
#include <cmath>

#include "core/design/by_rows.h"
#include "core/linalg/parallel.h"

namespace nadir::kernel {
namespace {

constexpr Index kSampleRows = 64;
constexpr Index kSampleEntries = 4096;
constexpr double kLargestInteger = 32767;
constexpr double kLargestSquare = 2147483647;

// A few evenly spread rows, as columns.
Block SampleRows(const Features& features) {
  Block sample(features.columns, std::min(features.rows, kSampleRows));
  Vector row(features.columns);
  for (Index k = 0; k < sample.cols(); ++k) {
    ReadRow(features, k * features.rows / sample.cols(), row);
    sample.col(k) = row;
  }
  return sample;
}

// The mean of each feature's middle half, which no outlier moves.
Vector Centers(const Block& sample) {
  const Index skipped = sample.cols() / 4;
  const Index kept = sample.cols() - 2 * skipped;
  Vector centers(sample.rows());
  Vector values;
  for (Index j = 0; j < sample.rows(); ++j) {
    values = sample.row(j);
    std::sort(values.data(), values.data() + values.size());
    centers[j] = (values.segment(skipped, kept) / kept).sum();
  }
  return centers;
}

// The only step that could put the sample on a lattice through `anchor`, if it is not too fine.
std::optional<double> GuessStep(const Block& sample, const Vector& anchor) {
  std::vector<double> distances = {0};
  for (Index k = 0; k < sample.size() && std::ssize(distances) < kSampleEntries; ++k) {
    const double distance = std::abs(sample.data()[k] - anchor[k % sample.rows()]);
    if (distance > 0) distances.push_back(distance);
  }
  std::sort(distances.begin(), distances.end());
  const double widest = distances.back();
  double step = widest;
  for (size_t k = 1; k < distances.size(); ++k) {
    const double space = distances[k] - distances[k - 1];
    if (space > 1e-6 * widest) step = std::min(step, space);
  }
  if (!(widest > 1e-100 && widest < 1e100 && widest < kLargestInteger * step)) return std::nullopt;
  return widest / std::round(widest / step);
}

// The largest values over rows, in steps of the lattice.
struct Fit {
  double integer = 0;
  double square = 0;
  double squared_miss = 0;

  void Include(const Fit& other) {
    integer = std::max(integer, other.integer);
    square = std::max(square, other.square);
    squared_miss = std::max(squared_miss, other.squared_miss);
  }
};

Fit FitOf(const Vector& centered, double step) {
  double largest = 0, square = 0, squared_miss = 0;
  const double inverse = 1 / step;
#pragma omp simd reduction(max : largest) reduction(+ : square, squared_miss)
  for (Index j = 0; j < centered.size(); ++j) {
    const double steps = centered[j] * inverse;
    const double integer = std::nearbyint(steps);
    largest = std::max(largest, std::abs(integer));
    square += integer * integer;
    squared_miss += (steps - integer) * (steps - integer);
  }
  return {largest, square, squared_miss};
}

// Returns the squares of dense rows, and drops or weakens the lattice where they leave it.
Vector Survey(const Features& features, Coding& coding) {
  Vector squares(features.rows);
  const double root = std::sqrt(coding.kernel.gamma);
  std::vector<Fit> fits(PartsFor(static_cast<double>(features.rows * features.columns)));
  ForEachPart(std::ssize(fits), [&](int part) {
    const Range range = PartOf(features.rows, part, std::ssize(fits));
    Vector row(features.columns);
    Fit fit;
    for (Index i = range.begin; i < range.end; ++i) {
      ReadRow(features, i, row);
      row -= coding.centers;
      squares[i] = (root * row).squaredNorm();
      if (coding.lattice) fit.Include(FitOf(row, coding.lattice->step));
    }
    fits[part] = fit;
  });
  if (!coding.lattice) return squares;
  Fit fit;
  for (const Fit& other : fits) fit.Include(other);
  Lattice& lattice = *coding.lattice;
  const double miss = std::sqrt(fit.squared_miss);
  const double length = std::sqrt(fit.square);
  lattice.error = std::max(lattice.error, miss * lattice.step * root);
  lattice.is_exact &= miss <= 4 * kEpsilon * length;
  // Pixels that were saved as floats still serve a search in single precision.
  const bool is_close = coding.kernel.kind == Kernel::kRbf && miss <= 2e-7 * length;
  if (fit.integer > kLargestInteger || fit.square > kLargestSquare ||
      !(lattice.is_exact || is_close)) {
    coding.lattice.reset();
  }
  return squares;
}

void CodeDense(const Features& features, const Features* others, Coding& coding) {
  const Block sample = SampleRows(features);
  const bool may_shift = coding.kernel.kind == Kernel::kRbf && features.rows > 0;
  const Vector anchor = may_shift ? Vector(sample.col(0)) : Vector::Zero(features.columns);
  coding.centers = may_shift ? Centers(sample) : anchor;
  if (const std::optional<double> step = GuessStep(sample, anchor)) {
    coding.lattice = Lattice{.step = *step};
    coding.centers = anchor.array() + *step * ((coding.centers - anchor) / *step).array().round();
  }
  coding.squares = Survey(features, coding);
  if (others != nullptr && coding.lattice) Survey(*others, coding);
  coding.most_depth = features.columns;
  coding.mean_depth = static_cast<double>(features.columns);
}

void CodeSparse(const Features& features, const SparseMatrix& sparse, Coding& coding) {
  coding.is_sparse = true;
  coding.squares = Vector::Zero(features.rows);
  for (Index i = 0; i < features.rows; ++i) {
    ForEachInRow(features, i, [&](Index, double value) {
      coding.squares[i] += coding.kernel.gamma * value * value;
    });
    coding.most_depth =
        std::max(coding.most_depth, sparse.row_starts[i + 1] - sparse.row_starts[i]);
  }
  const Index entries = std::ssize(sparse.indices);
  coding.mean_depth = static_cast<double>(entries) / static_cast<double>(features.rows);
  if (features.columns <= entries) return;
  std::vector<int32_t>& used = coding.used_columns;
  used.assign(sparse.indices.begin(), sparse.indices.end());
  used.push_back(0);
  std::sort(used.begin(), used.end());
  used.erase(std::unique(used.begin(), used.end()), used.end());
}

}  // namespace

Coding ChooseCoding(const Kernel& kernel, const Features& features, const Features* others) {
  Coding coding{.kernel = kernel};
  const auto* sparse = std::get_if<SparseMatrix>(&features.matrix);
  if (sparse != nullptr && StaysSparse(features.rows, features.columns, sparse->indices.size())) {
    CodeSparse(features, *sparse, coding);
  } else {
    CodeDense(features, others, coding);
  }
  return coding;
}

void ReadRow(const Features& features, Index i, Vector& row) {
  if (std::holds_alternative<SparseMatrix>(features.matrix)) row.setZero();
  ForEachInRow(features, i, [to = row.data()](Index j, double value) { to[j] = value; });
}

double SquaredDistance(const Features& first, Index i, const Features& second, Index j) {
  thread_local std::vector<std::pair<Index, double>> entries;
  entries.clear();
  ForEachInRow(first, i, [](Index column, double value) { entries.emplace_back(column, value); });
  double sum = 0;
  auto next = entries.begin();
  const auto pass = [&](Index end) {
    for (; next != entries.end() && next->first < end; ++next) sum += next->second * next->second;
  };
  ForEachInRow(second, j, [&](Index column, double value) {
    pass(column);
    if (next != entries.end() && next->first == column) value -= (next++)->second;
    sum += value * value;
  });
  pass(first.columns);
  return sum;
}

}  // namespace nadir::kernel
