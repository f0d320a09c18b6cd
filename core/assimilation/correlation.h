// A correlation matrix C, by a root R with R R' = C.
#pragma once

#include <memory>

#include "core/assimilation/models.h"
#include "core/linalg/vector.h"

namespace nadir::assimilation {

// The most variables of a matrix that is factored as a dense one.
inline constexpr int64_t kMaxDenseCovariance = 10'000;

class CorrelationRoot {
 public:
  virtual ~CorrelationRoot() = default;
  virtual Vector Times(Vector v) const = 0;
  virtual Vector TransposeTimes(Vector v) const = 0;
  virtual Vector Solve(Vector x) const = 0;
};

// The second-order autoregressive correlation (1 + d tanh(1 / length)) exp(-d / length) at the
// distance d, wrapped round each axis of the grid and multiplied over the two.
std::unique_ptr<CorrelationRoot> SmoothingRoot(Grid grid, double length);

struct FactoredCorrelation {
  std::unique_ptr<CorrelationRoot> root;
  double damping = 0;  // What was added to the diagonal, where rounding had left it indefinite.
};

// Of a symmetric `covariance` whose diagonal is sigmas^2. Interruptible.
absl::StatusOr<FactoredCorrelation> FactorCorrelation(const Attachment& covariance,
                                                      const Vector& sigmas);

}  // namespace nadir::assimilation
