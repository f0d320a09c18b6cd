#include "core/gradient/line_search.h"

#include <algorithm>

#include "core/algorithms/headway.h"
#include "core/linalg/interrupt.h"

namespace nadir {
namespace {

struct Probe {
  double length = 0;
  double slope = 0;  // NaN where only the value is known, and too high.
};

// Where the slope would be 0 if it were linear, kept well inside the bracket. The first guess may
// go anywhere in it, since for a quadratic it is the answer.
double NextLength(const Probe& low, const Probe& high, bool is_first) {
  const double width = high.length - low.length;
  const double share = low.slope / (low.slope - high.slope);
  if (!(share > 0 && share < 1)) return low.length + width / 2;
  return low.length + width * (is_first ? share : std::clamp(share, 0.05, 0.95));
}

}  // namespace

double Noise(const SmoothForm& form, double value) {
  return std::max(Noise(value), form.Rounding() * std::abs(value));
}

Iterate Iterate::At(const SmoothForm& form, Site site, double lambda) {
  Iterate iterate{std::move(site)};
  iterate.value = form.ValueAt(iterate.site, lambda, &iterate.gradient);
  return iterate;
}

std::optional<double> SearchLine(const SmoothForm& form, double lambda, const Vector& direction,
                                 double length, double slope_left, Iterate& iterate) {
  constexpr int kMostProbes = 200;
  constexpr int kMostRefinements = 12;
  const double slope = iterate.gradient.dot(direction);
  if (!(slope < 0)) return std::nullopt;
  const Site along = form.SiteOf(direction);
  Probe low{0, slope};
  Probe high{kInfinity, NAN};
  std::optional<Iterate> best;
  double best_length = 0;
  for (int probes = 0, refinements = 0; probes < kMostProbes; ++probes) {
    CheckInterrupt();
    Iterate next = Iterate::At(form, iterate.site.Along(along, length), lambda);
    const Probe probe{length, next.gradient.dot(direction)};
    const double allowed = iterate.value + 1e-4 * length * slope;
    const double noise = Noise(form, allowed);
    // Where rounding hides the decrease, the slope shows it (Hager and Zhang).
    const bool falls = next.value <= allowed - noise ||
                       (next.value <= allowed + noise && probe.slope <= -0.9 * slope);
    if (falls && (!best || next.value <= best->value + noise)) {
      best = std::move(next);
      best_length = length;
      if (std::abs(probe.slope) <= -slope_left * slope) break;
    }
    if (best && ++refinements > kMostRefinements) break;
    const Probe before = low;
    (falls && probe.slope < 0 ? low : high) = probe;
    if (high.length < kInfinity) {
      length = NextLength(low, high, probes == 0 && form.IsQuadratic());
    } else {
      const double reach = (low.length - before.length) * low.slope / (before.slope - low.slope);
      length += reach > 0 ? std::min(reach, 1e3 * length) : 3 * length;
    }
  }
  if (!best) return std::nullopt;
  iterate = *std::move(best);
  return best_length;
}

}  // namespace nadir
