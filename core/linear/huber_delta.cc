#include "core/linear/huber_delta.h"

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
  if (first == 0 || instance.used_rows() <= 2 * instance.form().design.columns()) return point;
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
