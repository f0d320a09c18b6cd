// Losses that cost nothing on one side of a margin. Their duals are u = -signs alpha, with alpha >=
// 0 and often exactly 0, so that a shift of them all would leave the conjugate's domain.
#pragma once

#include "core/linalg/vector.h"

namespace nadir {

// Makes signs'alpha 0 for an alpha within [0, ceilings], and keeps it there. Entries move by their
// distance from a bound, and if that is not enough the heavier class is scaled down.
void BalanceClasses(const Eigen::Ref<const Array>& signs, const Array& ceilings, Array& alpha);

class OneSided {
 public:
  virtual ~OneSided() = default;
  // Brings the duals into the conjugate's domain, and with an intercept to a sum of 0.
  virtual void MakeFeasible(bool has_intercept, Block& duals) const = 0;

 protected:
  static void MakeFeasible(const Array& signs, const Array& ceilings, bool has_intercept,
                           Block& duals);
};

}  // namespace nadir
