// Image restoration as the toolbox sees it, in double precision.
#pragma once

#include "core/forms/forms.h"
#include "core/forms/point.h"
#include "core/imaging/restoration.h"

namespace nadir::imaging {

// The saddle form F(K x) + g(x), with x the image. For denoising K is G, and g is the misfit. For
// deblurring K stacks G on H, and g is 0. Its points are estimates without a residual.
std::shared_ptr<SaddleForm> MakeSaddleForm(const Restoration& problem, double lambda);

// A proximal form whose variables are not the estimate's.
struct ProximalView {
  std::shared_ptr<ProximalForm> form;
  Vector start;
  std::function<Estimate(const Vector&)> to_estimate;
};

// For denoising it is the dual, whose prox projects. For deblurring it is the primal, whose prox
// denoises (both as in Beck and Teboulle). The field of `start` may be empty.
ProximalView MakeProximalView(const Restoration& problem, double lambda, const Estimate& start);

// A copy in double, or `size` zeros if there are no values.
Vector AsDoubles(const Values& values, Index size);
inline std::span<const double> SpanOf(const Vector& vector) {
  return {vector.data(), static_cast<size_t>(vector.size())};
}

}  // namespace nadir::imaging
