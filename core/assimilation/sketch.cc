#include "core/assimilation/sketch.h"

#include "core/types/assimilation.h"

namespace nadir::assimilation {
namespace {

Tensor RowsOf(std::vector<double> numbers, int64_t width) {
  const int64_t rows = std::ssize(numbers) / width;
  return Tensor::Of(std::move(numbers), {rows, width});
}

void AddMisfits(const Cost& cost, Annex& annex) {
  const Window& window = cost.window();
  const Vector& residuals = cost.residuals();
  const Index count = residuals.size() - cost.size();
  Vector misfits = residuals.tail(count);
  for (Index i = 0; i < count; ++i) misfits[i] /= window.readings.rows[i].weight;
  const auto rms = [&](Index first, Index length) {
    return misfits.segment(first, length).blueNorm() / std::sqrt(length);
  };
  std::vector<double> by_step;
  for (Index step = 0; step <= window.steps(); ++step) {
    const Index length = window.starts[step + 1] - window.starts[step];
    if (length == 0) continue;
    by_step.insert(by_step.end(), {static_cast<double>(step), rms(window.starts[step], length)});
  }
  annex.arrays[kMisfits] = RowsOf(std::move(by_step), 2);
  const auto term = [&](Index first, Index end) {
    return residuals.segment(first, end - first).squaredNorm() / 2;
  };
  annex.arrays[kTerms] =
      Tensor::Of(std::vector{term(0, window.variables()), term(window.variables(), cost.size()),
                             term(cost.size(), residuals.size()), rms(0, count)});
}

}  // namespace

void AddShownReadings(const Window& window, Annex& annex) {
  std::vector<int64_t> counts(window.variables());
  for (const Reading& row : window.readings.rows) ++counts[row.index];
  std::vector<double> watched;
  // The most observed of each half, which are seldom neighbours.
  const auto middle = counts.begin() + window.variables() / 2;
  for (const auto& [first, end] : {std::pair{counts.begin(), middle}, {middle, counts.end()}}) {
    if (first != end) watched.push_back(std::max_element(first, end) - counts.begin());
  }
  std::vector<double> shown;
  for (const Reading& row : window.readings.rows) {
    if (row.step < window.steps() && row.index != watched.front() && row.index != watched.back())
      continue;
    shown.insert(shown.end(), {1.0 * row.step, 1.0 * row.index, row.value});
  }
  annex.arrays[kWatched] = Tensor::Of(std::move(watched));
  annex.arrays[kShownReadings] = RowsOf(std::move(shown), 3);
}

void AddRun(Cost& cost, const Vector& control, const Tensor& watched, bool keeps_trajectory,
            Annex& annex) {
  const Window& window = cost.window();
  const std::vector<int64_t> shape = window.system.grid.Shape();
  std::vector<double> series;
  std::vector<double> trajectory;
  if (keeps_trajectory) trajectory.reserve((window.steps() + 1) * window.variables());
  cost.MoveTo(control, [&](Index step, ConstStateRef x) {
    if (step == 0) annex.arrays[kState] = TensorOf(x, shape);
    if (step == window.steps()) annex.arrays[kFinalState] = TensorOf(x, shape);
    for (Index k = 0; k < watched.size(); ++k) series.push_back(x[static_cast<Index>(watched[k])]);
    if (keeps_trajectory) trajectory.insert(trajectory.end(), x.data(), x.data() + x.size());
  });
  annex.arrays[kSeries] = RowsOf(std::move(series), watched.size());
  if (keeps_trajectory)
    annex.arrays[kTrajectory] = RowsOf(std::move(trajectory), window.variables());
  AddMisfits(cost, annex);
}

}  // namespace nadir::assimilation
