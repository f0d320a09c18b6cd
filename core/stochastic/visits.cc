#include "core/stochastic/visits.h"

namespace nadir {

Visits::Visits(const Array& weights, const Array& loads, double capacity, Order order,
               uint64_t seed)
    : order_(order), seed_(seed), shares_(weights) {
  // New rows may be far heavier than those that set the capacity.
  constexpr double kMostGrowth = 8;
  const Array heaviness = (weights > 0).select(weights * loads, 0);
  const auto used = static_cast<double>((weights > 0).count());
  const double room = std::min(kMostGrowth * used, static_cast<double>(kMaxDimension) - used);
  capacity = std::max(capacity, heaviness.sum() / room);
  terms_.reserve(weights.size());
  for (int32_t i = 0; i < weights.size(); ++i) {
    if (weights[i] == 0) continue;
    const double count = heaviness[i] > capacity ? std::ceil(heaviness[i] / capacity) : 1;
    shares_[i] /= count;
    terms_.insert(terms_.end(), static_cast<size_t>(count), i);
  }
}

TermSpan Visits::OfPass(double pass) {
  constexpr uint64_t kStride = 0xd1342543de82ef95;  // Keeps the passes of nearby seeds apart.
  VisitOrder order(order_, std::ssize(terms_), seed_ + kStride * static_cast<uint64_t>(pass));
  const TermSpan positions = order.NextPass();
  ordered_.resize(positions.size());
  for (size_t t = 0; t < positions.size(); ++t) ordered_[t] = terms_[positions[t]];
  return ordered_;
}

}  // namespace nadir
