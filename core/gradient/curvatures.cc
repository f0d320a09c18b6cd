#include "core/gradient/curvatures.h"

#include <limits>

namespace nadir {

std::optional<double> GivenStep(const MethodOptions& method) {
  if (!method.lipschitz) return method.step;
  return std::min(1 / *method.lipschitz, std::numeric_limits<double>::max());
}

Curvatures::Curvatures(const MethodOptions& method)
    : largest_(method.step ? 1 / *method.step : method.lipschitz), least_(method.convexity) {}

void Curvatures::Update(const SmoothForm& form, double lambda, const Iterate& iterate) {
  if (steps_++ != next_estimate_ || (largest_ && least_)) return;
  const LinearMap hessian = form.HessianAt(iterate.site.x, lambda);
  if (least_) {
    spectrum_.largest = LargestEigenvalue(hessian, iterate.gradient.size());
  } else {
    spectrum_ = EstimateSpectrum(hessian, iterate.gradient);
  }
  if (!(spectrum_.largest > 0)) spectrum_ = {0, 1};
  if (!form.IsQuadratic()) next_estimate_ = 4 * steps_ + 16;
}

}  // namespace nadir
