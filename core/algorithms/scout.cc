#include "core/algorithms/scout.h"

#include "core/forms/composite_forms.h"
#include "core/linalg/interrupt.h"
#include "core/piecewise/newton_system.h"
#include "core/splitting/splitting_methods.h"

namespace nadir {
namespace {

constexpr double kFewestSteps = 200;

// An interior-point run on these columns, in primal-dual steps.
double RunCost(const Design& design, IndexSpan columns) {
  constexpr double kNewtonSteps = 25;
  const auto rows = static_cast<double>(design.rows());
  const double side = std::min(static_cast<double>(columns.size()), rows);
  const double entries = design.Entries(columns);
  const double newton = side * side * (8 + side / 120) + entries * (15 + entries / rows / 2);
  const double step = 2 * design.Entries(Consecutive(design.columns())) +
                      20 * (rows + static_cast<double>(design.columns()));
  return kNewtonSteps * newton / step;
}

}  // namespace

bool Scout::Pays(const Composite& form, IndexSpan columns) {
  constexpr size_t kFewestColumns = 500;
  return form.design.IsSparse() && columns.size() >= kFewestColumns &&
         RunCost(form.design, columns) > kFewestSteps;
}

Scout::Scout(const Composite& form, const Point& start, const Goal& goal)
    : form_(form), goal_(goal), method_(MakePrimalDual(CompositeForms(form), {start})) {
  method_->Begin({&goal_, 1});
}

Point Scout::Advance() {
  constexpr int kSteps = 50;
  for (int step = 0; step < kSteps && !has_stalled_; ++step, ++steps_) {
    CheckInterrupt();
    has_stalled_ = method_->Step().stalled;
  }
  return method_->point();
}

bool Scout::HasDoneEnough(const Point& point) const {
  if (has_stalled_) return true;
  if (steps_ < kFewestSteps) return false;
  const Index side = std::min(std::ssize(point.variables) * 5 / 4, form_.design.rows());
  return side <= NewtonSystem::kLargestFactor &&
         steps_ >= RunCost(form_.design, point.variables) / 2;
}

}  // namespace nadir
