// A loss on each known entry of a matrix, which with the nuclear norm makes up robust PCA and
// matrix completion. Of the residual r = M_ij - X_ij, it is
//
//   max over |y| <= bound of  y r - width_ij |y| - softness y^2 / 2.
//
// That is bound |r| with a bound alone, Huber's function with softness too, r^2 / 2 with a softness
// of 1 alone, and the constraint |r| <= width_ij with neither.
#pragma once

#include "core/nuclear/estimate.h"

namespace nadir {

// The formulas for one entry, written so that loops over them vectorise. An unknown entry has the
// residual NaN.
template <class T>
struct EntryRule {
  EntryRule(double bound, double softness, double threshold)
      : bound(static_cast<T>(bound)),
        half_softness(static_cast<T>(softness / 2)),
        stiffness(static_cast<T>(std::min<double>(1 / softness, std::numeric_limits<T>::max()))),
        steepest(softness == 0 && std::isinf(bound) ? 0 : this->bound),
        step(static_cast<T>(1 / (threshold + softness))) {}

  // max(|r| - width, 0), and 0 if unknown.
  static T Excess(T r, T width) {
    const T excess = std::abs(r) - width;
    return excess > 0 ? excess : 0;
  }
  // 0 for a constraint.
  T Value(T excess) const {
    const T y = std::min(excess * stiffness, steepest);
    return y * (excess - half_softness * y);
  }
  T Conjugate(T y, T width) const { return width * std::abs(y) + half_softness * y * y; }
  // The loss's slope at its prox from r, for a step of length `threshold`.
  T Slope(T r, T width) const {
    const T size = std::min(Excess(r, width) * step, bound);
    return r < 0 ? -size : size;
  }

  T bound;
  T half_softness;
  T stiffness;
  T steepest;
  T step;
};

struct EntryLoss {
  Block targets;  // M, with NaN where it is unknown.
  Block widths;   // Empty if all are 0.
  double bound = kInfinity;
  double softness = 0;

  bool IsConstraint() const { return softness == 0 && std::isinf(bound); }
  double Width(Index entry) const { return widths.size() > 0 ? widths(entry) : 0; }
  // Of the known entries.
  double TargetNorm() const;

  // These take the entries of X column by column.
  double Value(const Eigen::Ref<const Vector>& x) const;
  // EntryRule::Slope for each. The prox from X is X + threshold times that, and at a threshold of
  // 0, a smooth loss has the negative for its gradient.
  Vector Slopes(const Eigen::Ref<const Vector>& x, double threshold) const;

  // Of |X|_* plus the loss. The lower bound is <Y, M> less the conjugates, for the best multiple Y
  // of the dual point that has |Y|_2 <= 1 and |Y_ij| <= bound. That norm is bounded to within the
  // share `slack`. It never throws Interrupted.
  Certificate Certify(const LowRankEstimate& estimate, double slack) const;
};

// A share of the tolerance that is small enough to give away in a bound on a norm.
inline double SlackFor(double tolerance) { return std::min(tolerance, 1e-2) / 16; }

// SpectralNormBound that ends soon when the solve has to stop, with a poorer bound if need be.
double PromptNormBound(const Block& matrix, double slack);

}  // namespace nadir
