#include "core/assimilation/plan.h"

#include "core/assimilation/spans.h"
#include "core/linalg/interrupt.h"
#include "core/linalg/products.h"

namespace nadir::assimilation {
namespace {

// By step, the logarithm of the most that an error has grown so far. It follows the largest entry,
// since one wild part of a large system is enough for a local minimum.
std::vector<double> LogGrowths(const Window& window) {
  Vector x = AsVector(window.system.background);
  Vector change = 2 * Probe(x.size());
  Vector next(x.size());
  std::vector<double> growths = {0};
  double growth = 0;
  for (Index step = 0; step < window.steps(); ++step) {
    CheckInterrupt();
    window.dynamics().Tangent(step, SpanOf(x), SpanOf(change), SpanOf(next));
    if (const double size = next.lpNorm<Eigen::Infinity>(); std::isnormal(size)) {
      growth += std::log(size);
      change = next / size;
    }
    growths.push_back(std::max(growths.back(), growth));
    window.dynamics().Step(step, SpanOf(x), SpanOf(next));
    x.swap(next);
  }
  return growths;
}

// Damping pays once the growth passes the ratio of an observation's error to the model's, for then
// the model's errors, and not the first state, decide the end of the run.
double KeepFor(const Window& window, double log_growth) {
  double weights = 0;
  for (const Reading& row : window.readings.rows) weights += row.weight;
  const double sigma = static_cast<double>(window.readings.rows.size()) / weights;
  if (!window.IsWeak() || log_growth <= std::log(std::max(10.0, sigma / window.model_sigma)))
    return 1;
  return std::exp(-2 * log_growth / static_cast<double>(window.steps()));
}

}  // namespace

Plan PlanFor(const Window& window) {
  if (window.dynamics().IsLinear()) return {};
  constexpr double kMostStages = 64;
  const std::vector<double> growths = LogGrowths(window);
  Plan plan{.keep = KeepFor(window, growths.back()), .log_growth = growths.back()};
  // Without damping, no fit reaches past the step at which rounding has grown to the state's size.
  const double reach =
      plan.keep < 1 ? plan.log_growth : std::min(plan.log_growth, -std::log(kEpsilon));
  // A stage ends once errors have doubled, or would have at their mean rate.
  const double stage = std::max(std::log(2), reach / kMostStages);
  const double usual_steps = stage * static_cast<double>(window.steps()) / plan.log_growth;
  Index last = 0;
  for (Index step = 1; step + usual_steps / 2 < window.steps() && growths[step] <= reach; ++step) {
    const bool is_due = growths[step] >= growths[last] + stage || step >= last + usual_steps;
    if (is_due && window.starts[step] < window.starts[step + 1])
      plan.horizons.push_back(last = step);
  }
  return plan;
}

}  // namespace nadir::assimilation
