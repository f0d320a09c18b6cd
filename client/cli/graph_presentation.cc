#include "client/cli/graph_presentation.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "client/cli/layout.h"
#include "client/cli/model_charts.h"
#include "core/graphical/graph.h"
#include "core/types/catalogue.h"
#include "core/types/status.h"
#include "core/types/wording.h"
#include "plot/network.h"

namespace nadir::cli {
namespace {

using graphical::Edge;
using graphical::Graph;

constexpr size_t kListedEdges = 20;
constexpr size_t kNamedLines = 12;
constexpr size_t kMostLines = 400;

// With the strongest partial correlation first.
Graph RankedGraph(const Fit& fit) {
  Graph graph = graphical::GraphOf(fit.annex);
  std::ranges::stable_sort(graph.edges, std::greater(), [&](const Edge& edge) {
    return std::abs(graph.PartialCorrelation(edge));
  });
  return graph;
}

std::string EdgeSection(const Model& model, const Fit& fit, bool all) {
  const Graph graph = RankedGraph(fit);
  std::string title =
      fmt::format("Graph at {}: {}, {}", PlaceOnPath(fit), Counted(std::ssize(graph.edges), "edge"),
                  Counted(graphical::CountComponents(graph), "connected component"));
  if (graph.edges.empty()) return title + '\n';
  const size_t listed = all ? graph.edges.size() : std::min(graph.edges.size(), kListedEdges);
  if (listed < graph.edges.size())
    title += fmt::format(" (the strongest {}; --all lists every one)", listed);
  const std::vector<std::string> names = graphical::VariableNames(model);
  TextTable table("<<>>");
  table.AddRow({"from", "to", "partial correlation", "precision"});
  for (const Edge& edge : std::span(graph.edges).first(listed)) {
    table.AddRow({names[edge.first], names[edge.second],
                  fmt::format("{:.4f}", graph.PartialCorrelation(edge)),
                  fmt::format("{:.5g}", edge.value)});
  }
  return title + '\n' + table.Render("  ");
}

// A line for each of the strongest edges at the path's end.
plot::Figure EdgePathFigure(const Model& model) {
  const std::vector<std::string> names = graphical::VariableNames(model);
  const Graph last = RankedGraph(model.path.back());
  plot::Chart chart = LambdaChart(model);
  chart.y.label = "Partial correlation";
  chart.key = plot::Key::kEndLabels;
  std::map<std::pair<int32_t, int32_t>, size_t> lines;
  for (size_t k = 0; k < std::min(last.edges.size(), kMostLines); ++k) {
    const Edge& edge = last.edges[k];
    lines[{edge.first, edge.second}] = k;
    chart.series.push_back(
        k < kNamedLines ? plot::Series{.name = names[edge.first] + " – " + names[edge.second]}
                        : plot::Series{.look = plot::Look::kFaintLine});
  }
  for (const Fit& fit : model.path) {
    const Graph graph = graphical::GraphOf(fit.annex);
    chart.top_marks.push_back({fit.lambda, std::to_string(graph.edges.size())});
    for (plot::Series& series : chart.series) series.samples.push_back({fit.lambda, 0});
    for (const Edge& edge : graph.edges) {
      if (const auto line = lines.find({edge.first, edge.second}); line != lines.end())
        chart.series[line->second].samples.back().y = graph.PartialCorrelation(edge);
    }
  }
  if (lines.size() == last.edges.size()) return {.panels = {chart}};
  return {.note = fmt::format("The strongest {} of {} edges at the last λ.", lines.size(),
                              last.edges.size()),
          .panels = {chart}};
}

class GraphicalPresentation final : public Presentation {
 public:
  std::string InWords(const Model& model) const override {
    return fmt::format(
        "{}, {}, {}", model.spec.problem,
        model.spec.matrix.covariance ? "a covariance matrix" : Counted(model.summary.rows, "row"),
        Counted(model.encoding.features, "variable"));
  }

  std::string_view GapInWords(const Model& /*model*/) const override {
    return "duality gap per variable";
  }

  std::vector<std::string> Sections(const Model& model,
                                    const ReportOptions& options) const override {
    return {EdgeSection(model, ShownFit(model, options), options.all),
            PathSection(model, options.all)};
  }

  std::vector<std::string_view> Pictures(const Model& /*model*/) const override {
    return {"graph", "path", "cv", "convergence"};
  }

  absl::StatusOr<std::string> Draw(std::string_view kind, const Model& model,
                                   const Arguments& arguments) const override {
    if (arguments.lambda && kind != "graph")
      return Invalid("--lambda: goes with --kind graph only");
    if (kind == "path" && model.path.size() > 1)
      return Render(EdgePathFigure(model), "Path of the edges", model, arguments);
    if (kind != "graph") return Presentation::Draw(kind, model, arguments);
    const Graph graph = graphical::GraphOf(model.MainFit().annex);
    plot::Network network{.title = arguments.title.value_or("Conditional dependence graph"),
                          .weight_name = "Partial correlation",
                          .names = graphical::VariableNames(model)};
    if (!network.title.empty()) {
      network.subtitle =
          fmt::format("{}; {} at λ = {:.3g}", InWords(model),
                      Counted(std::ssize(graph.edges), "edge"), model.MainFit().lambda);
    }
    for (const Edge& edge : graph.edges) {
      network.links.push_back({static_cast<size_t>(edge.first), static_cast<size_t>(edge.second),
                               graph.PartialCorrelation(edge)});
    }
    return plot::RenderSvg(network);
  }

  std::vector<std::pair<std::string, Dataset>> Tables(const Model& model) const override {
    const Graph graph = RankedGraph(model.MainFit());
    std::vector<int32_t> from;
    std::vector<int32_t> to;
    std::vector<double> correlations;
    std::vector<double> values;
    for (const Edge& edge : graph.edges) {
      from.push_back(edge.first);
      to.push_back(edge.second);
      correlations.push_back(graph.PartialCorrelation(edge));
      values.push_back(edge.value);
    }
    Dataset table{.rows = std::ssize(graph.edges)};
    const std::span<const std::string> names = table.Own(graphical::VariableNames(model));
    table.columns = {{"from", Text{table.Own(std::move(from)), names}},
                     {"to", Text{table.Own(std::move(to)), names}},
                     {"partial_correlation", Values(table.Own(std::move(correlations)))},
                     {"precision", Values(table.Own(std::move(values)))}};
    return {{"edges", std::move(table)}};
  }
};

}  // namespace

const Presentation& GraphPresentation() {
  static const GraphicalPresentation kPresentation;
  return kPresentation;
}

absl::Status ApplyGraphFlags(const Arguments& arguments, Model& model) {
  if (FindProblem(model.spec.problem)->family != Family::kGraphicalLasso) {
    if (arguments.names.empty() && !arguments.lambda) return absl::OkStatus();
    return Invalid("{}: goes with a model of graphical-lasso only, and this is one of {}",
                   arguments.lambda ? "--lambda" : "--names", model.spec.problem);
  }
  if (!(arguments.lambda.value_or(0) >= 0) || std::isinf(arguments.lambda.value_or(0)))
    return Invalid("--lambda: must be a finite number, 0 or more");
  NADIR_RETURN_IF_ERROR(graphical::CheckNames(arguments.names, model.encoding.features));
  if (!arguments.names.empty()) model.spec.data.names = arguments.names;
  Encoding named{.features = model.encoding.features};
  for (std::string& name : graphical::VariableNames(model))
    named.columns.push_back({std::move(name)});
  model.encoding = std::move(named);
  model.chosen = &ShownFit(model, {.lambda = arguments.lambda}) - model.path.data();
  return absl::OkStatus();
}

}  // namespace nadir::cli
