#include "client/cli/assimilation_figures.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/types/assimilation.h"
#include "plot/field.h"

namespace nadir::cli {
namespace {

using namespace assimilation;
using Samples = std::vector<plot::Sample>;

// Of plot::NthStyle.
constexpr size_t kSolidBlue = 0;
constexpr size_t kDashedRed = 8;
constexpr size_t kBlackRings = 25;

int64_t StepsOf(const Model& model) { return model.annex.Find(kSeries)->shape[0] - 1; }

// The observations whose step (0) or index (1) is `wanted`, against the other of the two.
Samples ReadingsWith(const Model& model, int field, double wanted) {
  const Tensor& rows = *model.annex.Find(kShownReadings);
  Samples samples;
  for (int64_t k = 0; k < rows.size(); k += 3) {
    if (rows[k + field] == wanted) samples.push_back({rows[k + 1 - field], rows[k + 2]});
  }
  return samples;
}

// `of_run` takes the annex of the prior or of the analysis.
template <class OfRun>
plot::Chart BeforeAndAfter(const Model& model, const std::string& title, const std::string& x_label,
                           OfRun of_run) {
  return {.title = title,
          .x = {.label = x_label, .whole = true},
          .y = {.label = "Value"},
          .series = {{"", of_run(model.MainFit().annex), plot::Look::kLine, kSolidBlue},
                     {"", of_run(model.annex), plot::Look::kLine, kDashedRed}},
          .width = 340,
          .height = 190};
}

void AddReadings(Samples samples, plot::Chart& chart) {
  chart.series.insert(chart.series.begin(),
                      {"", std::move(samples), plot::Look::kPoints, kBlackRings});
}

plot::Chart WatchedChart(const Model& model, int64_t which) {
  const double index = (*model.annex.Find(kWatched))[which];
  plot::Chart chart =
      BeforeAndAfter(model, fmt::format("Variable {:.0f}", index), "Step", [&](const Annex& run) {
        const Tensor& series = *run.Find(kSeries);
        Samples samples;
        for (int64_t step = 0; step < series.shape[0]; ++step)
          samples.push_back({1.0 * step, series[step * series.shape[1] + which]});
        return samples;
      });
  AddReadings(ReadingsWith(model, 1, index), chart);
  return chart;
}

plot::Chart LastStateChart(const Model& model) {
  constexpr int64_t kMostVariables = 100;
  const int64_t size = model.annex.Find(kFinalState)->size();
  const int64_t count = std::min(size, kMostVariables);
  Samples readings = ReadingsWith(model, 0, static_cast<double>(StepsOf(model)));
  // The stretch that is shown holds an observation.
  const auto first = static_cast<int64_t>(
      std::clamp<double>(readings.empty() ? 0 : readings[0].x - 5, 0, 1.0 * (size - count)));
  std::erase_if(readings, [&](const plot::Sample& sample) { return sample.x >= first + count; });
  plot::Chart chart =
      BeforeAndAfter(model, fmt::format("Step {}", StepsOf(model)),
                     count < size ? fmt::format("Variable ({} of {})", count, size) : "Variable",
                     [&](const Annex& run) {
                       Samples samples;
                       for (int64_t i = first; i < first + count; ++i)
                         samples.push_back({1.0 * i, (*run.Find(kFinalState))[i]});
                       return samples;
                     });
  AddReadings(std::move(readings), chart);
  return chart;
}

plot::Chart MisfitChart(const Model& model) {
  plot::Chart chart = BeforeAndAfter(model, "Misfit", "Step", [](const Annex& run) {
    const Tensor& misfits = *run.Find(kMisfits);
    Samples samples;
    for (int64_t k = 0; k < misfits.size(); k += 2) samples.push_back({misfits[k], misfits[k + 1]});
    return samples;
  });
  chart.y = {.label = "Root mean square", .from_zero = true};
  return chart;
}

}  // namespace

plot::Figure AnalysisFigure(const Model& model) {
  plot::Figure figure{.columns = 2};
  for (int64_t which = 0; which < model.annex.Find(kWatched)->size(); ++which)
    figure.panels.push_back(WatchedChart(model, which));
  std::vector<plot::Series>& keyed = figure.panels.back().series;
  keyed[0].name = "observations";
  keyed[1].name = "analysis";
  keyed[2].name = "prior";
  if (model.annex.Find(kState)->shape.size() == 1) figure.panels.push_back(LastStateChart(model));
  figure.panels.push_back(MisfitChart(model));
  return figure;
}

std::string FieldsPicture(const Model& model, plot::Figure page) {
  const Annex& prior = model.annex;
  const Annex& analysis = model.MainFit().annex;
  const auto numbers = [](const Annex& run, const char* name) {
    return run.Find(name)->As<double>();
  };
  const std::vector<int64_t>& shape = prior.Find(kState)->shape;
  std::vector<double> change(prior.Find(kState)->size());
  std::ranges::transform(numbers(analysis, kState), numbers(prior, kState), change.begin(),
                         std::minus());
  std::vector<plot::Spot> spots;
  for (const plot::Sample& reading : ReadingsWith(model, 0, static_cast<double>(StepsOf(model))))
    spots.push_back({std::floor(reading.x / shape[1]), std::fmod(reading.x, shape[1]), reading.y});
  const std::string last = fmt::format(", step {}", StepsOf(model));
  const plot::Field fields[] = {{"Prior, step 0", numbers(prior, kState)},
                                {"Analysis, step 0", numbers(analysis, kState)},
                                {"Analysis less prior, step 0", change, {}, true},
                                {"Prior" + last, numbers(prior, kFinalState)},
                                {"Analysis" + last, numbers(analysis, kFinalState)},
                                {"Observations" + last, {}, std::move(spots)}};
  page.columns = 3;
  return plot::RenderFields(page, fields, shape[0], shape[1]);
}

}  // namespace nadir::cli
