#include "core/linear/huber_delta.h"

#include <algorithm>

#include "core/linear/path.h"
#include "core/losses/weighted_quantile.h"

namespace nadir {
namespace {

// For normal residuals, both the median and the mean size estimate the standard deviation. The
// mean serves where most residuals are 0.
double DeltaOf(const Composite& form, const Point& point) {
  const Array sizes = (form.Scores(point).col(0).array() - form.loss.response()).abs();
  const double median = WeightedQuantile(sizes, form.loss.weights(), 0.5);
  return 1.345 * (median > 0 ? median / 0.6745 : 1.2533 * (sizes * form.loss.weights()).sum());
}

// A fit can pass through a row for each column. If those can hold half of the weight, the median
// residual shrinks with delta, towards 0.
bool CanInterpolateHalf(const Composite& form) {
  Array weights = form.loss.weights();
  const Index count = std::min(form.design.columns(), weights.size());
  std::nth_element(weights.begin(), weights.begin() + count, weights.end(), std::greater());
  return weights.head(count).sum() >= (0.5 - 1e-12) * weights.sum();
}

}  // namespace

Point ChooseHuberDelta(Spec& spec, Instance& instance, const Monitor& monitor) {
  constexpr int kMostRounds = 12;
  constexpr int64_t kStepsInRound = 10;
  const auto set = [&](double delta) {
    spec.linear.delta = delta;
    instance.SetLoss(spec);
  };
  Point point = instance.form().EmptyPoint();
  const double first = DeltaOf(instance.form(), point);
  set(first > 0 ? first : 1);
  if (first == 0 || CanInterpolateHalf(instance.form())) return point;
  for (int round = 0; round < kMostRounds && !monitor.StopReason(); ++round) {
    point =
        SolveQuietly(spec, instance.form(), {std::move(point)}, {0, 1e-4}, kStepsInRound, monitor)
            .point;
    const double last = *spec.linear.delta;
    set(std::max(DeltaOf(instance.form(), point), 1e-6 * first));
    if (std::abs(*spec.linear.delta - last) <= 0.01 * last) break;
  }
  return point;
}

}  // namespace nadir
