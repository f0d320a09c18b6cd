#include "plot/convergence.h"

#include <absl/algorithm/container.h>

#include <algorithm>
#include <cmath>

namespace nadir::plot {
namespace {

constexpr double kLeastGap = 1e-16;  // Below it a gap is rounding, and a log axis has no 0.
constexpr double kDiverged = 1e4;    // Times the largest first gap.
constexpr double kUnequalLengths = 10;

bool HasGap(const TracePoint& point) { return point.gap && std::isfinite(*point.gap); }

std::string GapLabel(CertificateKind kind) {
  if (kind == CertificateKind::kStationarity) return "Stationarity residual";
  return kind == CertificateKind::kDualityGap ? "Relative duality gap" : "Estimated relative gap";
}

bool LengthsDiffer(const std::vector<Series>& all) {
  double shortest = HUGE_VAL;
  double longest = 0;
  for (const Series& series : all) {
    if (series.samples.empty() || !(series.samples.back().x > 0)) continue;
    shortest = std::min(shortest, series.samples.back().x);
    longest = std::max(longest, series.samples.back().x);
  }
  return longest > kUnequalLengths * shortest;
}

}  // namespace

Chart ConvergenceChart(std::span<const Run> runs, const ConvergenceOptions& options) {
  const bool timed = options.against == Against::kSeconds;
  const bool gaps =
      absl::c_any_of(runs, [](const Run& run) { return absl::c_any_of(run.trace, HasGap); });
  Chart chart = {
      .x = {.label = timed ? "Time (seconds)" : "Iteration", .whole = !timed, .from_zero = true},
      .y = {.label = gaps ? GapLabel(options.certificate) : "Objective", .log = gaps}};
  double start = 1;
  for (const Run& run : runs) {
    Series series = {.name = run.name, .look = runs.size() > 1 ? Look::kMarkedLine : Look::kLine};
    for (const TracePoint& point : run.trace) {
      if (gaps && !HasGap(point)) continue;
      // A gap is negative where the point is not yet feasible.
      const double y = gaps ? std::max(std::abs(*point.gap), kLeastGap) : point.objective;
      if (gaps && y == kLeastGap) chart.note = "A gap under 1e-16 is drawn at 1e-16.";
      series.samples.push_back({timed ? point.seconds : static_cast<double>(point.iteration), y});
    }
    if (!series.samples.empty()) start = std::max(start, series.samples.front().y);
    chart.series.push_back(std::move(series));
  }
  if (runs.size() > 12) {
    chart.width = 520;
    chart.height = 380;
  }
  chart.x.log = LengthsDiffer(chart.series);
  if (gaps) chart.y.cap = kDiverged * start;
  if (gaps && options.tolerance) chart.y_guides = {{*options.tolerance, "tolerance"}};
  return chart;
}

Chart ConvergenceChart(std::span<const TracePoint> trace, const ConvergenceOptions& options) {
  const Run run = {.trace = trace};
  return ConvergenceChart({&run, 1}, options);
}

}  // namespace nadir::plot
