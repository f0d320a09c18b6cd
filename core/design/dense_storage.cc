// Dense matrices of float or double, by rows or by columns.
#include <algorithm>
#include <atomic>

#include "core/design/storage.h"
#include "core/linalg/buffer.h"
#include "core/linalg/lines.h"

namespace nadir {
namespace {

template <class T>
using Line = Eigen::Map<const Eigen::Array<T, Eigen::Dynamic, 1>>;

class DenseFloatColumns final : public FloatColumns {
 public:
  template <class T>
  DenseFloatColumns(const ColumnRecipe& recipe, const std::vector<const T*>& lines)
      : FloatColumns(std::ssize(lines)), rows_(recipe.roots.size()), values_(lines.size() * rows_) {
    const Index count = std::ssize(lines);
    ForEachRange(count, static_cast<double>(count * rows_), [&](Range range) {
      for (Index s = range.begin; s < range.end; ++s) {
        const Index j = recipe.columns[s];
        const auto centered = Line<T>(lines[s], rows_).template cast<double>() - recipe.centers[j];
        Column(s) =
            (centered * recipe.multipliers[j]).template cast<float>() * recipe.roots.array();
        sums[s] = (Column(s) * recipe.roots.array()).sum();
        squares[s] = Column(s).square().sum();
      }
    });
  }

  float Dot(Index s, const float* vector) const override {
    return (Column(s) * Line<float>(vector, rows_)).sum();
  }
  void Add(Index s, float step, float* vector) const override {
    Eigen::Map<Eigen::ArrayXf>(vector, rows_) += step * Column(s);
  }

 private:
  Eigen::Map<Eigen::ArrayXf> Column(Index s) const { return {&values_[s * rows_], rows_}; }

  Index rows_;
  Buffer<float> values_;
};

// Work on few columns reads them as columns, which a matrix stored by rows copies out on first use.
// Work on most of such a matrix reads its rows.
template <class T>
class DenseStorage final : public Storage {
 public:
  DenseStorage(Index rows, std::vector<const T*> columns, std::vector<const T*> row_lines = {},
               Block owned = {})
      : rows_(rows),
        row_lines_(std::move(row_lines)),
        columns_(std::move(columns)),
        shifts_(Vector::Zero(width())),
        owned_(std::move(owned)) {}

  Moments Measure(const Vector& weights) override {
    const Index pivot = PivotRow(weights);
    Array pivots(width());
    for (Index j = 0; j < width(); ++j)
      pivots[j] = ByRows() ? row_lines_[pivot][j] : columns_[j][pivot];
    Array sums = Array::Zero(width());
    Array squares = sums;
    if (ByRows()) {
      SumRows(weights, pivots, sums, squares);
    } else {
      SumColumns(weights, pivots, sums, squares);
    }
    return {pivots + sums, squares - sums.square()};
  }

  bool Shift(Index column, double amount) override {
    if (std::is_same_v<T, float>) return false;
    const T* old = Fetch({&column, 1})[0];
    T* copy = copies_.emplace_back(rows_).data();
    for (Index i = 0; i < rows_; ++i) copy[i] = static_cast<T>(old[i] - amount);
    columns_[column] = copy;
    shifts_[column] = amount;
    return true;
  }

  void AddProduct(IndexSpan columns, const ConstBlockRef& coefficients,
                  BlockRef out) const override {
    if (!RowsAreCheaper(columns)) return AddCombinations<T>(Fetch(columns), 0, coefficients, out);
    Block spread = Block::Zero(width(), out.cols());
    for (Index s = 0; s < coefficients.rows(); ++s) {
      if (shifts_[columns[s]] == 0) {
        spread.row(columns[s]) = coefficients.row(s);
      } else {
        AddCombinations<T>({&columns_[columns[s]], 1}, 0, coefficients.middleRows(s, 1), out);
      }
    }
    Block product(rows_, out.cols());
    Dots<T>(row_lines_, 0, spread, product);
    out += product;
  }

  void Correlate(IndexSpan columns, const ConstBlockRef& vectors, BlockRef out) const override {
    if (!RowsAreCheaper(columns)) return Dots<T>(Fetch(columns), 0, vectors, out);
    Block all = Block::Zero(width(), out.cols());
    AddCombinations<T>(row_lines_, 0, vectors, all);
    for (Index v = 0; v < out.cols(); ++v) {
      for (Index s = 0; s < out.rows(); ++s) out(s, v) = all(columns[s], v);
    }
    for (Index s = 0; s < out.rows(); ++s) {
      if (shifts_[columns[s]] == 0) continue;
      Dots<T>({&columns_[columns[s]], 1}, 0, vectors, out.middleRows(s, 1));
    }
  }

  void ReadTile(IndexSpan rows, IndexSpan columns, double* tile) const override {
    if (!has_read_tiles_) has_read_tiles_ = true;
    const Index count = std::ssize(columns);
    const bool is_run = std::adjacent_find(columns.begin(), columns.end(), [](Index a, Index b) {
                          return b != a + 1;
                        }) == columns.end();
    if (ByRows() && is_run && !rows.empty()) {
      const double* shifts = &shifts_[columns[0]];
      // What is read next: the same columns of as many short rows again, or more of long ones.
      const bool are_short = width() <= 256 && rows.back() - rows[0] < std::ssize(rows);
      const Index ahead = are_short ? std::ssize(rows) * width() : kTileWidth;
      for (const Index i : rows) {
        const T* row = row_lines_[i] + columns[0];
        for (Index c = 0; c < count; c += 8) __builtin_prefetch(row + c + ahead, 0, 2);
        for (Index c = 0; c < count; ++c) tile[c] = row[c] - shifts[c];
        tile += kTileWidth;
      }
      return;
    }
    for (Index c = 0; c < count; ++c) {
      const Index j = columns[c];
      if (const T* line = columns_[j]) {
        for (size_t r = 0; r < rows.size(); ++r) tile[r * kTileWidth + c] = line[rows[r]];
      } else {
        for (size_t r = 0; r < rows.size(); ++r) tile[r * kTileWidth + c] = row_lines_[rows[r]][j];
      }
    }
  }

  std::unique_ptr<FloatColumns> ToFloat(const ColumnRecipe& recipe) const override {
    return std::make_unique<DenseFloatColumns>(recipe, Fetch(recipe.columns));
  }

  Matrix Source() const override {
    if (!ByRows()) return {};
    return DenseMatrix{.columns = width(), .values = std::span(row_lines_[0], rows_ * width())};
  }
  double EntryBytes() const override { return sizeof(T); }

 private:
  Index width() const { return std::ssize(columns_); }
  bool ByRows() const { return !row_lines_.empty(); }

  void SumColumns(const Vector& weights, const Array& pivots, Array& sums, Array& squares) const {
    ForEachRange(width(), static_cast<double>(rows_ * width()), [&](Range range) {
      for (Index j = range.begin; j < range.end; ++j) {
        constexpr Index kLanes = simd::kLanes<double>;
        const T* column = columns_[j];
        const double pivot = pivots[j];
        simd::Pack<double> sum = {};
        simd::Pack<double> square = {};
        Index i = 0;
        for (; i + kLanes <= rows_; i += kLanes) {
          const auto offset = simd::Load<double>(column + i) - pivot;
          const auto weighted = simd::Load<double>(weights.data() + i) * offset;
          sum += weighted;
          square += weighted * offset;
        }
        sums[j] = simd::Sum<double>(sum);
        squares[j] = simd::Sum<double>(square);
        for (; i < rows_; ++i) {
          const double offset = column[i] - pivot;
          sums[j] += weights[i] * offset;
          squares[j] += weights[i] * offset * offset;
        }
      }
    });
  }

  void SumRows(const Vector& weights, const Array& pivots, Array& sums, Array& squares) const {
    const int parts = PartsFor(static_cast<double>(rows_ * width()));
    std::vector<Block> partial(parts);
    ForEachPart(parts, [&](int part) {
      partial[part].setZero(width(), 2);
      double* sum = partial[part].data();
      double* square = sum + width();
      const Range range = PartOf(rows_, part, parts);
      // Four rows at a time, the last of them repeated at weight 0 to fill the group.
      for (Index i = range.begin; i < range.end; i += 4) {
        const T* lines[4];
        double shares[4];
        for (Index r = 0; r < 4; ++r) {
          lines[r] = row_lines_[std::min(i + r, range.end - 1)];
          shares[r] = i + r < range.end ? weights[i + r] : 0;
        }
#pragma omp simd
        for (Index j = 0; j < pivots.size(); ++j) {
#pragma GCC unroll 4
          for (int r = 0; r < 4; ++r) {
            const double offset = lines[r][j] - pivots[j];
            sum[j] += shares[r] * offset;
            square[j] += shares[r] * offset * offset;
          }
        }
      }
    });
    for (const Block& part : partial) {
      sums += part.col(0).array();
      squares += part.col(1).array();
    }
  }

  // Once many columns are copied out, reading the rows as well only crowds the cache. Short rows
  // are slow to read, so they serve for the first few passes only. Work that has read tiles is on a
  // Gram matrix or a copy, and may soon be over: rows then serve until they have wasted about as
  // much as copying the columns would cost.
  bool RowsAreCheaper(IndexSpan columns) const {
    constexpr int kCopyCost = 24;
    if (!ByRows() || 8 * std::ssize(columns) <= width()) return false;
    if (3 * std::count(columns_.begin(), columns_.end(), nullptr) <= 2 * width()) return false;
    if (2 * std::ssize(columns) > width())
      return width() >= 128 || ++waste_ <= (has_read_tiles_ ? kCopyCost : 4);
    const auto is_absent = [&](Index j) { return !columns_[j]; };
    return has_read_tiles_ &&
           8 * std::count_if(columns.begin(), columns.end(), is_absent) > width() &&
           (waste_ += kCopyCost / 3) <= kCopyCost;
  }

  std::vector<const T*> Fetch(IndexSpan columns) const {
    Indices absent;
    std::copy_if(columns.begin(), columns.end(), std::back_inserter(absent),
                 [&](Index j) { return !columns_[j]; });
    if (!absent.empty()) CopyOut(absent);
    std::vector<const T*> lines(columns.size());
    for (size_t s = 0; s < lines.size(); ++s) lines[s] = columns_[columns[s]];
    return lines;
  }

  void CopyOut(Indices& absent) const {
    constexpr Index kBand = 16;
    std::sort(absent.begin(), absent.end());
    const Index stride = (rows_ + kBand - 1) / kBand * kBand;
    const Index count = std::ssize(absent);
    T* copy = copies_.emplace_back(count * stride).data();
    ForEachRange(rows_, 8 * static_cast<double>(rows_ * count), [&](Range range) {
      for (Index first = range.begin; first < range.end; first += kBand) {
        const Index end = std::min(first + kBand, range.end);
        for (Index s = 0; s < count; ++s) {
          for (Index i = first; i < end; ++i) copy[s * stride + i] = row_lines_[i][absent[s]];
        }
      }
    });
    for (Index s = 0; s < count; ++s) columns_[absent[s]] = copy + s * stride;
  }

  Index rows_;
  std::vector<const T*> row_lines_;        // Empty for a matrix stored by columns.
  mutable std::vector<const T*> columns_;  // Null for one that is not copied out yet.
  mutable std::vector<Buffer<T>> copies_;
  mutable Index waste_ = 0;
  mutable std::atomic<bool> has_read_tiles_ = false;
  Vector shifts_;  // Taken off the columns, but not off the rows.
  Block owned_;
};

template <class T>
std::vector<const T*> EvenLines(const T* first, Index count, Index length) {
  std::vector<const T*> lines(count);
  for (Index l = 0; l < count; ++l) lines[l] = first + l * length;
  return lines;
}

}  // namespace

std::unique_ptr<Storage> MakeStorage(Index rows, const DenseMatrix& matrix) {
  const auto make = [&]<class T>(std::span<const T> values) -> std::unique_ptr<Storage> {
    if (matrix.column_major) {
      return std::make_unique<DenseStorage<T>>(rows,
                                               EvenLines(values.data(), matrix.columns, rows));
    }
    return std::make_unique<DenseStorage<T>>(rows, std::vector<const T*>(matrix.columns),
                                             EvenLines(values.data(), rows, matrix.columns));
  };
  return std::visit(make, matrix.values);
}

std::unique_ptr<Storage> MakeStorage(Index rows, const ColumnList& matrix) {
  return std::make_unique<DenseStorage<double>>(rows, matrix.columns);
}

std::unique_ptr<Storage> MakeStorage(Block matrix) {
  const Index rows = matrix.rows();
  auto columns = EvenLines<double>(matrix.data(), matrix.cols(), rows);
  return std::make_unique<DenseStorage<double>>(rows, std::move(columns),
                                                std::vector<const double*>(), std::move(matrix));
}

}  // namespace nadir
