// The kernel of a blur: (k * u)[y, x] = sum k[i, j] u[y + rows / 2 - i, x + columns / 2 - j].
#pragma once

#include <absl/status/statusor.h>

#include <vector>

#include "core/types/spec.h"
#include "core/types/tensor.h"

namespace nadir::imaging {

// The default changes nothing.
struct BlurKernel {
  int64_t rows = 1;
  int64_t columns = 1;
  std::vector<double> weights = {1};  // Row by row.

  // The sum of the weights: what the blur makes of a flat image of 1.
  double Gain() const;
  // The weight at these offsets from the centre, or 0 outside.
  double At(int64_t down, int64_t across) const;
};

bool NamesGaussian(const Spec& spec);
// The spec's Gaussian, else the annex's attachment.
absl::StatusOr<BlurKernel> FindKernel(const Spec& spec, const Annex& annex);

}  // namespace nadir::imaging
