#include <algorithm>
#include <numeric>

#include "core/assimilation/models.h"
#include "core/linalg/parallel.h"

namespace nadir::assimilation {
namespace {

// `Map` has Apply(x, out).
template <class Map>
class LinearDynamics final : public Dynamics {
 public:
  LinearDynamics(int64_t size, Map map, Map transpose)
      : size_(size), map_(std::move(map)), transpose_(std::move(transpose)) {}

  int64_t size() const override { return size_; }
  void Step(int64_t /*step*/, In x, Out out) const override { map_.Apply(x, out); }
  void Tangent(int64_t /*step*/, In /*x*/, In change, Out out) const override {
    map_.Apply(change, out);
  }
  void Adjoint(int64_t /*step*/, In /*x*/, In weights, Out out) const override {
    transpose_.Apply(weights, out);
  }
  bool IsLinear() const override { return true; }

 private:
  int64_t size_;
  Map map_;
  Map transpose_;
};

// The share that a grid point takes from each neighbour.
struct Stencil {
  Grid grid;
  double left = 0;
  double right = 0;
  double above = 0;
  double below = 0;

  void Apply(Dynamics::In x, Dynamics::Out out) const {
    ForEachRange(grid.rows, 2 * static_cast<double>(grid.size()), [&](Range range) {
      for (int64_t row = range.begin; row < range.end; ++row) {
        ApplyToRow(*this, &x[(row == 0 ? grid.rows - 1 : row - 1) * grid.columns],
                   &x[row * grid.columns], &x[(row + 1 == grid.rows ? 0 : row + 1) * grid.columns],
                   &out[row * grid.columns]);
      }
    });
  }

  static void ApplyToRow(const Stencil s, const double* upper, const double* own,
                         const double* lower, double* out) {
    const double kept = 1 - s.left - s.right - s.above - s.below;
    const int64_t last = s.grid.columns - 1;
    const auto mix = [&](int64_t before, int64_t j, int64_t after) {
      return kept * own[j] + s.left * own[before] + s.right * own[after] + s.above * upper[j] +
             s.below * lower[j];
    };
#pragma omp simd
    for (int64_t j = 1; j < last; ++j) out[j] = mix(j - 1, j, j + 1);
    out[0] = mix(last, 0, std::min<int64_t>(1, last));
    if (last > 0) out[last] = mix(last - 1, last, 0);
  }
};

class CompressedRows {
 public:
  CompressedRows(const Attachment& matrix, bool transposed) : starts_(matrix.rows + 1) {
    matrix.ForEachEntry([&](int64_t row, int64_t column, double value) {
      if (value != 0) ++starts_[(transposed ? column : row) + 1];
    });
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    columns_.resize(starts_.back());
    values_.resize(starts_.back());
    std::vector<int64_t> next = starts_;
    matrix.ForEachEntry([&](int64_t row, int64_t column, double value) {
      if (value == 0) return;
      if (transposed) std::swap(row, column);
      columns_[next[row]] = static_cast<int32_t>(column);
      values_[next[row]++] = value;
    });
  }

  void Apply(Dynamics::In x, Dynamics::Out out) const {
    ForEachRange(std::ssize(out), 4 * static_cast<double>(values_.size()), [&](Range range) {
      for (int64_t row = range.begin; row < range.end; ++row) out[row] = RowTimes(row, x);
    });
  }

 private:
  // Two sums, which the processor can work on at once.
  double RowTimes(int64_t row, Dynamics::In x) const {
    double even = 0;
    double odd = 0;
    int64_t k = starts_[row];
    for (; k + 1 < starts_[row + 1]; k += 2) {
      even += values_[k] * x[columns_[k]];
      odd += values_[k + 1] * x[columns_[k + 1]];
    }
    if (k < starts_[row + 1]) even += values_[k] * x[columns_[k]];
    return even + odd;
  }

  std::vector<int64_t> starts_;
  std::vector<int32_t> columns_;
  std::vector<double> values_;
};

}  // namespace

std::unique_ptr<Dynamics> MakeAdvectionDiffusion(Grid grid, double dt, double u, double v,
                                                 double diffusion) {
  const auto stencil = [&](double sign) {
    const auto share = [&](double inflow) {
      return dt * (diffusion + std::max(sign * inflow, 0.0));
    };
    return Stencil{grid, share(u), share(-u), share(v), share(-v)};
  };
  // The transpose is the same step with the flow reversed.
  return std::make_unique<LinearDynamics<Stencil>>(grid.size(), stencil(1), stencil(-1));
}

std::unique_ptr<Dynamics> MakeLinearStep(const Attachment& matrix) {
  return std::make_unique<LinearDynamics<CompressedRows>>(
      matrix.rows, CompressedRows(matrix, false), CompressedRows(matrix, true));
}

}  // namespace nadir::assimilation
