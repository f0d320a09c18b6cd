// The analysed run, within its window and beyond: predictions and exports.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/assimilation/family.h"
#include "core/assimilation/readings.h"
#include "core/assimilation/system.h"
#include "core/types/assimilation.h"
#include "core/types/status.h"
#include "core/types/wording.h"

namespace nadir {
namespace assimilation {
namespace {

constexpr int64_t kMaxForecastRows = 100'000'000;

// Quick when asked for rising steps.
class Replay {
 public:
  // `dynamics` may be null if the model holds every state that is asked for.
  Replay(const Model& model, std::shared_ptr<const Dynamics> dynamics)
      : arrays_(model.MainFit().annex), dynamics_(std::move(dynamics)) {}

  int64_t last_step() const { return arrays_.Find(kSeries)->shape[0] - 1; }
  int64_t variables() const { return arrays_.Find(kState)->size(); }

  std::span<const double> At(int64_t step) {
    if (const Tensor* all = arrays_.Find(kTrajectory); all != nullptr && step <= last_step())
      return all->As<double>().subspan(step * variables(), variables());
    const int64_t known = step >= last_step() ? last_step() : 0;
    if (step_ < known || step_ > step) {
      const auto state = arrays_.Find(known == 0 ? kState : kFinalState)->As<double>();
      x_.assign(state.begin(), state.end());
      next_.resize(x_.size());
      step_ = known;
    }
    for (; step_ < step; ++step_) {
      dynamics_->Step(step_, x_, next_);
      x_.swap(next_);
    }
    return x_;
  }

 private:
  const Annex& arrays_;
  std::shared_ptr<const Dynamics> dynamics_;
  int64_t step_ = -1;
  std::vector<double> x_;
  std::vector<double> next_;
};

absl::Status CheckFinite(std::span<const double> values, int64_t step) {
  if (std::ranges::all_of(values, [](double value) { return std::isfinite(value); }))
    return absl::OkStatus();
  return Invalid("the forecast has blown up by step {}; ask for fewer steps", step);
}

// NaN for a row that is dropped.
absl::StatusOr<std::vector<double>> ValuesAt(std::span<const Reading> rows, Grid grid,
                                             Replay& replay) {
  std::vector<size_t> order(rows.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t row) { return rows[row].step; });
  NADIR_RETURN_IF_ERROR(CheckRun(grid, rows[order.back()].step - replay.last_step()));
  std::vector<double> values(rows.size(), NAN);
  for (const size_t row : order) {
    if (rows[row].step < 0) continue;
    values[row] = replay.At(rows[row].step)[rows[row].index];
    NADIR_RETURN_IF_ERROR(CheckFinite({&values[row], 1}, rows[row].step));
  }
  return values;
}

absl::StatusOr<std::vector<Score>> ScoresOf(std::span<const Reading> rows,
                                            std::span<const double> values) {
  long double squares = 0;
  long double sizes = 0;
  int64_t count = 0;
  for (size_t row = 0; row < rows.size(); ++row) {
    if (rows[row].step < 0) continue;
    const long double error = values[row] - rows[row].value;
    squares += error * error;
    sizes += std::abs(error);
    ++count;
  }
  if (count == 0)
    return Invalid("--score: there is no observation at the steps that are predicted");
  return std::vector<Score>{{"test", "rmse", static_cast<double>(std::sqrt(squares / count))},
                            {"test", "mae", static_cast<double>(sizes / count)}};
}

absl::StatusOr<Dataset> ForecastTable(int64_t steps, Replay& replay) {
  const int64_t variables = replay.variables();
  if (const int64_t most = std::min(kMaxSteps, kMaxForecastRows / variables); steps > most) {
    return Invalid("--steps: with {}, it may be at most {}; an INPUT can name single places",
                   Counted(variables, "variable"), most);
  }
  Dataset table{.rows = steps * variables};
  std::vector<double> values;
  std::vector<double> times;
  std::vector<double> indices(table.rows);
  values.reserve(table.rows);
  times.reserve(table.rows);
  for (int64_t step = replay.last_step() + 1; step <= replay.last_step() + steps; ++step) {
    const std::span<const double> x = replay.At(step);
    NADIR_RETURN_IF_ERROR(CheckFinite(x, step));
    std::iota(indices.begin() + std::ssize(values),
              indices.begin() + std::ssize(values) + variables, 0);
    values.insert(values.end(), x.begin(), x.end());
    times.insert(times.end(), variables, static_cast<double>(step));
  }
  table.columns = {{"prediction", Values(table.Own(std::move(values)))},
                   {"step", Values(table.Own(std::move(times)))},
                   {"index", Values(table.Own(std::move(indices)))}};
  return table;
}

}  // namespace
}  // namespace assimilation

absl::StatusOr<Predictions> AssimilationSolver::Predict(const Model& model, const Dataset& dataset,
                                                        const PredictOptions& options) const {
  using namespace assimilation;
  NADIR_ASSIGN_OR_RETURN(const System system,
                         System::Of(model.spec.assimilation, model.annex, custom_));
  Replay replay(model, system.dynamics);
  Predictions result;
  if (options.steps) {
    NADIR_ASSIGN_OR_RETURN(result.table, ForecastTable(*options.steps, replay));
    if (dataset.rows > 0 && !options.score) {
      result.notes.emplace_back(
          "the forecast does not use INPUT; --score scores it against INPUT's rows, and without "
          "--steps those rows are predicted");
    }
    if (!options.score) return result;
  }
  if (dataset.rows == 0) {
    return options.steps ? Invalid("--score: needs an INPUT of observations")
                         : Invalid("there is nothing to predict; give --steps N");
  }
  NADIR_ASSIGN_OR_RETURN(Readings readings,
                         ReadReadings(model.spec, dataset, replay.variables(),
                                      options.score ? Needed::kValues : Needed::kPlaces));
  for (Reading& row : readings.rows) {
    const int64_t lead = row.step - replay.last_step();
    if (options.steps && (lead < 1 || lead > *options.steps)) row.step = -1;
  }
  NADIR_ASSIGN_OR_RETURN(std::vector<double> values, ValuesAt(readings.rows, system.grid, replay));
  if (options.score) {
    NADIR_ASSIGN_OR_RETURN(result.scores, ScoresOf(readings.rows, values));
  }
  if (options.steps) return result;
  result.table.rows = dataset.rows;
  result.table.columns = {{"prediction", Values(result.table.Own(std::move(values)))}};
  return result;
}

std::vector<ExportedArray> AssimilationSolver::Export(const Model& model) const {
  using namespace assimilation;
  const auto system = System::Of(model.spec.assimilation, model.annex, custom_);
  const auto replay = std::make_shared<Replay>(model, system.ok() ? system->dynamics : nullptr);
  const Annex& arrays = model.MainFit().annex;
  std::vector<int64_t> shape = arrays.Find(kState)->shape;
  const int64_t rows = replay->variables() / shape.back();
  shape.insert(shape.begin(), replay->last_step() + 1);
  return {ExportTensor(kState, *arrays.Find(kState)),
          ExportTensor(kFinalState, *arrays.Find(kFinalState)),
          {.name = kTrajectory,
           .shape = shape,
           .fill_row = [replay, rows](int64_t row, std::span<double> values) {
             std::ranges::copy(
                 replay->At(row / rows).subspan(row % rows * values.size(), values.size()),
                 values.begin());
           }}};
}

}  // namespace nadir
