// The dual point of a deblurred image. A bound loses in proportion to the worst pixel of p, so the
// one that an algorithm carries certifies an image many times worse than its own. A few accelerated
// rounds of alternating projections, on the unit balls and on H'q = lambda G'p, mend that. They
// move q wherever H lets it help, as that costs the bound only in the second order.
#include "core/imaging/gradient.h"
#include "core/imaging/restoration.h"
#include "core/linalg/interrupt.h"

namespace nadir::imaging {
namespace {

// Overwrites `before` with now + momentum (now - before).
template <class Real>
void LookAhead(const Planes<Real>& now, const Planes<Real>& before, double momentum) {
  ForEachSample(now.size(),
                [from = now.data(), to = before.data(), share = static_cast<Real>(momentum)](
                    int64_t i) { to[i] = from[i] + share * (from[i] - to[i]); });
}

bool IsAskedToStop() {
  const auto* should_stop = InterruptScope::Current();
  return should_stop != nullptr && (*should_stop)();
}

// q is f - H u - H shift throughout.
template <class Real>
Estimate Repair(const Restoration& problem, double lambda, const Estimate& estimate, int rounds) {
  const ImageShape& shape = problem.shape();
  const int64_t count = shape.samples();
  Blur<Real>& blur = problem.blur<Real>();
  const double weight = (blur.IsSymmetric() ? 0.15 : 8) * problem.Stiffness(lambda);

  const auto residual = Planes<Real>::CopyOf(estimate.image.values);
  blur.Apply(residual.data(), residual.data());
  std::visit(
      [&](auto observed) {
        ForEachSample(count, [f = observed.data(), q = residual.data()](int64_t i) {
          q[i] = static_cast<Real>(f[i] - q[i]);
        });
      },
      problem.observed().values);
  const Planes<Real> work(count);
  const auto write_residual = [&](const Planes<Real>& shift) {
    blur.Apply(shift.data(), work.data());
    ForEachSample(count,
                  [q = residual.data(), to = work.data()](int64_t i) { to[i] = q[i] - to[i]; });
  };

  auto field = Planes<Real>::CopyOf(estimate.field.values);
  auto other_field = Planes<Real>::CopyOf(estimate.field.values);
  auto shift = Planes<Real>::Zeros(count);
  auto other_shift = Planes<Real>::Zeros(count);
  if (!blur.IsSymmetric()) rounds *= 2;
  for (int round = 0; round < rounds && !IsAskedToStop(); ++round) {
    const double momentum = std::max(round - 1.0, 0.0) / (round + 2);
    LookAhead(field, other_field, momentum);
    LookAhead(shift, other_shift, momentum);
    std::swap(field, other_field);
    std::swap(shift, other_shift);
    if (round == 0) {
      blur.ApplyAdjoint(residual.data(), work.data());
    } else if (blur.IsSymmetric()) {
      // Each round then meets the equation exactly, which spares two transforms.
      AddAdjoint<Real>(shape, nullptr, field.data(), lambda, work.data());
    } else {
      write_residual(shift);
      blur.ApplyAdjoint(work.data(), work.data());
    }
    Project(shape, field.data());
    AddAdjoint(shape, work.data(), field.data(), -lambda, work.data());
    blur.Solve({.bound = 1, .laplacian = weight}, work.data(), work.data());
    AddGradient(shape, work.data(), weight / lambda, field.data());
    ForEachSample(count, [step = work.data(), to = shift.data()](int64_t i) { to[i] += step[i]; });
  }
  write_residual(shift);
  return {estimate.image, field.AsField(shape), work.AsImage(shape)};
}

}  // namespace

Estimate RepairDual(const Restoration& problem, double lambda, const Estimate& estimate,
                    int rounds) {
  return estimate.image.As<float>().empty() || problem.FirstPrecision(lambda) == Precision::kDouble
             ? Repair<double>(problem, lambda, estimate, rounds)
             : Repair<float>(problem, lambda, estimate, rounds);
}

}  // namespace nadir::imaging
