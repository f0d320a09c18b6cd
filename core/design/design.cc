#include "core/design/design.h"

#include <algorithm>
#include <cmath>

#include "core/design/sparse_gram.h"
#include "core/linalg/interrupt.h"
#include "core/linalg/products.h"

namespace nadir {
namespace {

// `columns` without the column of ones, which may repeat. Only if it is in the middle are they
// copied, to `spare`.
IndexSpan Without(Index ones, IndexSpan columns, Indices& spare) {
  if (!columns.empty() && columns.front() == ones) columns = columns.subspan(1);
  if (!columns.empty() && columns.back() == ones) columns = columns.first(columns.size() - 1);
  if (std::find(columns.begin(), columns.end(), ones) == columns.end()) return columns;
  std::remove_copy(columns.begin(), columns.end(), std::back_inserter(spare), ones);
  return spare;
}

}  // namespace

Design::Design(const Features& features, const Vector& weights, Standardization how)
    : Design(std::visit([&](const auto& matrix) { return MakeStorage(features.rows, matrix); },
                        features.matrix),
             weights, how) {}

Design::Design(std::unique_ptr<Storage> storage, const Vector& weights, Standardization how)
    : storage_(std::move(storage)),
      sparse_(dynamic_cast<const SparseStorage*>(storage_.get())),
      rows_(weights.size()),
      total_weight_(weights.sum()) {
  const Moments moments = storage_->Measure(weights / total_weight_);
  const Index features = moments.means.size();
  all_ = Consecutive(features + 1);
  constant_.resize(features + 1);
  centers_ = offsets_ = Vector::Zero(features + 1);
  scales_ = multipliers_ = Vector::Ones(features + 1);
  norms_ = Vector::Constant(features + 1, std::sqrt(total_weight_));
  offsets_[features] = -1;
  for (Index j = 0; j < features; ++j) {
    const double mean = moments.means[j];
    const double deviation = std::sqrt(std::abs(moments.variances[j]));
    const double given = how.scales.empty() ? -1 : how.scales[j];
    if (how.center) centers_[j] = given < 0 ? mean : how.centers[j];
    const double distance = mean - centers_[j];
    const double norm = distance == 0 ? deviation : std::hypot(distance, deviation);
    const double spread = given > 0 ? given : (given == 0 ? norm : deviation);
    constant_[j] = given <= 0 && spread <= 4 * kEpsilon * std::abs(mean);
    if (how.scale && !constant_[j]) scales_[j] = spread;
    multipliers_[j] = how.center && constant_[j] ? 0 : 1 / scales_[j];
    norms_[j] *= multipliers_[j] * norm;
    if (!how.center) continue;
    // Implicit centring would cancel digits of a column far from 0, such as a year.
    const bool far = !constant_[j] && std::abs(mean) > (IsSparse() ? 1 : 64) * deviation;
    if (!far || !storage_->Shift(j, centers_[j])) offsets_[j] = centers_[j];
  }
}

std::optional<Index> Design::FirstNotFinite() const {
  for (const Index j : all_) {
    if (!std::isfinite(norms_[j])) return j;
  }
  return std::nullopt;
}

double Design::UncenteredNorm(Index j) const {
  return norms_[j] + std::abs(offsets_[j]) * multipliers_[j] * std::sqrt(total_weight_);
}

double Design::Entries(IndexSpan columns) const {
  if (!IsSparse()) return static_cast<double>(rows_ * std::ssize(columns));
  Index entries = 0;
  for (const Index j : columns) entries += j == ones() ? rows_ : sparse_->Entries(j);
  return static_cast<double>(entries);
}

Design::Stored Design::StoredPart(IndexSpan columns) const {
  Stored stored;
  stored.positions.reserve(columns.size());
  stored.columns.reserve(columns.size());
  for (Index s = 0; s < std::ssize(columns); ++s) {
    if (columns[s] == ones()) continue;
    stored.positions.push_back(s);
    stored.columns.push_back(columns[s]);
  }
  return stored;
}

Block Design::Multiply(IndexSpan columns, const ConstBlockRef& coefficients) const {
  Indices spare;
  const IndexSpan features = Without(ones(), columns, spare);
  Block scaled(features.size(), coefficients.cols());
  Block product(rows_, coefficients.cols());
  for (Index v = 0; v < product.cols(); ++v) {
    double constant = 0;
    Index kept = 0;
    for (Index s = 0; s < coefficients.rows(); ++s) {
      const double value = coefficients(s, v) * multipliers_[columns[s]];
      constant -= offsets_[columns[s]] * value;
      if (columns[s] != ones()) scaled(kept++, v) = value;
    }
    product.col(v).setConstant(constant);
  }
  if (scaled.rows() > 0) storage_->AddProduct(features, scaled, product);
  return product;
}

Block Design::Correlate(IndexSpan columns, const ConstBlockRef& vectors) const {
  Indices spare;
  const IndexSpan features = Without(ones(), columns, spare);
  Block out(columns.size(), vectors.cols());
  if (!features.empty()) storage_->Correlate(features, vectors, out.topRows(std::ssize(features)));
  for (Index v = 0; v < out.cols(); ++v) {
    const double total = vectors.col(v).sum();
    // From the end, since the rows after the column of ones move down.
    Index from = std::ssize(features);
    for (Index s = out.rows() - 1; s >= 0; --s) {
      const Index j = columns[s];
      out(s, v) = ((j == ones() ? 0 : out(--from, v)) - offsets_[j] * total) * multipliers_[j];
    }
  }
  return out;
}

void Design::ReadTile(IndexSpan rows, IndexSpan columns, double* tile) const {
  const Index count = std::ssize(columns);
  double offsets[kTileWidth];
  double multipliers[kTileWidth];
  Index run = 0;  // Where the current run of features began.
  for (Index c = 0; c <= count; ++c) {
    if (c < count) {
      offsets[c] = offsets_[columns[c]];
      multipliers[c] = multipliers_[columns[c]];
      if (columns[c] != ones()) continue;
      for (size_t r = 0; r < rows.size(); ++r) tile[r * kTileWidth + c] = 0;
    }
    if (c > run) storage_->ReadTile(rows, columns.subspan(run, c - run), tile + run);
    run = c + 1;
  }
  for (size_t r = 0; r < rows.size(); ++r, tile += kTileWidth) {
    for (Index c = 0; c < count; ++c) tile[c] = (tile[c] - offsets[c]) * multipliers[c];
  }
}

Block Design::Multiply(IndexSpan rows, IndexSpan columns, const ConstBlockRef& coefficients) const {
  constexpr Index kBand = 256;
  Block product = Block::Zero(std::ssize(rows), coefficients.cols());
  for (Index first = 0; first < product.rows(); first += kBand) {
    const Block band = Dense(rows.subspan(first, std::min(kBand, product.rows() - first)), columns);
    AddProduct(band, coefficients, product.middleRows(first, band.rows()));
  }
  return product;
}

Block Design::Dense(IndexSpan rows, IndexSpan columns) const {
  constexpr Index kDepth = 128;
  Block dense(rows.size(), columns.size());
  ForEachRange(dense.rows(), 4 * static_cast<double>(dense.size()), [&](Range range) {
    Eigen::Matrix<double, kDepth, kTileWidth, Eigen::RowMajor> tile;
    for (Index i = range.begin; i < range.end; i += kDepth) {
      const Index depth = std::min(kDepth, range.end - i);
      for (Index c = 0; c < dense.cols(); c += kTileWidth) {
        const Index width = std::min(kTileWidth, dense.cols() - c);
        ReadTile(rows.subspan(i, depth), columns.subspan(c, width), tile.data());
        dense.block(i, c, depth, width) = tile.topLeftCorner(depth, width);
      }
    }
  });
  return dense;
}

void Design::Gram(IndexSpan columns, const Vector& weights, Precision precision,
                  BlockRef gram) const {
  const Indices groups(columns.size());
  if (IsSparse() && columns.size() > 32 && 8 * Entries(columns) > Entries(all_)) {
    SparseGramByRows(*this, columns, weights, gram);
  } else if (IsSparse()) {
    gram = CrossProducts(columns, columns, weights, groups);
    MirrorUpperTriangle(gram);
  } else {
    GroupedGram(columns, Vector(weights.cwiseSqrt()), groups, precision, gram);
  }
}

void Design::GroupedGram(IndexSpan columns, const ConstBlockRef& roots, IndexSpan groups,
                         Precision precision, BlockRef gram) const {
  Indices rows;
  for (Index i = 0; i < rows_; ++i) {
    if (!roots.row(i).isZero(0)) rows.push_back(i);
  }
  const auto read = [&](Range row_range, Range range, double* tile) {
    const IndexSpan chosen = IndexSpan(rows).subspan(row_range.begin, row_range.size());
    ReadTile(chosen, columns.subspan(range.begin, range.size()), tile);
    for (const Index i : chosen) {
      if (roots.cols() == 1) {
        const double root = roots(i, 0);
        for (Index c = 0; c < range.size(); ++c) tile[c] *= root;
      } else {
        for (Index c = 0; c < range.size(); ++c) tile[c] *= roots(i, groups[range.begin + c]);
      }
      tile += kTileWidth;
    }
  };
  ComputeGram(std::ssize(rows), read, precision, gram);
}

Block Design::RowGram(IndexSpan rows, IndexSpan columns, const Vector& row_roots,
                      const Vector& column_roots, Precision precision) const {
  const auto read_transposed = [&](Range column_range, Range row_range, double* tile) {
    double square[kTileWidth * kTileWidth];
    const double* roots = &row_roots[row_range.begin];
    for (Index first = column_range.begin; first < column_range.end; first += kTileWidth) {
      const Index count = std::min(kTileWidth, column_range.end - first);
      ReadTile(rows.subspan(row_range.begin, row_range.size()), columns.subspan(first, count),
               square);
      for (Index c = 0; c < count; ++c, tile += kTileWidth) {
        const double root = column_roots[first + c];
        for (Index r = 0; r < row_range.size(); ++r)
          tile[r] = root * roots[r] * square[r * kTileWidth + c];
      }
    }
  };
  Block gram(rows.size(), rows.size());
  ComputeGram(std::ssize(columns), read_transposed, precision, gram);
  return gram;
}

Block Design::CrossProducts(IndexSpan left, IndexSpan right, const ConstBlockRef& weights,
                            IndexSpan groups) const {
  const Index batch = IsSparse() ? 1024 : std::clamp<Index>(4'000'000 / rows_, 4, 64);
  Block products(left.size(), right.size());
  for (Index first = 0; first < products.cols(); first += batch) {
    CheckInterrupt();
    const Index count = std::min(batch, products.cols() - first);
    if (IsSparse()) {
      products.middleCols(first, count) = SparseCrossProducts(
          left, right.subspan(first, count), weights, groups.subspan(first, count));
      continue;
    }
    Block weighted = Dense(right.subspan(first, count));
    for (Index b = 0; b < count; ++b)
      weighted.col(b).array() *= weights.col(groups[first + b]).array();
    products.middleCols(first, count) = Correlate(left, weighted);
  }
  return products;
}

// With Z_j = m_j X_j + c_j, Z_a'W Z_b = m_a m_b X_a'W X_b + c_b Z_a'w + c_a Z_b'w - c_a c_b 1'w.
Block Design::SparseCrossProducts(IndexSpan left, IndexSpan right, const ConstBlockRef& weights,
                                  IndexSpan groups) const {
  const Stored rows = StoredPart(left);
  const Stored columns = StoredPart(right);
  Indices stored_groups;
  for (const Index b : columns.positions) stored_groups.push_back(groups[b]);
  Block stored(rows.columns.size(), columns.columns.size());
  if (stored.size() > 0) {
    sparse_->CrossProducts(rows.columns, columns.columns, weights, stored_groups, stored);
  }
  Block products = Block::Zero(std::ssize(left), std::ssize(right));
  products(rows.positions, columns.positions) = stored;

  const Block left_sums = Correlate(left, weights);
  const Block right_sums = Correlate(right, weights);
  const Vector totals = weights.colwise().sum();
  const Vector multipliers = Gather(multipliers_, left);
  const Vector constants = -Gather(offsets_, left).cwiseProduct(multipliers);
  for (Index b = 0; b < products.cols(); ++b) {
    const Index k = groups[b];
    const double constant = FloatOffset(right[b]);
    products.col(b) = multipliers_[right[b]] * multipliers.cwiseProduct(products.col(b)) +
                      constant * left_sums.col(k) +
                      (right_sums(b, k) - constant * totals[k]) * constants;
  }
  return products;
}

std::unique_ptr<FloatColumns> Design::ToFloat(IndexSpan columns,
                                              const Eigen::VectorXf& roots) const {
  return storage_->ToFloat({columns, offsets_, multipliers_, roots});
}

}  // namespace nadir
