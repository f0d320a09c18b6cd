#include <algorithm>
#include <bit>

#include "core/kernel/working_set.h"
#include "core/linalg/buffer.h"
#include "core/linalg/interrupt.h"

namespace nadir::kernel {
namespace {

template <class Real>
class PairSolver {
  // A score with its position in the last bits, so that one integer maximum finds both.
  using Key = std::conditional_t<std::is_same_v<Real, float>, int32_t, int64_t>;
  static constexpr Key kPositions = 2 * kMostWorkingRows - 1;
  static constexpr Real kBarred = std::numeric_limits<Real>::max() / 4;

 public:
  PairSolver(const MatrixOf<Real>& hessian, Box& box)
      : hessian_(hessian), box_(box), size_(static_cast<Key>(hessian.rows())), lines_(4 * size_) {
    const auto [top, bottom] = box.FindExtremes();
    level_ = (top + bottom) / 2;
    for (Key k = 0; k < size_; ++k) {
      const bool is_real = k < box.size();
      gradient_[k] = is_real ? static_cast<Real>(box.gradient[k] - level_) : 0;
      diagonal_[k] = hessian(k, k);
      no_rise_[k] = no_fall_[k] = kBarred;
      if (is_real) MarkBounds(k);
    }
  }

  Effort Run(double tolerance, double cycles) {
    const double step_cycles = 200 + static_cast<double>(size_ * sizeof(Real)) / 4;
    Effort effort;
    Key rising = UpdateAndChooseRising(0, 0, 0);
    for (Index count = 1; effort.cycles < cycles; ++count, effort.cycles += step_cycles) {
      if (count % 1024 == 0) CheckInterrupt();
      const auto [falling, violation] = ChooseFalling(rising);
      effort.has_converged = no_rise_[rising] != 0 || !(violation > tolerance);
      if (effort.has_converged) break;
      const double pull = gradient_[rising] - gradient_[falling];
      const double step = std::min(
          {pull / Curvature(diagonal_[rising], diagonal_[falling], hessian_(falling, rising)),
           box_.Room(rising, 1), box_.Room(falling, -1)});
      if (!(step > 0) || IsRunaway<Real>(step * (diagonal_[rising] + diagonal_[falling]))) break;
      box_.Move(rising, step);
      box_.Move(falling, -step);
      MarkBounds(rising);
      MarkBounds(falling);
      rising = UpdateAndChooseRising(rising, falling, static_cast<Real>(step));
    }
    for (Index k = 0; k < box_.size(); ++k) box_.gradient[k] = gradient_[k] + level_;
    return effort;
  }

 private:
  // Never below its own rounding.
  static Real Curvature(Real first, Real second, Real across) {
    constexpr Real kLeast = std::is_same_v<Real, float> ? 1e-20 : 1e-100;
    const Real sum = first + second;
    const Real curvature = sum - 2 * across;
    const Real least = 2 * std::numeric_limits<Real>::epsilon() * sum + kLeast;
    return curvature > least ? curvature : least;
  }

  static Key KeyOf(Key bits, Key position) { return (bits & ~kPositions) | position; }

  void MarkBounds(Key k) {
    no_rise_[k] = box_.CanRise(k) ? 0 : kBarred;
    no_fall_[k] = box_.CanFall(k) ? 0 : kBarred;
  }

  Key UpdateAndChooseRising(Key risen, Key fallen, Real step) {
    const Real* __restrict first = &hessian_(0, risen);
    const Real* __restrict second = &hessian_(0, fallen);
    const Real* __restrict no_rise = no_rise_;
    Real* __restrict gradient = gradient_;
    Key best = std::numeric_limits<Key>::min();
    for (Key k = 0, size = size_; k < size; ++k) {
      gradient[k] -= step * (first[k] - second[k]);
      const Key bits = std::bit_cast<Key>(gradient[k] - no_rise[k]);
      const Key ordered = bits < 0 ? bits ^ std::numeric_limits<Key>::max() : bits;
      best = std::max(best, KeyOf(ordered, k));
    }
    return best & kPositions;
  }

  // The partner that gains most, and the largest violation.
  std::pair<Key, Real> ChooseFalling(Key rising) const {
    const Real* across = &hessian_(0, rising);
    const Real top = gradient_[rising];
    Key best = 0, widest = 0;
    for (Key k = 0; k < size_; ++k) {
      const Real difference = top - gradient_[k] - no_fall_[k];
      const Real pull = difference > 0 ? difference : 0;
      const Real gain = pull * pull / Curvature(diagonal_[rising], diagonal_[k], across[k]);
      best = std::max(best, KeyOf(std::bit_cast<Key>(gain), k));
      widest = std::max(widest, std::bit_cast<Key>(pull));
    }
    return {best & kPositions, std::bit_cast<Real>(widest)};
  }

  const MatrixOf<Real>& hessian_;
  Box& box_;
  Key size_;
  double level_;  // Taken from the gradient, whose differences alone matter.
  Buffer<Real> lines_;
  Real* gradient_ = lines_.data();
  Real* diagonal_ = gradient_ + size_;
  Real* no_rise_ = diagonal_ + size_;
  Real* no_fall_ = no_rise_ + size_;
};

}  // namespace

template <class Real>
Effort TakePairSteps(const MatrixOf<Real>& hessian, Box& box, double tolerance, double cycles) {
  return PairSolver<Real>(hessian, box).Run(tolerance, cycles);
}

template Effort TakePairSteps(const MatrixOf<float>&, Box&, double, double);
template Effort TakePairSteps(const MatrixOf<double>&, Box&, double, double);

}  // namespace nadir::kernel
