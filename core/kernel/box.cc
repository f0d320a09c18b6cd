#include "core/kernel/box.h"

#include <algorithm>

#include "core/linalg/simd.h"

namespace nadir::kernel {
namespace {

using Pack = simd::Pack<double>;
constexpr Index kLanes = simd::kLanes<double>;

Pack Max(Pack a, Pack b) { return a > b ? a : b; }
Pack Min(Pack a, Pack b) { return a < b ? a : b; }
double Largest(Pack pack) {
  double largest = pack[0];
  for (Index k = 1; k < kLanes; ++k) largest = std::max(largest, pack[k]);
  return largest;
}

// A register of variables.
struct Lanes {
  Pack gradient;
  Pack up;    // upper - beta.
  Pack down;  // lower - beta.
  Pack ridge;

  // The change that gains most at this intercept, if the kernel had no curvature.
  Pack BestChange(double intercept, bool has_ridge) const {
    const Pack pull = gradient - intercept;
    if (has_ridge) return Min(Max(pull / ridge, down), up);
    return pull > 0 ? up : pull < 0 ? down : 0;
  }
};

// The last register is filled up with variables that cannot move.
template <class Visit>
[[gnu::always_inline]] inline void ForEachLanes(const Box& box, const Visit& visit) {
  const auto read = [&](const auto& load) {
    const Pack beta = load(box.beta, 0);
    visit(Lanes{load(box.gradient, 0), load(box.upper, 0) - beta, load(box.lower, 0) - beta,
                load(box.ridge, 1)});
  };
  Index i = 0;
  for (; i + kLanes <= box.size(); i += kLanes)
    read([i](const Vector& from, double) { return simd::Load<double>(from.data() + i); });
  read([i](const Vector& from, double filling) {
    Pack pack = Pack{} + filling;
    for (Index k = i; k < from.size(); ++k) pack[k - i] = from[k];
    return pack;
  });
}

// The one of least primal objective, after this many halvings of its range.
double Bisect(const Box& box, Box::Extremes range, int halvings) {
  if (!box.has_intercept) return 0;
  const bool has_ridge = box.ridge[0] > 0;
  for (int k = 0; k < halvings && range.top > range.bottom; ++k) {
    const double middle = range.middle();
    Pack total = {};
    ForEachLanes(box, [&](const Lanes& lanes) { total += lanes.BestChange(middle, has_ridge); });
    const double change = simd::Sum<double>(total);
    if (!(change < 0)) range.bottom = middle;
    if (!(change > 0)) range.top = middle;
  }
  return range.middle();
}

// These variables' share of the primal objective less the dual.
double Gap(const Box& box, double intercept) {
  const bool has_ridge = box.ridge[0] > 0;
  Pack total = {};
  ForEachLanes(box, [&](const Lanes& lanes) {
    const Pack change = lanes.BestChange(intercept, has_ridge);
    const Pack pull = lanes.gradient - intercept;
    total += change * (has_ridge ? pull - lanes.ridge * change / 2 : pull);
  });
  return simd::Sum<double>(total);
}

// The same, to first order, once the model is scaled until no row is inside the margin. It does not
// grow with C, and is infinite where there is no such scale.
double ScaledGap(const Box& box) {
  const double most_scale = box.may_scale ? box.MostScale() : 1;
  if (most_scale <= 1) return kInfinity;
  const auto [intercept, margin] = box.Separate();
  if (!(margin > 0 && margin * most_scale >= 1)) return kInfinity;
  const auto beta = box.beta.array();
  const double slack =
      (beta * (box.gradient.array() + box.ridge.array() * beta / 2 - intercept)).sum();
  return std::abs((1 - margin) * beta.abs().sum() - slack) / (margin * margin);
}

}  // namespace

Box Box::Part(IndexSpan variables) const {
  return {Gather(beta, variables),  Gather(gradient, variables), Gather(lower, variables),
          Gather(upper, variables), Gather(ridge, variables),    has_intercept};
}

Box::Extremes Box::FindExtremes() const {
  Pack tops = Pack{} + (has_intercept ? -kInfinity : 0);
  Pack bottoms = -tops;
  ForEachLanes(*this, [&](const Lanes& lanes) {
    tops = Max(tops, lanes.up > 0 ? lanes.gradient : -kInfinity);
    bottoms = Min(bottoms, lanes.down < 0 ? lanes.gradient : kInfinity);
  });
  const double top = Largest(tops);
  const double bottom = -Largest(-bottoms);
  // Rows of one class may have a gradient on one side only.
  return {top == -kInfinity ? bottom : top, bottom == kInfinity ? top : bottom};
}

Box::Standing Box::Assess() const {
  const Extremes extremes = FindExtremes();
  const double intercept = Bisect(*this, extremes, 5);
  return {extremes, intercept, std::min(Gap(*this, intercept), ScaledGap(*this))};
}

double Box::BestIntercept() const { return Bisect(*this, FindExtremes(), 60); }

Box::Separation Box::Separate() const {
  double positive = -kInfinity, negative = kInfinity;
  for (Index i = 0; i < size(); ++i) {
    const double residual = gradient[i] + ridge[i] * beta[i];
    positive = std::max(positive, upper[i] > 0 ? residual : -kInfinity);
    negative = std::min(negative, upper[i] > 0 ? kInfinity : residual);
  }
  const bool may_shift = has_intercept && std::isfinite(positive + negative);
  const double intercept = may_shift ? (positive + negative) / 2 : 0;
  return {intercept, 1 - std::max(positive - intercept, intercept - negative)};
}

double Box::MostScale() const {
  return 1 / (beta.array().abs() / (upper - lower).array()).maxCoeff();
}

}  // namespace nadir::kernel
