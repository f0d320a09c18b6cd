// The best column j of the dual matrix W, given the others: W b, for the lasso's coefficients b of
// variable j on the rest. Then column j of X is (1, -b) / variance.
#pragma once

#include <bit>

#include "core/graphical/dual_matrix.h"
#include "core/quadratic/column_lasso.h"

namespace nadir::graphical {

template <class Real>
Real Clip(Real value, Real center, Real reach) {
  const Real raised = value < center - reach ? center - reach : value;
  return raised > center + reach ? center + reach : raised;
}

// W, and the box that it must stay in. All are padded with zeros.
template <class Real>
struct Dual {
  Square<Real> w;
  Square<Real> c;
  Eigen::Array<Real, Eigen::Dynamic, 1> roots;       // The penalty of (i, j) is roots[i] roots[j].
  Eigen::Array<Real, Eigen::Dynamic, 1> precisions;  // X's diagonal, as the pass began.
};

// For one thread.
template <class Real>
class ColumnUpdate {
 public:
  ColumnUpdate(Index size, Index stride)
      : lasso_(size), flags_(stride + 8), excess_(stride), start_(size) {}

  // Reads the dual. Writes the new column to `out`, and the regression unless it fails.
  ColumnChange Run(const Dual<Real>& dual, Index j, const Pace& pace, Regression& regression,
                   Real* out) {
    Nominate(dual, j, regression);
    ColumnChange change{.failed = true};
    double variance = regression.variance;
    for (bool has_grown = true;;) {
      if (has_grown) lasso_.Gather(dual.w);
      const auto count = static_cast<double>(lasso_.members().size());
      const double noise = 4 * lasso_.Noise() * (count + 1);
      const double tolerance = std::max(pace.allowance * pace.Unit(variance), noise);
      if (!lasso_.Solve(tolerance)) return change;
      variance = lasso_.Variance();
      if (!(variance > std::sqrt(lasso_.Noise()))) return change;
      // The variance may have turned out to call for more accuracy.
      has_grown = false;
      if (tolerance > 2 * std::max(pace.allowance * pace.Unit(variance), noise)) continue;
      lasso_.Spread(dual.w, out);
      change.work += (count + 4) * (static_cast<double>(dual.w.size()) + 16 * count);
      change.noise = noise / pace.Unit(variance);
      has_grown = Confine(dual, j, out) > tolerance && Admit(dual, j);
      if (!has_grown) break;
    }
    change.square = Relax(dual, j, static_cast<Real>(pace.relaxation), out) / variance;
    change.failed = !std::isfinite(change.square);
    if (change.failed) return change;
    Keep(regression, out);
    regression.variance = variance;
    return change;
  }

 private:
  template <class Visit>
  void ForEachFlag(Index size, const Visit& visit) const {
    for (Index first = 0; first < size; first += 8) {
      uint64_t word = 0;
      std::memcpy(&word, &flags_[first], sizeof word);
      for (; word != 0; word &= word - 1)
        visit(static_cast<int32_t>(first + std::countr_zero(word) / 8));
    }
  }

  void Add(const Dual<Real>& dual, int32_t i, Index j, Real coefficient) {
    lasso_.Add(i, coefficient, dual.c.column(j)[i], dual.roots[i] * dual.roots[j]);
  }

  // The last regression's variables, and those that other columns have put at a side of the box.
  void Nominate(const Dual<Real>& dual, Index j, const Regression& regression) {
    const Index size = dual.w.size();
    const Real* __restrict w = dual.w.column(j);
    const Real* __restrict c = dual.c.column(j);
    const Real* __restrict roots = dual.roots.data();
    uint8_t* __restrict flags = flags_.data();
    const Real root = roots[j] * Real{0.999};
    for (Index i = 0; i < size; ++i) flags[i] = std::abs(w[i] - c[i]) >= root * roots[i] ? 1 : 0;
    for (size_t k = 0; k < regression.variables.size(); ++k) {
      flags[regression.variables[k]] = 1;
      start_[regression.variables[k]] = static_cast<Real>(regression.coefficients[k]);
    }
    flags[j] = 0;
    lasso_.Clear();
    ForEachFlag(size, [&](int32_t i) { Add(dual, i, j, std::exchange(start_[i], 0)); });
  }

  // Clips the column to the box, and returns the squares cut off outside the lasso's members.
  double Confine(const Dual<Real>& dual, Index j, Real* __restrict out) {
    const Index length = dual.w.stride();
    const Real* __restrict c = dual.c.column(j);
    const Real* __restrict roots = dual.roots.data();
    Real* __restrict excess = excess_.data();
    const Real root = roots[j];
    for (Index i = 0; i < length; ++i) {
      const Real clipped = Clip(out[i], c[i], root * roots[i]);
      excess[i] = std::abs(out[i] - clipped);
      out[i] = clipped;
    }
    out[j] = 1;
    excess[j] = 0;
    for (const int32_t i : lasso_.members()) excess[i] = 0;
    return excess_.squaredNorm();
  }

  // Adds the variables that were clipped most, at most doubling the members.
  bool Admit(const Dual<Real>& dual, Index j) {
    constexpr Index kLeast = 16;
    const Index size = dual.w.size();
    const Real* __restrict excess = excess_.data();
    uint8_t* __restrict flags = flags_.data();
    // Narrowing them down by their mean is far cheaper than sorting.
    const Index room = std::max(kLeast, std::ssize(lasso_.members()));
    Real least = 0;
    for (int round = 0; round < 16; ++round) {
      Real count = 0;
      Real sum = 0;
#pragma omp simd reduction(+ : count, sum)
      for (Index i = 0; i < size; ++i) {
        count += excess[i] > least ? 1 : 0;
        sum += excess[i] > least ? excess[i] : 0;
      }
      if (count <= room) break;
      least = Real{0.999} * sum / count;
    }
    for (Index i = 0; i < size; ++i) flags[i] = excess[i] > least ? 1 : 0;
    const size_t before = lasso_.members().size();
    ForEachFlag(size, [&](int32_t i) { Add(dual, i, j, 0); });
    return lasso_.members().size() > before;
  }

  // Lengthens the column's move, within the box. Returns the weighted squares of the move as it
  // was, and of what was cut off.
  double Relax(const Dual<Real>& dual, Index j, Real factor, Real* __restrict out) const {
    const Index length = dual.w.stride();
    const Real* __restrict w = dual.w.column(j);
    const Real* __restrict c = dual.c.column(j);
    const Real* __restrict roots = dual.roots.data();
    const Real* __restrict precisions = dual.precisions.data();
    const Real* __restrict excess = excess_.data();
    const Real root = roots[j];
    Real square = 0;
#pragma omp simd reduction(+ : square)
    for (Index i = 0; i < length; ++i) {
      const Real move = out[i] - w[i];
      square += precisions[i] * (move * move + excess[i] * excess[i]);
      out[i] = Clip(w[i] + factor * move, c[i], root * roots[i]);
    }
    return square;
  }

  // A non-zero coefficient puts its entry exactly at a side of the box.
  void Keep(Regression& regression, Real* __restrict out) const {
    const std::span<const int32_t> members = lasso_.members();
    regression.variables.resize(members.size());
    regression.coefficients.resize(members.size());
    size_t kept = 0;
    for (Index a = 0; a < std::ssize(members); ++a) {
      if (lasso_.coefficient(a) == 0) continue;
      out[members[a]] = lasso_.Target(a);
      regression.variables[kept] = members[a];
      regression.coefficients[kept++] = lasso_.coefficient(a);
    }
    regression.variables.resize(kept);
    regression.coefficients.resize(kept);
  }

  ColumnLasso<Real> lasso_;
  std::vector<uint8_t> flags_;
  Eigen::Matrix<Real, Eigen::Dynamic, 1> excess_;
  std::vector<Real> start_;  // 0 between calls.
};

}  // namespace nadir::graphical
