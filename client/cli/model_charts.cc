#include "client/cli/model_charts.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include "client/cli/report.h"
#include "core/types/catalogue.h"
#include "core/types/wording.h"

namespace nadir::cli {
namespace {

bool RunsAlongGamma(const Model& model) {
  return model.path[0].quantities.contains("gamma") &&
         model.path.front().lambda == model.path.back().lambda;
}

}  // namespace

std::vector<TracePoint> CertifiedTrace(const Model& model) {
  std::vector<TracePoint> trace = model.trace;
  if (trace.empty()) trace.push_back({.seconds = model.summary.solve_seconds});
  if (!trace.back().gap) {
    trace.back().objective = model.path.back().objective;
    trace.back().gap = model.path.back().gap;
  }
  return trace;
}

double PathCoordinate(const Model& model, const Fit& fit) {
  if (RunsAlongGamma(model)) return Quantity(fit, "gamma");
  return fit.quantities.contains("C") ? Quantity(fit, "C") : fit.lambda;
}

plot::Chart LambdaChart(const Model& model) {
  plot::Chart chart = {
      .x = {.label = "Penalty λ", .log = model.path.back().lambda > 0, .reversed = true}};
  if (!PathSettings(model).empty())
    chart.x = {.label = RunsAlongGamma(model) ? "Kernel γ" : "Cost C", .log = true};
  if (const std::optional<CrossValidation>& curve = model.cross_validation) {
    const double best = PathCoordinate(model, model.path[curve->best]);
    chart.x_guides = {{best, fmt::format("best: {:.3g}", best)}};
    const double safe = PathCoordinate(model, model.path[curve->one_standard_error]);
    if (safe != best) chart.x_guides.push_back({safe, fmt::format("1 s.e.: {:.3g}", safe)});
  }
  chart.top_label = SizeName(model) == "non-zero" ? "Non-zero coefficients" : "Support vectors";
  if (SizeName(model) == "edges") chart.top_label = "Edges";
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
    note += fmt::format(". The gap starts afresh at each of {} {}", model.path.size(),
                        PathSettings(model).empty() ? "values of λ" : "settings");
    chart.series.front().look = plot::Look::kPoints;
  }
  return {.note = fmt::format("{}. {}", note, chart.note), .panels = {chart}};
}

plot::Figure CrossValidationFigure(const Model& model) {
  const CrossValidation& curve = *model.cross_validation;
  plot::Chart chart = LambdaChart(model);
  const bool is_initials = curve.measure == "auc" || curve.measure == "mse" ||
                           curve.measure == "mae" || curve.measure.starts_with("ndcg");
  chart.y.label =
      "Cross-validated " + (is_initials ? absl::AsciiStrToUpper(curve.measure) : curve.measure);
  std::map<double, plot::Series> by_gamma;
  for (size_t k = 0; k < model.path.size(); ++k) {
    const Fit& fit = model.path[k];
    const double x = PathCoordinate(model, fit);
    const double gamma = Quantity(fit, "gamma");
    by_gamma[gamma > 0 && !RunsAlongGamma(model) ? gamma : 0].samples.push_back(
        {x, curve.mean[k], curve.standard_error[k]});
    chart.top_marks.push_back({x, SizeOf(fit)});
  }
  for (auto& [gamma, series] : by_gamma) {
    series.look = by_gamma.size() > 1 ? plot::Look::kMarkedLine : plot::Look::kPoints;
    if (by_gamma.size() > 1) series.name = fmt::format("γ = {:.3g}", gamma);
    chart.series.push_back(std::move(series));
  }
  if (by_gamma.size() > 1) {
    chart.top_label.clear();
    chart.top_marks.clear();
    chart.x_guides[0].label +=
        fmt::format(", γ = {:.3g}", Quantity(model.path[curve.best], "gamma"));
  }
  return {.note = fmt::format("The mean over {} folds, with one standard error on each side.",
                              curve.folds),
          .panels = {chart}};
}

}  // namespace nadir::cli
