#include "core/design/rows.h"

#include <algorithm>

#include "core/linalg/buffer.h"
#include "core/linalg/parallel.h"

namespace nadir {
namespace {

template <class T>
class DenseRows final : public Rows {
 public:
  DenseRows(const Design& design, const T* values)
      : Rows(design.ones()),
        values_(values),
        offsets_(design.centers().data()),
        multipliers_(design.multipliers().data()) {}

  // From a storage by columns.
  explicit DenseRows(const Design& design)
      : Rows(design.ones()),
        copy_(design.rows() * design.ones()),
        values_(copy_.data()),
        offsets_(design.offsets().data()),
        multipliers_(design.multipliers().data()) {
    constexpr Index kDepth = 128;
    const Index width = design.ones();
    const Indices rows = Consecutive(design.rows());
    const Indices columns = Consecutive(width);
    ForEachRange(design.rows(), 4 * static_cast<double>(design.rows() * width), [&](Range range) {
      double tile[kDepth * kTileWidth];
      for (Index i = range.begin; i < range.end; i += kDepth) {
        const Index depth = std::min(kDepth, range.end - i);
        for (Index j = 0; j < width; j += kTileWidth) {
          const Index count = std::min(kTileWidth, width - j);
          design.storage().ReadTile(IndexSpan(rows).subspan(i, depth),
                                    IndexSpan(columns).subspan(j, count), tile);
          for (Index r = 0; r < depth; ++r)
            std::copy_n(tile + r * kTileWidth, count, &copy_[(i + r) * width + j]);
        }
      }
    });
  }

  bool IsSparse() const override { return false; }
  Row Read(Index i, double* __restrict scratch) const override {
    const Index width = constants_.size();
    const T* row = values_ + i * width;
    for (Index j = 0; j < width; ++j) scratch[j] = (row[j] - offsets_[j]) * multipliers_[j];
    return {nullptr, scratch, width};
  }
  void Prefetch(Index i) const override {
    PrefetchStretch(values_ + i * constants_.size(), constants_.size());
  }

 private:
  Buffer<T> copy_;
  const T* values_;
  const double* offsets_;
  const double* multipliers_;
};

// Still at two bits a call. Byte b of a row holds the markers b, b + bytes, b + 2 bytes and
// b + 3 bytes, so that each quarter of the row decodes with one shift.
class GenotypeRows final : public Rows {
 public:
  GenotypeRows(const Design& design, const GenotypeMatrix& matrix)
      : Rows(design.ones()),
        design_(design),
        means_(design.storage().Imputed()),
        bytes_((design.ones() + 3) / 4),
        calls_(design.rows() * bytes_) {
    constexpr Index kBand = 256;
    const Index marker_bytes = (design.rows() + 3) / 4;
    ForEachRange(design.rows(), static_cast<double>(design.rows() * design.ones()), [&](Range all) {
      for (Index first = all.begin; first < all.end; first += kBand) {
        for (Index b = 0; b < bytes_; ++b) {
          for (Index j = b, shift = 0; j < design.ones(); j += bytes_, shift += 2) {
            const uint8_t* marker = &matrix.calls[j * marker_bytes];
            for (Index i = first; i < std::min(first + kBand, all.end); ++i)
              calls_[i * bytes_ + b] |= ((marker[i / 4] >> (i % 4 * 2)) & 3) << shift;
          }
        }
      }
    });
  }

  bool IsSparse() const override { return false; }
  Row Read(Index i, double* __restrict scratch) const override {
    const Index width = constants_.size();
    const uint8_t* calls = calls_.data() + i * bytes_;
    const double* means = means_.data();
    const double* centers = design_.centers().data();
    const double* multipliers = design_.multipliers().data();
    for (Index first = 0, shift = 0; first < width; first += bytes_, shift += 2) {
      for (Index j = first, end = std::min(first + bytes_, width); j < end; ++j) {
        const int code = (calls[j - first] >> shift) & 3;
        const double mean = means[j];
        scratch[j] = ((code == 1 ? mean : (4 - code) >> 1) - centers[j]) * multipliers[j];
      }
    }
    return {nullptr, scratch, width};
  }
  void Prefetch(Index i) const override { PrefetchStretch(calls_.data() + i * bytes_, bytes_); }

 private:
  const Design& design_;
  std::vector<double> means_;
  Index bytes_;  // Of a row.
  std::vector<uint8_t> calls_;
};

class SparseRows final : public Rows {
 public:
  SparseRows(const Design& design, const SparseMatrix& matrix)
      : Rows(design.ones()), starts_(matrix.row_starts.data()), columns_(matrix.indices.data()) {
    std::vector<int32_t> filled;
    bool is_unscaled = true;
    for (Index j = 0; j < design.ones(); ++j) {
      is_unscaled = is_unscaled && (design.multipliers()[j] == 1 || design.Entries({&j, 1}) == 0);
      constants_[j] = -design.centers()[j] * design.multipliers()[j];
      if (constants_[j] == 0 || 2 * design.Entries({&j, 1}) <= static_cast<double>(design.rows()))
        continue;
      constants_[j] = 0;
      filled.push_back(static_cast<int32_t>(j));
    }
    const auto* doubles = std::get_if<std::span<const double>>(&matrix.values);
    if (!filled.empty()) {
      std::visit([&](auto values) { FillIn(design, filled, values); }, matrix.values);
    } else if (doubles != nullptr && is_unscaled) {
      values_ = doubles->data();
    } else {
      std::visit([&](auto values) { Scale(design, values); }, matrix.values);
    }
  }

  bool IsSparse() const override { return true; }
  Row Read(Index i, double* /*scratch*/) const override {
    return {columns_ + starts_[i], values_ + starts_[i], starts_[i + 1] - starts_[i]};
  }
  void Prefetch(Index i) const override { nadir::Prefetch(Read(i, nullptr)); }

 private:
  template <class T>
  void Scale(const Design& design, std::span<const T> values) {
    own_values_ = Buffer<double>(values.size());
    ForEachRange(std::ssize(values), static_cast<double>(values.size()), [&](Range range) {
      for (Index k = range.begin; k < range.end; ++k)
        own_values_[k] = values[k] * design.multipliers()[columns_[k]];
    });
    values_ = own_values_.data();
  }

  // The filled columns are more than half full, so this at most doubles their entries.
  template <class T>
  void FillIn(const Design& design, const std::vector<int32_t>& filled, std::span<const T> values) {
    const size_t room = values.size() + design.rows() * filled.size();
    own_values_ = Buffer<double>(room);
    own_columns_ = Buffer<int32_t>(room);
    Index count = 0;
    const auto append = [&](int32_t j, double value) {
      own_columns_[count] = j;
      own_values_[count++] = value * design.multipliers()[j];
    };
    for (Index i = 0; i < design.rows(); ++i) {
      own_starts_.push_back(count);
      Index k = starts_[i];
      const Index end = starts_[i + 1];
      for (const int32_t j : filled) {
        for (; k < end && columns_[k] < j; ++k) append(columns_[k], values[k]);
        append(j, (k < end && columns_[k] == j ? values[k++] : 0) - design.centers()[j]);
      }
      for (; k < end; ++k) append(columns_[k], values[k]);
    }
    own_starts_.push_back(count);
    starts_ = own_starts_.data();
    columns_ = own_columns_.data();
    values_ = own_values_.data();
  }

  const int64_t* starts_;
  const int32_t* columns_;
  const double* values_ = nullptr;
  std::vector<int64_t> own_starts_;
  Buffer<int32_t> own_columns_;
  Buffer<double> own_values_;
};

}  // namespace

std::unique_ptr<Rows> MakeRows(const Design& design) {
  const Matrix source = design.storage().Source();
  if (const auto* sparse = std::get_if<SparseMatrix>(&source))
    return std::make_unique<SparseRows>(design, *sparse);
  if (const auto* genotypes = std::get_if<GenotypeMatrix>(&source))
    return std::make_unique<GenotypeRows>(design, *genotypes);
  if (const auto* dense = std::get_if<DenseMatrix>(&source)) {
    const auto view = [&]<class T>(std::span<const T> values) -> std::unique_ptr<Rows> {
      return std::make_unique<DenseRows<T>>(design, values.data());
    };
    return std::visit(view, dense->values);
  }
  if (design.storage().EntryBytes() == sizeof(float))
    return std::make_unique<DenseRows<float>>(design);
  return std::make_unique<DenseRows<double>>(design);
}

}  // namespace nadir
