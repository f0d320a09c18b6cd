// The root is the convolution with a^|d|, a = exp(-1 / length), along each axis. That is one
// recursion y_i = x_i + a y_{i-1} in each direction, so it takes linear time whatever the length.
#include "core/assimilation/correlation.h"

namespace nadir::assimilation {
namespace {

// Filters the `count` places round one axis. at(i) is the number, or the row of numbers, at i.
class RingFilter {
 public:
  RingFilter(Index count, double length)
      : count_(count),
        reach_(std::min<Index>(count, static_cast<Index>(40 * length) + 1)),
        decay_(std::exp(-1 / length)),
        laps_(-1 / std::expm1(-static_cast<double>(count) / length)) {
    Vector impulse = Vector::Unit(count, 0);
    Apply([&](Index i) -> double& { return impulse[i]; });
    norm_ = impulse.norm();
  }

  // Of a row of the filter.
  double norm() const { return norm_; }

  template <class At>
  void Apply(At at) const {
    Recur(at);
    Recur([&](Index i) -> decltype(auto) { return at(count_ - 1 - i); });
  }

  template <class At>
  void Undo(At at) const {
    Difference(at);
    Difference([&](Index i) -> decltype(auto) { return at(count_ - 1 - i); });
  }

 private:
  template <class At>
  void Recur(At at) const {
    double weight = 1;
    for (Index back = 1; back < reach_; ++back) at(0) += (weight *= decay_) * at(count_ - back);
    at(0) *= laps_;
    for (Index i = 1; i < count_; ++i) at(i) += decay_ * at(i - 1);
  }

  // Recur's steps, undone from the last to the first.
  template <class At>
  void Difference(At at) const {
    for (Index i = count_ - 1; i > 0; --i) at(i) -= decay_ * at(i - 1);
    at(0) /= laps_;
    double weight = 1;
    for (Index back = 1; back < reach_; ++back) at(0) -= (weight *= decay_) * at(count_ - back);
  }

  Index count_;
  Index reach_;  // Beyond it, a^d is lost in rounding.
  double decay_;
  double laps_;  // 1 + a^count + a^(2 count) + ...
  double norm_ = 1;
};

class Smoothing final : public CorrelationRoot {
 public:
  Smoothing(Grid grid, double length)
      : grid_(grid), along_(grid.columns, length), down_(grid.rows, length) {}

  Vector Times(Vector v) const override {
    OnBothAxes(v, [](const RingFilter& filter, auto at) { filter.Apply(at); });
    return v / (along_.norm() * down_.norm());
  }
  Vector TransposeTimes(Vector v) const override { return Times(std::move(v)); }
  Vector Solve(Vector x) const override {
    OnBothAxes(x, [](const RingFilter& filter, auto at) { filter.Undo(at); });
    return x * (along_.norm() * down_.norm());
  }

 private:
  // A recursion along one row waits for each result, so several rows take it together.
  template <class Filter>
  void OnBothAxes(Vector& v, Filter filter) const {
    constexpr Index kTogether = 8;
    Eigen::Map<Block> rows(v.data(), grid_.columns, grid_.rows);
    filter(down_, [&](Index i) { return rows.col(i); });
    Index row = 0;
    for (; row + kTogether <= grid_.rows; row += kTogether) {
      filter(along_, [&](Index i) { return rows.block<1, kTogether>(i, row); });
    }
    for (; row < grid_.rows; ++row) {
      filter(along_, [&](Index i) -> double& { return rows(i, row); });
    }
  }

  Grid grid_;
  RingFilter along_;
  RingFilter down_;
};

}  // namespace

std::unique_ptr<CorrelationRoot> SmoothingRoot(Grid grid, double length) {
  return std::make_unique<Smoothing>(grid, length);
}

}  // namespace nadir::assimilation
