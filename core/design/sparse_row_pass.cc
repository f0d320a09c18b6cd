// A column's coefficients for all outputs lie side by side, so that an entry costs about the same
// for eight outputs as for one.
#include <algorithm>

#include "core/design/row_pass.h"
#include "core/linalg/buffer.h"

namespace nadir {
namespace {

template <class T>
class SparseRowPass final : public RowPass {
 public:
  SparseRowPass(const Design& design, const SparseMatrix& matrix, const T* values)
      : design_(design),
        starts_(matrix.row_starts.data()),
        columns_(matrix.indices.data()),
        values_(values) {}

  double Run(const ConstBlockRef& x, Evaluate evaluate, BlockRef gradient) const override {
    if (x.cols() == 1) return RunWith<1>(x, evaluate, gradient);
    if (x.cols() <= 4) return RunWith<kFewLanes>(x, evaluate, gradient);
    return RunWith<simd::kLanes<double>>(x, evaluate, gradient);
  }

  double Rounding() const override { return 1e-12; }

 private:
  static constexpr int kFewLanes = std::min(4, simd::kLanes<double>);
  static constexpr Index kSlab = 256;
  using Lines = Eigen::Map<Block>;  // A column for each of the design's, or for each row.

  template <int Lanes>
  double RunWith(const ConstBlockRef& x, Evaluate evaluate, BlockRef gradient) const {
    // It holds one or several outputs.
    using Group = std::conditional_t<Lanes == 1, double, simd::Pack<double, Lanes>>;
    const Index outputs = x.cols();
    const Index groups = (outputs + Lanes - 1) / Lanes;
    const Index features = design_.ones();
    const Index size = groups * Lanes * features;
    const Index slabs = (design_.rows() + kSlab - 1) / kSlab;
    const int parts = PartsFor(static_cast<double>(starts_[design_.rows()] - 2 * features));
    if (work_size_ < (1 + parts) * size) work_ = Buffer<double>(work_size_ = (1 + parts) * size);
    const auto lines = [&](Index k) { return Lines(&work_[k * size], groups * Lanes, features); };
    const auto multipliers = design_.multipliers().head(features);
    const Vector shifts = design_.centers().head(features).cwiseProduct(multipliers);

    const Vector constants = x.row(features) - shifts.transpose().lazyProduct(x.topRows(features));
    ForEachRange(features, static_cast<double>(size), [&](Range range) {
      for (Index j = range.begin; j < range.end; ++j) {
        double* line = &work_[j * groups * Lanes];
        for (Index v = 0; v < groups * Lanes; ++v)
          line[v] = v < outputs ? x(j, v) * multipliers[j] : 0;
      }
    });
    Block totals = Block::Zero(outputs + 1, parts);  // Of the slopes, and then the sum.
    ForEachPart(parts, [&](int part) {
      lines(1 + part).setZero();
      const Buffer<double> by_row(groups * Lanes * kSlab);
      Lines turned(by_row.data(), groups * Lanes, kSlab);
      Block scores;
      Block slopes;
      for (Index s = slabs * part / parts; s < slabs * (part + 1) / parts; ++s) {
        const Range rows{s * kSlab, std::min((s + 1) * kSlab, design_.rows())};
        Multiply(rows, groups, As<Group>(work_.data()), As<Group>(by_row.data()));
        scores = turned.topLeftCorner(outputs, rows.size()).transpose();
        scores.rowwise() += constants.transpose();
        totals(outputs, part) += evaluate(rows.begin, scores, slopes);
        totals.col(part).head(outputs) += slopes.colwise().sum();
        turned.topLeftCorner(outputs, rows.size()) = slopes.transpose();
        Correlate(rows, groups, As<Group>(by_row.data()), As<Group>(&work_[(1 + part) * size]));
      }
    });

    const Vector total = totals.rowwise().sum();
    ForEachRange(features, static_cast<double>(size), [&](Range range) {
      for (Index j = range.begin; j < range.end; ++j) {
        for (Index v = 0; v < outputs; ++v) {
          double sum = 0;
          for (int part = 1; part <= parts; ++part)
            sum += work_[part * size + j * groups * Lanes + v];
          gradient(j, v) = sum * multipliers[j] - shifts[j] * total[v];
        }
      }
    });
    gradient.row(features) = total.head(outputs);
    return total[outputs];
  }

  template <class Group>
  static Group* As(double* lines) {
    return reinterpret_cast<Group*>(lines);
  }

  template <class Group>
  void Multiply(Range rows, Index groups, const Group* x, Group* scores) const {
    if constexpr (std::is_same_v<Group, double>) groups = 1;
    for (Index i = rows.begin; i < rows.end; ++i) {
      for (Index g = 0; g < groups; ++g) {
        const auto add = [&](Index k, Group& sum) {
          sum += static_cast<double>(values_[k]) * x[columns_[k] * groups + g];
        };
        Group sums[2] = {};
        Index k = starts_[i];
        for (const Index end = starts_[i + 1]; k + 2 <= end; k += 2) {
          add(k, sums[0]);
          add(k + 1, sums[1]);
        }
        if (k < starts_[i + 1]) add(k, sums[0]);
        *scores++ = sums[0] + sums[1];
      }
    }
  }

  template <class Group>
  void Correlate(Range rows, Index groups, const Group* slopes, Group* __restrict sums) const {
    if constexpr (std::is_same_v<Group, double>) groups = 1;
    for (Index i = rows.begin; i < rows.end; ++i) {
      for (Index g = 0; g < groups; ++g) {
        const Group slope = *slopes++;
#pragma GCC unroll 2
        for (Index k = starts_[i], end = starts_[i + 1]; k < end; ++k)
          sums[columns_[k] * groups + g] += static_cast<double>(values_[k]) * slope;
      }
    }
  }

  const Design& design_;
  const int64_t* starts_;
  const int32_t* columns_;
  const T* values_;
  // The scaled coefficients, and then each thread's sums.
  mutable Buffer<double> work_;
  mutable Index work_size_ = 0;
};

}  // namespace

std::unique_ptr<RowPass> MakeSparseRowPass(const Design& design) {
  const SparseMatrix matrix = std::get<SparseMatrix>(design.storage().Source());
  const auto make = [&]<class T>(std::span<const T> values) -> std::unique_ptr<RowPass> {
    return std::make_unique<SparseRowPass<T>>(design, matrix, values.data());
  };
  return std::visit(make, matrix.values);
}

}  // namespace nadir
