#include "core/margin/signed_rows.h"

#include "core/linalg/lines.h"

namespace nadir {
namespace {

constexpr Index kSampleRows = 384;

}  // namespace

SignedRows::SignedRows(const Features& features, const TwoClasses& classes, bool has_intercept)
    : features_(features),
      classes_(classes),
      has_intercept_(has_intercept),
      sparse_(std::get_if<SparseMatrix>(&features.matrix)),
      all_(Consecutive(std::ssize(classes.rows))) {
  if (IsSparse()) sparse_values_ = std::get<std::span<const double>>(sparse_->values).data();
  Index entries = 0;
  for (const Index i : all_) entries += Length(i);
  entries_ = static_cast<double>(entries);
  if (has_intercept && !IsSparse()) FindCenter();

  const Indices sample = Sample(0, 1 + rows() / kSampleRows);
  Vector scratch(ScratchSize());
  for (const Index i : sample) typical_square_ += SquaredNorm(Read(i, scratch.data()));
  typical_square_ /= static_cast<double>(sample.size());
  if (!std::isnormal(typical_square_)) typical_square_ = 1;
}

Indices SignedRows::Sample(Index first, Index stride) const {
  Indices sample;
  for (Index i = first % rows(); i < rows(); i += stride) sample.push_back(i);
  return sample;
}

// The median of three samples' means, which one wild value cannot move.
void SignedRows::FindCenter() {
  const Index stride = 1 + rows() / kSampleRows;
  Vector means[3];
  for (Index k = 0; k < 3; ++k) {
    const Indices sample = Sample(k * stride, 3 * stride);
    means[k] = Combine(sample, Pick(signs(), sample) / static_cast<double>(sample.size()));
  }
  center_ = means[0].cwiseMin(means[1]).cwiseMax(means[0].cwiseMax(means[1]).cwiseMin(means[2]));
  center_.conservativeResize(features());
}

Index SignedRows::Length(Index i) const { return IsSparse() ? Read(i, nullptr).size : features(); }

Row SignedRows::Read(Index i, double* scratch) const {
  if (IsSparse()) {
    const int64_t* start = &sparse_->row_starts[classes_.rows[i]];
    return {sparse_->indices.data() + start[0], sparse_values_ + start[0], start[1] - start[0]};
  }
  Read(i, {0, features()}, scratch);
  return {nullptr, scratch, features()};
}

void SignedRows::Read(Index i, Range columns, double* __restrict out) const {
  const auto read = [&](auto values) {
    const auto* row = values.data() + classes_.rows[i] * features() + columns.begin;
    if (center_.size() == 0) {
      for (Index j = 0; j < columns.size(); ++j) out[j] = row[j];
    } else {
      for (Index j = 0; j < columns.size(); ++j) out[j] = row[j] - center_[columns.begin + j];
    }
  };
  std::visit(read, std::get<DenseMatrix>(features_.matrix).values);
}

template <class Visit>
void SignedRows::VisitLines(IndexSpan rows, const Visit& visit) const {
  const auto list = [&]<class T>(std::span<const T> values) {
    std::vector<const T*> lines(rows.size());
    for (size_t k = 0; k < rows.size(); ++k)
      lines[k] = values.data() + classes_.rows[rows[k]] * features();
    visit(Lines<T>(lines));
  };
  std::visit(list, std::get<DenseMatrix>(features_.matrix).values);
}

Block SignedRows::Dots(IndexSpan rows, const ConstBlockRef& vectors) const {
  Block dots(rows.size(), vectors.cols());
  if (!IsSparse()) {
    VisitLines(rows, [&](auto lines) { nadir::Dots(lines, 0, vectors, dots); });
    return dots;
  }
  const double work =
      2 * entries_ * static_cast<double>(dots.size()) / static_cast<double>(this->rows());
  ForEachRange(dots.rows(), work, [&](Range range) {
    for (Index v = 0; v < dots.cols(); ++v) {
      for (Index k = range.begin; k < range.end; ++k) {
        const Row row = Read(rows[k], nullptr);
        dots(k, v) = row.size > 0 ? Dot(row, vectors.col(v).data()) : 0;
      }
    }
  });
  return dots;
}

Array SignedRows::Times(IndexSpan rows, const Vector& x) const {
  Array margins = Dots(rows, x.head(features()));
  const double intercept = has_intercept_ ? x[features()] : 0;
  for (Index k = 0; k < margins.size(); ++k)
    margins[k] = classes_.signs[rows[k]] * (margins[k] + intercept);
  return margins;
}

Vector SignedRows::Combine(IndexSpan rows, const Array& factors) const {
  const Vector weights = factors * Pick(signs(), rows);
  Vector sum = Vector::Zero(features() + 1);
  if (has_intercept_) sum[features()] = weights.sum();
  if (!IsSparse()) {
    VisitLines(rows, [&](auto lines) { AddCombinations(lines, 0, weights, sum.head(features())); });
    return sum;
  }
  const double work =
      entries_ * static_cast<double>(rows.size()) / static_cast<double>(this->rows());
  const int parts =
      std::min(PartsFor(work),
               1 + static_cast<int>(std::min(work / 2 / static_cast<double>(sum.size()), 1e3)));
  std::vector<Vector> partial(parts);
  ForEachPart(parts, [&](int part) {
    constexpr Index kAhead = 6;
    if (part > 0) partial[part].setZero(sum.size());
    double* out = part > 0 ? partial[part].data() : sum.data();
    const Range range = PartOf(weights.size(), part, parts);
    for (Index k = range.begin; k < range.end; ++k) {
      if (k + kAhead < range.end) Prefetch(Read(rows[k + kAhead], nullptr));
      Axpy(weights[k], Read(rows[k], nullptr), out);
    }
  });
  for (int part = 1; part < parts; ++part) sum += partial[part];
  return sum;
}

Vector SignedRows::Combine(const Array& factors) const {
  const Indices used = Where(rows(), [&](Index i) { return factors[i] != 0; });
  return Combine(used, Pick(factors, used));
}

}  // namespace nadir
