#include "core/losses/one_sided.h"

#include <algorithm>

namespace nadir {

void BalanceClasses(const Eigen::Ref<const Array>& signs, const Array& ceilings, Array& alpha) {
  const auto room = alpha.min(ceilings - alpha);
  const double excess = (signs * alpha).sum();
  if (excess == 0) return;
  const double share = excess / room.sum();
  alpha = (alpha - std::clamp(share, -1.0, 1.0) * signs * room).max(0).min(ceilings);
  if (std::abs(share) < 0.5) return;
  const double positive = (alpha * signs.max(0)).sum();
  const double negative = (alpha * (-signs).max(0)).sum();
  if (positive == negative) return;
  const double scale = std::min(positive, negative) / std::max(positive, negative);
  alpha = (signs * (positive - negative) > 0).select(scale * alpha, alpha);
}

void OneSided::MakeFeasible(const Array& signs, const Array& ceilings, bool has_intercept,
                            Block& duals) {
  Array alpha = (-signs * duals.col(0).array()).max(0).min(ceilings);
  if (has_intercept) BalanceClasses(signs, ceilings, alpha);
  duals = -signs * alpha;
}

}  // namespace nadir
