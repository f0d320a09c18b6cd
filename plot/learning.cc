#include "plot/learning.h"

#include <fmt/core.h>

#include <algorithm>

namespace nadir::plot {
namespace {

constexpr size_t kMostMarkedEpochs = 30;
constexpr double kLogRange = 20;  // Values whose ratio is over this get a log axis.

Chart EpochChart(std::string label, const std::vector<Sample>& samples, size_t style) {
  Chart chart = {.x = {.label = "Epoch", .whole = true, .from_zero = true},
                 .y = {.label = std::move(label)},
                 .series = {{.samples = samples, .style = style}},
                 .width = 330,
                 .height = 240};
  if (samples.size() <= kMostMarkedEpochs)
    chart.series.push_back({.samples = samples, .look = Look::kPoints, .style = style});
  if (!samples.empty()) {
    const auto [low, high] = std::ranges::minmax(samples, {}, &Sample::y);
    chart.y.log = low.y > 0 && high.y > kLogRange * low.y;
  }
  return chart;
}

}  // namespace

Figure LearningFigure(const LearningCurves& curves) {
  Figure figure = {.panels = {EpochChart("Training loss", curves.loss, 0)}, .columns = 2};
  if (!curves.scores.empty())
    figure.panels.push_back(EpochChart("Validation " + curves.measure, curves.scores, 1));
  if (const std::optional<double> epoch = curves.kept_epoch)
    figure.panels.back().x_guides = {{*epoch, fmt::format("kept: {}", *epoch)}};
  return figure;
}

}  // namespace nadir::plot
