#include "client/cli/model_charts.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include "core/types/catalogue.h"
#include "core/types/wording.h"

namespace nadir::cli {

std::vector<TracePoint> CertifiedTrace(const Model& model) {
  std::vector<TracePoint> trace = model.trace;
  if (trace.empty()) trace.push_back({.seconds = model.summary.solve_seconds});
  if (!trace.back().gap) {
    trace.back().objective = model.path.back().objective;
    trace.back().gap = model.path.back().gap;
  }
  return trace;
}

plot::Chart LambdaChart(const Model& model) {
  plot::Chart chart = {
      .x = {.label = "Penalty λ", .log = model.path.back().lambda > 0, .reversed = true}};
  if (const std::optional<CrossValidation>& curve = model.cross_validation) {
    const double best = model.path[curve->best].lambda;
    chart.x_guides = {{best, fmt::format("best: {:.3g}", best)}};
    if (const double safe = model.path[curve->one_standard_error].lambda; safe != best) {
      chart.x_guides.push_back({safe, fmt::format("1 s.e.: {:.3g}", safe)});
    }
  }
  chart.top_label = "Non-zero coefficients";
  return chart;
}

plot::Figure ConvergenceFigure(const Model& model, plot::Against against) {
  const Summary& summary = model.summary;
  plot::Chart chart = plot::ConvergenceChart(CertifiedTrace(model),
                                             {against, summary.certificate, Tolerance(model.spec)});
  std::string note =
      fmt::format("{}: {} after {} and {:.3g} s", summary.algorithm, Name(summary.status),
                  Counted(summary.iterations, "iteration"), summary.solve_seconds);
  if (model.path.size() > 1) {
    note += fmt::format(". The gap starts afresh at each of {} values of λ", model.path.size());
    chart.series.front().look = plot::Look::kPoints;
  }
  return {.note = fmt::format("{}. {}", note, chart.note), .panels = {chart}};
}

plot::Figure CrossValidationFigure(const Model& model) {
  const CrossValidation& curve = *model.cross_validation;
  plot::Chart chart = LambdaChart(model);
  const bool is_initials =
      curve.measure == "auc" || curve.measure == "mse" || curve.measure == "mae";
  chart.y.label =
      "Cross-validated " + (is_initials ? absl::AsciiStrToUpper(curve.measure) : curve.measure);
  plot::Series means = {.look = plot::Look::kPoints};
  for (size_t k = 0; k < model.path.size(); ++k) {
    const Fit& fit = model.path[k];
    means.samples.push_back({fit.lambda, curve.mean[k], curve.standard_error[k]});
    chart.top_marks.push_back({fit.lambda, std::to_string(fit.indices.size())});
  }
  chart.series = {means};
  return {.note = fmt::format("The mean over {} folds, with one standard error on each side.",
                              curve.folds),
          .panels = {chart}};
}

}  // namespace nadir::cli
