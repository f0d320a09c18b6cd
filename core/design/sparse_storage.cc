// Sparse matrices, copied into compressed columns.
#include <algorithm>

#include "core/design/shared_columns.h"
#include "core/linalg/buffer.h"
#include "core/linalg/lock_free.h"
#include "core/linalg/share_out.h"

namespace nadir {
namespace {

// Line l is the entries [starts[l], starts[l + 1]).
template <class T>
struct Compressed {
  // `counts` holds 0 and then each line's length.
  explicit Compressed(Indices counts) : starts(std::move(counts)) {
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    positions = Buffer<int32_t>(starts.back());
    values = Buffer<T>(starts.back());
  }

  // As locals: the compiler would load the members again after every atomic access.
  std::pair<const int32_t*, const T*> Arrays() const { return {positions.data(), values.data()}; }

  template <class Access = OwnAccess>
  T Dot(Index line, const T* vector) const {
    const auto [rows, entries] = Arrays();
    T sums[4] = {};
    Index k = starts[line];
    const Index end = starts[line + 1];
    for (; k + 4 <= end; k += 4) {
      __builtin_prefetch(entries + k + 256, 0, 3);
      __builtin_prefetch(rows + k + 256, 0, 3);
      for (int u = 0; u < 4; ++u) sums[u] += entries[k + u] * Access::Load(vector[rows[k + u]]);
    }
    for (; k < end; ++k) sums[0] += entries[k] * Access::Load(vector[rows[k]]);
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
  }

  template <class Access = OwnAccess>
  void Add(Index line, T step, T* __restrict vector) const {
    const auto [rows, entries] = Arrays();
    __builtin_prefetch(entries + starts[line] + 256, 0, 3);
    __builtin_prefetch(rows + starts[line] + 256, 0, 3);
    for (Index k = starts[line], end = starts[line + 1]; k < end; ++k) {
      Access::Add(vector[rows[k]], step * entries[k]);
    }
  }

  template <class Visit>
  void ForEach(Index line, const Visit& visit) const {
    for (Index k = starts[line], end = starts[line + 1]; k < end; ++k)
      visit(positions[k], values[k]);
  }

  Indices starts;
  Buffer<int32_t> positions;
  Buffer<T> values;
};

struct SparseFloatColumns final : SharedColumns {
  explicit SparseFloatColumns(Indices counts)
      : SharedColumns(std::ssize(counts) - 1), columns(std::move(counts)) {}

  float Dot(Index s, const float* vector) const override { return columns.Dot(s, vector); }
  void Add(Index s, float step, float* vector) const override { columns.Add(s, step, vector); }
  float SharedDot(Index s, const float* vector) const override {
    return columns.Dot<SharedAccess>(s, vector);
  }
  void SharedAdd(Index s, float step, float* vector) const override {
    columns.Add<SharedAccess>(s, step, vector);
  }

  Compressed<float> columns;
};

// The columns as lines, column j being line lines[j]. Short ones are grouped by length: a pass over
// many of them is otherwise spent on mispredicted branches.
Compressed<double> Transposed(Index rows, const SparseMatrix& matrix, std::vector<int32_t>& lines) {
  constexpr int32_t kLong = 64;
  std::vector<int32_t> lengths(matrix.columns);
  for (const int32_t j : matrix.indices) ++lengths[j];
  int32_t first_lines[kLong + 2] = {};
  for (const int32_t length : lengths) ++first_lines[std::min(length, kLong) + 1];
  std::partial_sum(first_lines, first_lines + kLong + 2, first_lines);
  Indices counts(matrix.columns + 1);
  for (const int32_t length : lengths) {
    counts[lines.emplace_back(first_lines[std::min(length, kLong)]++) + 1] = length;
  }
  Compressed<double> columns(std::move(counts));

  // Each thread fills the columns of one range, which a row holds side by side.
  const auto fill = [&](auto values) {
    ForEachRange(matrix.columns, static_cast<double>(values.size()), [&](Range range) {
      Indices next(range.size());
      for (Index j = range.begin; j < range.end; ++j)
        next[j - range.begin] = columns.starts[lines[j]];
      const int32_t* indices = matrix.indices.data();
      for (Index i = 0; i < rows; ++i) {
        const int32_t* end = indices + matrix.row_starts[i + 1];
        for (const int32_t* j = std::lower_bound(indices + matrix.row_starts[i], end, range.begin);
             j != end && *j < range.end; ++j) {
          const Index at = next[*j - range.begin]++;
          columns.positions[at] = static_cast<int32_t>(i);
          columns.values[at] = values[j - indices];
        }
      }
    });
  };
  std::visit(fill, matrix.values);
  return columns;
}

class CompressedColumns final : public SparseStorage {
 public:
  CompressedColumns(Index rows, const SparseMatrix& matrix)
      : rows_(rows), source_(matrix), columns_(Transposed(rows, matrix, lines_)) {}

  Moments Measure(const Vector& weights) override {
    const Index width = std::ssize(columns_.starts) - 1;
    const Index used_rows = (weights.array() > 0).count();
    Moments moments{Vector(width), Vector(width)};
    ShareOut(width, PartsFor(static_cast<double>(columns_.starts.back())), [&](int, Index j) {
      const double mean = columns_.Dot(lines_[j], weights.data());
      double sum = 0;
      double squares = 0;
      double present = 0;
      Index used = 0;
      columns_.ForEach(lines_[j], [&](Index i, double value) {
        sum += weights[i] * (value - mean);
        squares += weights[i] * (value - mean) * (value - mean);
        present += weights[i];
        used += weights[i] > 0 ? 1 : 0;
      });
      const double absent = used == used_rows ? 0 : std::max(1 - present, 0.0);
      sum -= absent * mean;
      moments.means[j] = mean + sum;
      moments.variances[j] = squares + absent * mean * mean - sum * sum;
    });
    return moments;
  }

  bool Shift(Index column, double amount) override {
    if (Entries(column) < rows_) return false;
    Eigen::Map<Array>(&columns_.values[columns_.starts[lines_[column]]], rows_) -= amount;
    return true;
  }

  void AddProduct(IndexSpan columns, const ConstBlockRef& coefficients,
                  BlockRef out) const override {
    const bool takes_all = TakesAll(columns);
    const int parts = PartsFor(Work(columns) - static_cast<double>(rows_));
    std::vector<Vector> partial(parts);
    Vector by_line = Vector::Zero(takes_all ? std::ssize(lines_) : 0);
    for (Index v = 0; v < out.cols(); ++v) {
      for (int part = 1; part < parts; ++part) partial[part].setZero(rows_);
      const auto add = [&](int part, Index line, double step) {
        if (step != 0) columns_.Add(line, step, part == 0 ? &out(0, v) : partial[part].data());
      };
      if (takes_all) {
        ForEachRange(coefficients.rows(), 4 * static_cast<double>(columns.size()),
                     [&](Range range) {
                       for (Index s = range.begin; s < range.end; ++s)
                         by_line[lines_[columns[s]]] = coefficients(s, v);
                     });
        ShareOut(by_line.size(), parts,
                 [&](int part, Index line) { add(part, line, by_line[line]); });
      } else {
        ShareOut(std::ssize(columns), parts,
                 [&](int part, Index s) { add(part, lines_[columns[s]], coefficients(s, v)); });
      }
      for (int part = 1; part < parts; ++part) out.col(v) += partial[part];
    }
  }

  void Correlate(IndexSpan columns, const ConstBlockRef& vectors, BlockRef out) const override {
    const bool takes_all = TakesAll(columns);
    const int parts = PartsFor(Work(columns));
    Vector by_line(takes_all ? lines_.size() : 0);
    for (Index v = 0; v < out.cols(); ++v) {
      const double* vector = vectors.col(v).data();
      if (takes_all) {
        ShareOut(by_line.size(), parts,
                 [&](int, Index line) { by_line[line] = columns_.Dot(line, vector); });
        ForEachRange(out.rows(), 4 * static_cast<double>(out.rows()), [&](Range range) {
          for (Index s = range.begin; s < range.end; ++s) out(s, v) = by_line[lines_[columns[s]]];
        });
      } else {
        ShareOut(out.rows(), parts,
                 [&](int, Index s) { out(s, v) = columns_.Dot(lines_[columns[s]], vector); });
      }
    }
  }

  void ReadTile(IndexSpan rows, IndexSpan columns, double* tile) const override {
    for (size_t c = 0; c < columns.size(); ++c) {
      const int32_t* positions = columns_.positions.data();
      const int32_t* at = positions + columns_.starts[lines_[columns[c]]];
      const int32_t* end = positions + columns_.starts[lines_[columns[c]] + 1];
      for (size_t r = 0; r < rows.size(); ++r) {
        if (at != end && *at < rows[r]) at = std::lower_bound(at, end, rows[r]);
        tile[r * kTileWidth + c] =
            at != end && *at == rows[r] ? columns_.values[at++ - positions] : 0;
      }
    }
  }

  std::unique_ptr<FloatColumns> ToFloat(const ColumnRecipe& recipe) const override {
    Indices counts = {0};
    for (const Index j : recipe.columns) counts.push_back(Entries(j));
    auto floats = std::make_unique<SparseFloatColumns>(std::move(counts));
    Compressed<float>& copy = floats->columns;
    ShareOut(std::ssize(recipe.columns), PartsFor(Work(recipe.columns)), [&](int, Index s) {
      const double multiplier = recipe.multipliers[recipe.columns[s]];
      Index at = copy.starts[s];
      double sum = 0;
      double square = 0;
      columns_.ForEach(lines_[recipe.columns[s]], [&](int32_t i, double value) {
        const float entry = static_cast<float>(value * multiplier) * recipe.roots[i];
        copy.positions[at] = i;
        copy.values[at++] = entry;
        sum += entry * recipe.roots[i];
        square += entry * entry;
      });
      floats->sums[s] = sum;
      floats->squares[s] = square;
    });
    return floats;
  }

  Matrix Source() const override { return source_; }
  double EntryBytes() const override { return sizeof(double) + sizeof(int32_t); }
  Index Entries(Index column) const override {
    return columns_.starts[lines_[column] + 1] - columns_.starts[lines_[column]];
  }

  // With the right columns turned into rows, only entries that share a row ever meet.
  void CrossProducts(IndexSpan left, IndexSpan right, const ConstBlockRef& weights,
                     IndexSpan groups, BlockRef out) const override {
    Indices counts(rows_ + 1);
    for (const Index j : right)
      columns_.ForEach(lines_[j], [&](Index i, double) { ++counts[i + 1]; });
    Compressed<double> by_row(std::move(counts));
    Indices next = by_row.starts;
    for (size_t b = 0; b < right.size(); ++b) {
      columns_.ForEach(lines_[right[b]], [&](Index i, double value) {
        by_row.positions[next[i]] = static_cast<int32_t>(b);
        by_row.values[next[i]++] = value * weights(i, groups[b]);
      });
    }
    Block transposed = Block::Zero(out.cols(), out.rows());
    ShareOut(std::ssize(left), PartsFor(Work(left)), [&](int, Index a) {
      columns_.ForEach(lines_[left[a]],
                       [&](Index i, double x) { by_row.Add(i, x, &transposed(0, a)); });
    });
    out = transposed.transpose();
  }

 private:
  // For most of the columns, it is quicker to go through all the lines as they lie in memory.
  bool TakesAll(IndexSpan columns) const { return 2 * columns.size() > lines_.size(); }

  double Work(IndexSpan columns) const {
    if (TakesAll(columns)) return 2 * static_cast<double>(columns_.starts.back());
    Index entries = 0;
    for (const Index j : columns) entries += Entries(j);
    return 2 * static_cast<double>(entries);
  }

  Index rows_;
  SparseMatrix source_;
  std::vector<int32_t> lines_;  // Of each column.
  Compressed<double> columns_;
};

}  // namespace

std::unique_ptr<Storage> MakeStorage(Index rows, const SparseMatrix& matrix) {
  // From a third full, a dense copy is several times faster and at most twice as large.
  if (3 * std::ssize(matrix.indices) < rows * matrix.columns) {
    return std::make_unique<CompressedColumns>(rows, matrix);
  }
  Block dense = Block::Zero(rows, matrix.columns);
  const auto fill = [&](auto values) {
    for (Index i = 0; i < rows; ++i) {
      for (Index k = matrix.row_starts[i]; k < matrix.row_starts[i + 1]; ++k) {
        dense(i, matrix.indices[k]) = values[k];
      }
    }
  };
  std::visit(fill, matrix.values);
  return MakeStorage(std::move(dense));
}

}  // namespace nadir
