#include "core/assimilation/remarks.h"

#include "core/types/catalogue.h"
#include "core/types/status.h"

namespace nadir::assimilation {

absl::Status BackgroundOverflows(Cost& cost) {
  std::optional<Index> first;
  cost.MoveTo(Vector::Zero(cost.size()), [&](Index step, ConstStateRef x) {
    if (!first && !(x.array().abs() < 1e100).all()) first = step;
  });
  if (first.value_or(0) == 0) {
    return OptionError("background",
                       "its misfits, in sigmas, are too large to square; check the units of the "
                       "values and of the sigmas");
  }
  return OptionError(
      "background",
      fmt::format("the run from it blows up by step {} of {}; {}", *first, cost.window().steps(),
                  cost.window().dynamics().IsLinear()
                      ? "the step is unstable, so check it or shorten the window"
                      : "check its values, or lower --dt and count INPUT's steps to match"));
}

void AddRemarks(const Window& window, const Plan& plan, Ending ending, Model& model) {
  std::vector<std::string>& notes = model.summary.notes;
  if (ending == Ending::kStalled) {
    notes.back() =
        "Rounding stopped progress before the tolerance was reached. Raise --tol, shorten the "
        "window, or look for sigmas that are far too small.";
  }
  // With the right sigmas, twice the least objective is chi-squared on as many degrees of freedom
  // as there are observations.
  const auto count = static_cast<double>(window.readings.rows.size());
  const double ratio = 2 * model.MainFit().objective / count;
  const bool fits_badly = ending == Ending::kConverged && ratio > 2 + 10 / std::sqrt(count);
  if (fits_badly) {
    notes.push_back(fmt::format(
        "The objective is {:.3g} times what the sigmas lead one to expect. They may be too small, "
        "or the model wrong{}.",
        ratio, window.dynamics().IsLinear() ? "" : ", or this a poor local minimum"));
  }
  if ((fits_badly || ending != Ending::kConverged) && plan.keep == 1 &&
      plan.log_growth > std::log(1e4)) {
    notes.push_back(fmt::format(
        "Small errors grow about 1e{:.0f}-fold over this window, which is too long for one run of "
        "the model to follow. Solve shorter windows in turn, or {} --model-sigma.",
        plan.log_growth / std::log(10), window.IsWeak() ? "raise" : "allow the model errors with"));
  }
}

}  // namespace nadir::assimilation
