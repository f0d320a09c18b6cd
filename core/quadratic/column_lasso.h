// The lasso of one variable on some others: minimise b'G b / 2 - c'b + sum penalty |b|.
//
// It takes conjugate directions within an orthant, and projects a step that leaves it (after
// Dostal's MPRGP). A step is a few passes of whole registers, where a pass of coordinate descent
// waits for each coordinate, and a factor that all variables share costs one step and not hundreds.
#pragma once

#include <algorithm>

#include "core/linalg/interrupt.h"
#include "core/linalg/simd.h"
#include "core/linalg/square.h"
#include "core/quadratic/active_set.h"

namespace nadir {

// out = sum_k weights[k] columns[k], on `length` entries, which are whole registers.
template <class Real>
void Combine(const Real* const* columns, const Real* weights, Index count, Index length,
             Real* out) {
  constexpr Index kLanes = simd::kLanes<Real>;
  // Many short columns stay in the cache. Long ones are read a few at a time, front to back.
  const Index group = length > 64 * kLanes ? 8 : std::max<Index>(count, 1);
  for (Index first = 0; first == 0 || first < count; first += group) {
    Index at = 0;
    const auto advance = [&]<int Packs>() {
      for (; at + Packs * kLanes <= length; at += Packs * kLanes) {
        simd::Pack<Real> sums[Packs] = {};
        for (int k = 0; first > 0 && k < Packs; ++k)
          sums[k] = simd::Load<Real>(out + at + k * kLanes);
        for (Index c = first; c < std::min(first + group, count); ++c) {
          for (int k = 0; k < Packs; ++k)
            sums[k] += weights[c] * simd::Load<Real>(columns[c] + at + k * kLanes);
        }
        for (int k = 0; k < Packs; ++k) simd::Store(sums[k], out + at + k * kLanes);
      }
    };
    advance.template operator()<8>();
    advance.template operator()<4>();
    advance.template operator()<3>();
    advance.template operator()<2>();
    advance.template operator()<1>();
  }
}

template <class Real>
class ColumnLasso {
 public:
  // With `keeps_room`, G never gives memory back, so that it soon stops allocating.
  explicit ColumnLasso(Index most, bool keeps_room = false) : keeps_room_(keeps_room) {
    for (Reals* numbers : {&b_, &c_, &penalties_, &gradient_, &slopes_, &direction_, &product_,
                           &next_, &next_gradient_, &weights_})
      numbers->setZero(most + kLanes);
    columns_.resize(most);
  }

  std::span<const int32_t> members() const { return members_; }
  Real coefficient(Index a) const { return b_[a]; }
  // What (G b)_a is at the minimum, unless b_a is 0.
  Real Target(Index a) const { return c_[a] - std::copysign(penalties_[a], b_[a]); }

  void Clear() {
    members_.clear();
    gathered_ = 0;
  }
  void Add(int32_t variable, Real b, Real c, Real penalty) {
    const Index a = std::ssize(members_);
    members_.push_back(variable);
    b_[a] = b, c_[a] = c, penalties_[a] = penalty;
  }

  // Takes G from the members' rows and columns of `w`.
  void Gather(const Square<Real>& w) {
    const Index count = std::ssize(members_);
    length_ = (count + kLanes - 1) / kLanes * kLanes;
    const bool shrinks = !keeps_room_ && gathered_ == 0 && gram_.size() > 4 * count + 64;
    if (count > gram_.size() || shrinks) {
      gram_ = Square<Real>(std::min(count + count / 2 + 16, w.size()));
      std::fill_n(gram_.column(0), gram_.stride() * gram_.size(), 0);
      gathered_ = 0;
    }
    for (Index a = gathered_; a < count; ++a) {
      const Real* __restrict from = w.column(members_[a]);
      Real* __restrict to = gram_.column(a);
      for (Index k = 0; k < count; ++k) to[k] = from[members_[k]];
      for (Index k = 0; k < gathered_; ++k) gram_.column(k)[a] = to[k];
    }
    gathered_ = count;
    // No slope can move a coefficient of the padding.
    for (Index a = count; a < length_; ++a) b_[a] = c_[a] = 0, penalties_[a] = kHuge;
    FindGradient();
  }

  // 1 + twice the objective: at the minimum, the variance that the others leave unexplained.
  double Variance() const {
    double sum = 1;
#pragma omp simd reduction(+ : sum)
    for (Index a = 0; a < gathered_; ++a)
      sum += b_[a] * (gradient_[a] - c_[a]) + 2 * penalties_[a] * std::abs(b_[a]);
    return sum;
  }
  // What rounding adds to the square of each slope.
  double Noise() const {
    return std::pow(std::numeric_limits<Real>::epsilon(), 2) * (1 + b_.head(length_).squaredNorm());
  }

  // Steps until the squares of the slopes add up to `tolerance`. Steps that have cost as much as a
  // factorisation give way to one. False if G is not positive definite. Interruptible.
  bool Solve(double tolerance) {
    Real last_square = 0;  // 0 for a fresh start.
    for (Index step = 1; step < 50 + 2 * gathered_; ++step) {
      if (step % 64 == 0) CheckInterrupt();
      const auto [within, outward] = FindSlopes();
      if (within + outward <= tolerance) return true;
      const bool widens = outward > within;
      const Real memory = widens || last_square == 0 ? 0 : within / last_square;
      const Real slope = Turn(widens, memory);
      last_square = widens ? within + outward : within;
      if (slope < 0) {
        if (!Move(slope, last_square)) return false;
      } else {
        last_square = 0;
      }
    }
    SolveExactly(std::sqrt(tolerance / static_cast<double>(gathered_)));
    return true;
  }

  // out = w[:, members] b.
  void Spread(const Square<Real>& w, Real* out) {
    CombineNonZeros(
        b_, [&](Index a) { return w.column(members_[a]); }, w.stride(), out);
  }

 private:
  using Reals = Eigen::Matrix<Real, Eigen::Dynamic, 1>;
  using Pack = simd::Pack<Real>;
  static constexpr Index kLanes = simd::kLanes<Real>;
  static constexpr Real kHuge = 1e30;

  static Pack At(const Reals& numbers, Index a) { return simd::Load<Real>(&numbers[a]); }

  template <class ColumnOf>
  void CombineNonZeros(const Reals& weights, const ColumnOf& column, Index length, Real* out) {
    Index count = 0;
    for (Index a = 0; a < gathered_; ++a) {
      columns_[count] = column(a);
      weights_[count] = weights[a];
      count += weights[a] != 0 ? 1 : 0;
    }
    Combine(columns_.data(), weights_.data(), count, length, out);
  }
  void Multiply(const Reals& x, Reals& product) {
    CombineNonZeros(
        x, [&](Index a) { return gram_.column(a); }, length_, product.data());
  }

  void FindGradient() {
    Multiply(b_, gradient_);
    gradient_.head(length_) -= c_.head(length_);
  }

  void SolveExactly(double violation) {
    GrowingSquare hessian;
    hessian.Resize(gathered_);
    std::vector<Term> terms;
    Vector start(gathered_);
    Vector gradient(gathered_);
    for (Index a = 0; a < gathered_; ++a) {
      std::copy_n(gram_.column(a), gathered_, hessian.column(a));
      terms.push_back({.l1 = penalties_[a]});
      start[a] = b_[a], gradient[a] = gradient_[a];
    }
    const Vector b = ActiveSet(hessian, 1e-15)
                         .Minimize({Consecutive(gathered_), start, gradient, terms, violation,
                                    violation, start});
    std::copy_n(b.data(), gathered_, b_.data());
    FindGradient();
  }

  // The least subgradient, and its squares over the non-zero coefficients and over the others.
  std::pair<Real, Real> FindSlopes() {
    Pack within = {};
    Pack outward = {};
    for (Index a = 0; a < length_; a += kLanes) {
      const Pack b = At(b_, a);
      const Pack gradient = At(gradient_, a);
      const Pack up = gradient + At(penalties_, a);
      const Pack down = gradient - At(penalties_, a);
      const Pack free = b > 0 ? up : (b < 0 ? down : 0);
      const Pack held = b != 0 ? 0 : (up < 0 ? up : (down > 0 ? down : 0));
      simd::Store<Real>(free + held, &slopes_[a]);
      within += free * free;
      outward += held * held;
    }
    return {simd::Sum<Real>(within), simd::Sum<Real>(outward)};
  }

  // Sets the direction, and returns the objective's slope along it.
  Real Turn(bool widens, Real memory) {
    Pack slope = {};
    for (Index a = 0; a < length_; a += kLanes) {
      Pack direction = -At(slopes_, a);
      if (memory > 0) direction += memory * At(direction_, a);
      if (!widens) direction = At(b_, a) != 0 ? direction : 0;
      simd::Store(direction, &direction_[a]);
      slope += direction * At(slopes_, a);
    }
    return simd::Sum<Real>(slope);
  }

  // To the minimum along the direction, with the coefficients that change sign left at 0. If that
  // gains too little, the step is halved, but not beyond the first such change.
  bool Move(Real slope, Real& last_square) {
    Multiply(direction_, product_);
    const Real curvature = direction_.head(length_).dot(product_.head(length_));
    if (!(curvature > 0)) return false;
    bool is_shortest = false;
    for (Real length = -slope / curvature;; last_square = 0) {
      Pack crossings = {};
      for (Index a = 0; a < length_; a += kLanes) {
        const Pack next = At(b_, a) + length * At(direction_, a);
        simd::Store(next, &next_[a]);
        simd::Store<Real>(At(gradient_, a) + length * At(product_, a), &next_gradient_[a]);
        crossings += next * At(b_, a) < 0 ? 1 : Pack{};
      }
      if (simd::Sum<Real>(crossings) == 0) break;
      const Real first = Project(length);
      if (is_shortest || Change() <= slope * first / 2) break;
      is_shortest = length / 2 <= first;
      length = is_shortest ? first * (1 + 4 * std::numeric_limits<Real>::epsilon()) : length / 2;
    }
    b_.swap(next_);
    gradient_.swap(next_gradient_);
    return true;
  }

  // Returns the length at which the first sign changes.
  Real Project(Real length) {
    for (Index a = 0; a < gathered_; ++a) {
      if (!(next_[a] * b_[a] < 0)) continue;
      length = std::min(length, -b_[a] / direction_[a]);
      next_gradient_.head(length_) -=
          std::exchange(next_[a], 0) * Eigen::Map<const Reals>(gram_.column(a), length_);
    }
    return length;
  }

  // Of the objective, from b to the next point.
  Real Change() const {
    Pack sum = {};
    for (Index a = 0; a < length_; a += kLanes) {
      const Pack bend = (At(next_gradient_, a) - At(gradient_, a)) / 2;
      sum += (At(next_, a) - At(b_, a)) * (At(slopes_, a) + bend);
    }
    return simd::Sum<Real>(sum);
  }

  bool keeps_room_;
  std::vector<int32_t> members_;
  Index gathered_ = 0;  // The members that G has.
  Index length_ = 0;    // Their number, in whole registers.
  Square<Real> gram_;
  Reals b_, c_, penalties_;
  Reals gradient_;  // G b - c.
  Reals slopes_, direction_, product_, next_, next_gradient_;
  std::vector<const Real*> columns_;
  Reals weights_;
};

}  // namespace nadir
