// Genotypes at two bits a call, decoded in registers or a few markers at a time.
#include <algorithm>
#include <array>
#include <bit>

#include "core/design/storage.h"
#include "core/linalg/buffer.h"
#include "core/linalg/lines.h"

namespace nadir {
namespace {

using FloatPack = simd::Pack<float>;
constexpr Index kCalls = simd::kLanes<float>;  // In a register.

// The values of the codes 0 to 3: two copies, missing, one copy and none.
using CodeValues = std::array<float, 4>;

// One marker's calls as numbers.
class Marker {
 public:
  Marker(const uint8_t* calls, const CodeValues& values) : calls_(calls) {
    for (int lane = 0; lane < kCalls; ++lane) {
      table_[lane] = values[lane % 4];
      shifts_[lane] = 2 * lane;
    }
  }

  float operator[](Index row) const { return table_[(calls_[row / 4] >> (row % 4 * 2)) & 3]; }

  // The calls from `row`, a multiple of kCalls.
  FloatPack PackAt(Index row) const {
    uint32_t bits = 0;
    std::memcpy(&bits, calls_ + static_cast<size_t>(row) / 4, kCalls / 4);
    return simd::Lookup(table_, bits >> shifts_);
  }

  void Decode(Index rows, float* out) const {
    Index i = 0;
    for (; i + kCalls <= rows; i += kCalls) simd::Store(PackAt(i), out + i);
    for (; i < rows; ++i) out[i] = (*this)[i];
  }

 private:
  const uint8_t* calls_;
  FloatPack table_;
  simd::Pack<uint32_t> shifts_;
};

// A marker's product with one vector, for registers that hold the four values in double precision.
double DotCalls(const uint8_t* calls, const CodeValues& values, const double* vector, Index rows) {
  constexpr int kLanes = simd::kLanes<double>;
  constexpr int kPacks = 32 / kLanes;  // In a word.
  simd::Pack<double> table;
  simd::Pack<uint64_t> shifts;
  for (int lane = 0; lane < kLanes; ++lane) {
    table[lane] = values[lane % 4];
    shifts[lane] = uint64_t{2} * lane;
  }
  simd::Pack<double> sums[4] = {};
  Index i = 0;
  for (; i + 32 <= rows; i += 32) {
    uint64_t word = 0;
    std::memcpy(&word, calls + static_cast<size_t>(i) / 4, sizeof word);
    for (Index k = 0; k < kPacks; ++k) {
      sums[k % 4] += simd::Lookup(table, word >> (shifts + 2 * k * kLanes)) *
                     simd::Load<double>(vector + i + k * kLanes);
    }
  }
  double sum = simd::Sum<double>((sums[0] + sums[1]) + (sums[2] + sums[3]));
  for (; i < rows; ++i) sum += values[(calls[i / 4] >> (i % 4 * 2)) & 3] * vector[i];
  return sum;
}

class PackedFloatColumns final : public FloatColumns {
 public:
  PackedFloatColumns(std::vector<Marker> markers, const Eigen::VectorXf& roots)
      : FloatColumns(std::ssize(markers)),
        markers_(std::move(markers)),
        roots_(roots.data()),
        rows_(roots.size()) {
    ForEachRange(sums.size(), static_cast<double>(sums.size() * rows_) / 4, [&](Range range) {
      Eigen::VectorXf column(rows_);
      for (Index s = range.begin; s < range.end; ++s) {
        Add(s, 1, column.setZero().data());
        sums[s] = column.dot(roots);
        squares[s] = column.squaredNorm();
      }
    });
  }

  float Dot(Index s, const float* vector) const override {
    const Marker marker = markers_[s];
    FloatPack sums[4] = {};
    Index i = 0;
    for (; i + 4 * kCalls <= rows_; i += 4 * kCalls) {
      for (Index k = 0; k < 4; ++k) {
        const Index at = i + k * kCalls;
        sums[k] += Weighted(marker, at) * simd::Load<float>(vector + at);
      }
    }
    for (; i + kCalls <= rows_; i += kCalls)
      sums[0] += Weighted(marker, i) * simd::Load<float>(vector + i);
    float sum = simd::Sum<float>((sums[0] + sums[1]) + (sums[2] + sums[3]));
    for (; i < rows_; ++i) sum += marker[i] * roots_[i] * vector[i];
    return sum;
  }

  void Add(Index s, float step, float* __restrict vector) const override {
    const Marker marker = markers_[s];
    Index i = 0;
#pragma GCC unroll 4
    for (; i + kCalls <= rows_; i += kCalls) {
      simd::Store(simd::Load<float>(vector + i) + step * Weighted(marker, i), vector + i);
    }
    for (; i < rows_; ++i) vector[i] += step * marker[i] * roots_[i];
  }

 private:
  FloatPack Weighted(const Marker& marker, Index row) const {
    return marker.PackAt(row) * simd::Load<float>(roots_ + row);
  }

  std::vector<Marker> markers_;
  const float* roots_;
  Index rows_;
};

// A missing call takes the marker's mean, rounded to single precision.
class GenotypeStorage final : public Storage {
 public:
  GenotypeStorage(Index rows, const GenotypeMatrix& matrix)
      : rows_(rows), source_(matrix), means_(matrix.columns) {}

  Moments Measure(const Vector& weights) override {
    const Indices all = Consecutive(std::ssize(means_));
    // The weight of the people with 0, 1 and 2 copies.
    Block shares(all.size(), 3);
    const double largest = weights.maxCoeff();
    if ((weights.array() == largest || weights.array() == 0).all()) {
      shares = largest * CountCopies(weights);
    } else {
      const CodeValues indicators[3] = {{0, 0, 0, 1}, {0, 0, 1, 0}, {1, 0, 0, 0}};
      for (Index copies = 0; copies < 3; ++copies) {
        CorrelateAs(all, &indicators[copies], weights, shares.col(copies));
      }
    }
    Moments moments{Vector(all.size()), Vector(all.size())};
    for (const Index j : all) {
      const double called = shares.row(j).sum();
      const double mean = called > 0 ? (shares(j, 1) + 2 * shares(j, 2)) / called : 0;
      means_[j] = static_cast<float>(mean);
      moments.means[j] = mean + (1 - called) * (means_[j] - mean);
      moments.variances[j] = shares.row(j).dot((Eigen::Array3d(0, 1, 2) - mean).square().matrix());
    }
    return moments;
  }

  void AddProduct(IndexSpan columns, const ConstBlockRef& coefficients,
                  BlockRef out) const override {
    const int parts = PartsFor(Work(columns));
    std::vector<Block> partial(parts, Block::Zero(rows_, out.cols()));
    ForEachGroup(columns, nullptr, parts, [&](int part, Index first, Lines<float> lines) {
      AddCombinations(lines, 0, coefficients.middleRows(first, std::ssize(lines)), partial[part]);
    });
    for (const Block& sum : partial) out += sum;
  }

  void Correlate(IndexSpan columns, const ConstBlockRef& vectors, BlockRef out) const override {
    CorrelateAs(columns, nullptr, vectors, out);
  }

  void ReadTile(IndexSpan rows, IndexSpan columns, double* tile) const override {
    for (size_t c = 0; c < columns.size(); ++c) {
      const Marker marker(Calls(columns[c]), Counts(columns[c]));
      for (size_t r = 0; r < rows.size(); ++r) tile[r * kTileWidth + c] = marker[rows[r]];
    }
  }

  std::unique_ptr<FloatColumns> ToFloat(const ColumnRecipe& recipe) const override {
    std::vector<Marker> markers;
    for (const Index j : recipe.columns) {
      CodeValues values = Counts(j);
      for (float& value : values) {
        value = static_cast<float>((value - recipe.centers[j]) * recipe.multipliers[j]);
      }
      markers.emplace_back(Calls(j), values);
    }
    return std::make_unique<PackedFloatColumns>(std::move(markers), recipe.roots);
  }

  Matrix Source() const override { return source_; }
  double EntryBytes() const override { return 0.25; }
  std::vector<double> Imputed() const override { return {means_.begin(), means_.end()}; }

 private:
  const uint8_t* Calls(Index j) const { return source_.calls.data() + j * ((rows_ + 3) / 4); }
  CodeValues Counts(Index j) const { return {2, means_[j], 1, 0}; }
  double Work(IndexSpan columns) const { return static_cast<double>(rows_ * std::ssize(columns)); }

  // How many of the people of positive weight have 0, 1 and 2 copies, 32 people to a word.
  Block CountCopies(const Vector& weights) const {
    const Index bytes = (rows_ + 3) / 4;
    std::vector<uint64_t> masks((bytes + 7) / 8);
    for (Index i = 0; i < rows_; ++i) masks[i / 32] |= uint64_t{weights[i] > 0} << (i % 32 * 2);
    Block counts(means_.size(), 3);
    ForEachRange(counts.rows(), static_cast<double>(counts.rows() * bytes), [&](Range range) {
      std::vector<uint64_t> words(masks.size());
      for (Index j = range.begin; j < range.end; ++j) {
        std::memcpy(words.data(), Calls(j), bytes);
        int64_t none = 0;
        int64_t one = 0;
        int64_t two = 0;
        for (size_t k = 0; k < words.size(); ++k) {
          none += std::popcount(words[k] >> 1 & words[k] & masks[k]);
          one += std::popcount(words[k] >> 1 & ~words[k] & masks[k]);
          two += std::popcount(~(words[k] >> 1 | words[k]) & masks[k]);
        }
        counts.row(j) = Eigen::Vector3<int64_t>(none, one, two).cast<double>();
      }
    });
    return counts;
  }

  // Calls visit(part, first, lines) with the decoded columns from `first` on. Without `values`,
  // they hold the counts of the allele.
  template <class Visit>
  void ForEachGroup(IndexSpan columns, const CodeValues* values, int parts,
                    const Visit& visit) const {
    constexpr Index kGroup = 8;
    const Index stride = (rows_ + 15) / 16 * 16;
    ForEachPart(parts, [&](int part) {
      const Buffer<float> decoded(kGroup * stride);
      const float* lines[kGroup];
      for (Index l = 0; l < kGroup; ++l) lines[l] = &decoded[l * stride];
      const Range range = PartOf(std::ssize(columns), part, parts);
      for (Index first = range.begin; first < range.end; first += kGroup) {
        const Index count = std::min(kGroup, range.end - first);
        for (Index l = 0; l < count; ++l) {
          const Index j = columns[first + l];
          Marker(Calls(j), values ? *values : Counts(j)).Decode(rows_, &decoded[l * stride]);
        }
        visit(part, first, Lines<float>(lines, count));
      }
    });
  }

  void CorrelateAs(IndexSpan columns, const CodeValues* values, const ConstBlockRef& vectors,
                   BlockRef out) const {
    if (vectors.cols() == 1 && simd::kLanes<double> >= 4) {
      return ForEachRange(out.rows(), Work(columns), [&](Range range) {
        for (Index s = range.begin; s < range.end; ++s) {
          out(s, 0) = DotCalls(Calls(columns[s]), values ? *values : Counts(columns[s]),
                               vectors.data(), rows_);
        }
      });
    }
    ForEachGroup(columns, values, PartsFor(Work(columns)),
                 [&](int, Index first, Lines<float> lines) {
                   Dots(lines, 0, vectors, out.middleRows(first, std::ssize(lines)));
                 });
  }

  Index rows_;
  GenotypeMatrix source_;
  std::vector<float> means_;
};

}  // namespace

std::unique_ptr<Storage> MakeStorage(Index rows, const GenotypeMatrix& matrix) {
  return std::make_unique<GenotypeStorage>(rows, matrix);
}

}  // namespace nadir
