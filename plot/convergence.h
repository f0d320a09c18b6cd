// How solves closed in on the optimum.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "core/types/model.h"
#include "plot/chart.h"

namespace nadir::plot {

enum class Against { kIterations, kSeconds };

struct Run {
  std::string name;
  std::span<const TracePoint> trace;
};

struct ConvergenceOptions {
  Against against = Against::kIterations;
  CertificateKind certificate = CertificateKind::kDualityGap;  // Names the vertical axis.
  std::optional<double> tolerance;                             // Drawn as a guide.
};

// The gap on a log axis, or the objective if no point has a finite gap. The other axis is a log
// axis too where the runs' lengths differ so much that the short ones would not be seen.
Chart ConvergenceChart(std::span<const Run> runs, const ConvergenceOptions& options = {});
Chart ConvergenceChart(std::span<const TracePoint> trace, const ConvergenceOptions& options = {});

}  // namespace nadir::plot
