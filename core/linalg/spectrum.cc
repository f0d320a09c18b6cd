#include "core/linalg/spectrum.h"

#include <random>

#include "core/linalg/interrupt.h"
#include "core/linalg/lanczos.h"

namespace nadir {
namespace {

// A fixed vector in the map's range, with a share of every eigenvector there.
Vector Probe(const LinearMap& multiply, Index size) {
  std::minstd_rand random;  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same probe in every run.
  Vector probe(size);
  for (double& entry : probe) entry = static_cast<double>(random()) / std::minstd_rand::max() - 0.5;
  return multiply(probe).stableNormalized();
}

Spectrum Settle(const LinearMap& multiply, Vector start, bool wants_least) {
  constexpr Index kMostSteps = 2000;
  const Index most_steps = std::min(start.size(), kMostSteps);
  Lanczos lanczos(multiply, std::move(start));
  Spectrum found;
  for (Index look = 6;; look += look / 2) {
    while (lanczos.steps() < std::min(look, most_steps) && !lanczos.IsExhausted()) {
      CheckInterrupt();
      lanczos.Step();
      lanczos.ForgetBasis();
    }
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
  return Settle(multiply, Probe(multiply, size), /*wants_least=*/false).largest;
}

Spectrum EstimateSpectrum(const LinearMap& multiply, const Vector& hint) {
  return Settle(multiply, Probe(multiply, hint.size()) / 2 + hint.stableNormalized(),
                /*wants_least=*/true);
}

}  // namespace nadir
