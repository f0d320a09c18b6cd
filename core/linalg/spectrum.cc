#include "core/linalg/spectrum.h"

#include "core/linalg/lanczos.h"
#include "core/linalg/products.h"

namespace nadir {
namespace {

// A fixed vector in the map's range, with a share of every eigenvector there.
Vector ProbeInRange(const LinearMap& multiply, Index size) {
  return multiply(Probe(size)).stableNormalized();
}

Spectrum Settle(const LinearMap& multiply, Vector start, bool wants_least) {
  constexpr Index kMostSteps = 2000;
  const Index most_steps = std::min(start.size(), kMostSteps);
  Lanczos lanczos(multiply, std::move(start));
  Spectrum found;
  for (Index look = 6;; look += look / 2) {
    lanczos.RunTo(std::min(look, most_steps));
    const Spectrum now{lanczos.RitzValue(0), lanczos.RitzValue(lanczos.steps() - 1)};
    const bool has_settled =
        now.largest <= 1.003 * found.largest && (!wants_least || now.least >= 0.8 * found.least);
    found = now;
    if (has_settled || lanczos.steps() < look) break;
  }
  return {found.least, 1.01 * found.largest};
}

}  // namespace

double LargestEigenvalue(const LinearMap& multiply, Index size) {
  return Settle(multiply, ProbeInRange(multiply, size), /*wants_least=*/false).largest;
}

Spectrum EstimateSpectrum(const LinearMap& multiply, const Vector& hint) {
  return Settle(multiply, ProbeInRange(multiply, hint.size()) / 2 + hint.stableNormalized(),
                /*wants_least=*/true);
}

}  // namespace nadir
