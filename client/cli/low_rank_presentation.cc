#include "client/cli/low_rank_presentation.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "client/cli/layout.h"
#include "core/types/status.h"
#include "core/types/wording.h"

namespace nadir::cli {
namespace {

// Empty where the model has none of that name.
std::span<const double> Numbers(const Annex& annex, std::string_view name) {
  const Tensor* tensor = annex.Find(name);
  return tensor != nullptr ? tensor->As<double>() : std::span<const double>();
}

std::string RankSection(const Model& model, const ReportOptions& options) {
  constexpr size_t kListed = 10;
  const Fit& fit = ShownFit(model, options);
  const std::span<const double> s = Numbers(fit.annex, "s");
  std::string text =
      fmt::format("Rank {}{}\n", s.size(), model.path.size() > 1 ? " at " + PlaceOnPath(fit) : "");
  if (!s.empty()) {
    const size_t listed = options.all ? s.size() : std::min(s.size(), kListed);
    std::string values = fmt::format("Singular values: {:.4g}", fmt::join(s.first(listed), ", "));
    if (listed < s.size()) values += fmt::format(", and {} more (--all)", s.size() - listed);
    text += fmt::format("  {}\n", Wrap(values, kPageWidth - 4, "    "));
  }
  if (model.spec.problem != "complete" || model.spec.matrix.no_center) return text;
  if (model.spec.svm.standardize) {
    return text +
           "  It fits the standardised columns, so lambda and the scores are in standard "
           "deviations.\n"
           "  The baseline in the scores is each column's mean.\n";
  }
  const auto range = [&](std::string_view name) {
    const auto [least, most] = std::ranges::minmax(Numbers(model.annex, name));
    return fmt::format("from {:.3g} to {:.3g}", least, most);
  };
  return text + fmt::format(
                    "  Added to it: the mean {:.5g}, row offsets {}, column offsets {}\n"
                    "  The baseline in the scores is that mean and those offsets alone.\n",
                    Numbers(model.annex, "mean")[0], range("row_offset"), range("column_offset"));
}

std::string HeldOutSection(const Model& model) {
  const std::span<const double> lambdas = Numbers(model.annex, "held_out_lambda");
  if (lambdas.empty()) return "";
  TextTable table(">>><");
  table.AddRow({"lambda", "rank", "rmse"});
  for (size_t k = 0; k < lambdas.size(); ++k) {
    table.AddRow(
        {fmt::format("{:.6g}", lambdas[k]),
         fmt::format("{:.0f}", Numbers(model.annex, "held_out_rank")[k]),
         fmt::format("{:#.5g}", Numbers(model.annex, "held_out_rmse")[k]),
         lambdas[k] == model.MainFit().lambda ? "best, and fitted again to all entries" : ""});
  }
  return fmt::format("Choice of lambda, with {:.0f} of the entries held out\n{}",
                     fmt::join(Numbers(model.annex, "held_out_count"), ""), table.Render("  "));
}

std::string RankPathSection(const Model& model) {
  if (model.path.size() == 1) return "";
  TextTable table(">>>>");
  table.AddRow({"lambda", "rank", "objective", "gap"});
  for (const Fit& fit : model.path) {
    table.AddRow({fmt::format("{:.6g}", fit.lambda), fmt::to_string(Numbers(fit.annex, "s").size()),
                  fmt::format("{:#.7g}", fit.objective), fmt::format("{:.2g}", fit.gap)});
  }
  return fmt::format("Path of {}\n{}", Counted(std::ssize(model.path), "lambda"),
                     table.Render("  "));
}

plot::Figure HeldOutFigure(const Model& model) {
  const std::span<const double> lambdas = Numbers(model.annex, "held_out_lambda");
  const std::span<const double> errors = Numbers(model.annex, "held_out_rmse");
  const auto [least, most] = std::ranges::minmax(errors);
  const double best = model.MainFit().lambda;
  plot::Chart chart = {.x = {.label = "Penalty λ", .log = lambdas.back() > 0, .reversed = true},
                       .y = {.label = "Held-out RMSE", .log = least > 0 && most > 30 * least},
                       .series = {{.style = 0}, {.look = plot::Look::kPoints, .style = 0}},
                       .x_guides = {{best, fmt::format("best: {:.3g}", best)}},
                       .top_label = "Rank"};
  for (size_t k = 0; k < lambdas.size(); ++k) {
    for (plot::Series& series : chart.series) series.samples.push_back({lambdas[k], errors[k]});
    chart.top_marks.push_back(
        {lambdas[k], fmt::format("{:.0f}", Numbers(model.annex, "held_out_rank")[k])});
  }
  std::string note;
  for (const Score& score : model.scores) {
    if (score.source == "held-out" && score.measure == "baseline-rmse")
      note = fmt::format("The mean and the offsets alone give {:.4g}.", score.value);
  }
  return {.note = note, .panels = {chart}};
}

plot::Figure SpectrumFigure(const Model& model) {
  plot::Series values = {.look = plot::Look::kPoints};
  for (const double value : Numbers(model.MainFit().annex, "s"))
    values.samples.push_back({static_cast<double>(values.samples.size() + 1), value});
  return {.note = values.samples.empty() ? "The rank is 0." : "",
          .panels = {{.x = {.label = "Component", .whole = true},
                      .y = {.label = "Singular value", .from_zero = true},
                      .series = {values}}}};
}

class LowRank : public Presentation {
 public:
  std::string InWords(const Model& model) const override {
    const std::string title =
        fmt::format("{}, {} x {}", model.spec.problem, Numbers(model.annex, "row_offset").size(),
                    Numbers(model.annex, "column_offset").size());
    if (model.spec.problem != "complete")
      return fmt::format("{}, {}", title, Counted(model.summary.rows, "measurement"));
    const int64_t known = model.annex.Find("known_columns")->size();
    const DataOptions& data = model.spec.data;
    if (!data.columns) return fmt::format("{}, {} known", title, Counted(known, "cell"));
    return fmt::format("{} ({} by {}), {}", title, Quoted(*data.rows), Quoted(*data.columns),
                       Counted(known, "rating"));
  }

  std::vector<std::string> Sections(const Model& model,
                                    const ReportOptions& options) const override {
    return {RankSection(model, options), HeldOutSection(model), RankPathSection(model)};
  }

  std::vector<std::string_view> Pictures(const Model& model) const override {
    if (Numbers(model.annex, "held_out_lambda").empty()) return {"spectrum", "convergence"};
    return {"cv", "spectrum", "convergence"};
  }

  absl::StatusOr<std::string> Draw(std::string_view kind, const Model& model,
                                   const Arguments& arguments) const override {
    if (kind == "cv") return Render(HeldOutFigure(model), "Choice of λ", model, arguments);
    if (kind == "spectrum")
      return Render(SpectrumFigure(model), "Singular values", model, arguments);
    return Presentation::Draw(kind, model, arguments);
  }

  std::vector<std::pair<std::string, Dataset>> Tables(const Model& model) const override {
    std::vector<std::pair<std::string, Dataset>> tables;
    for (const std::string name : {"row_id", "column_id"}) {
      const std::span<const std::string> ids = model.annex.Texts(name + 's');
      if (ids.empty()) continue;
      Dataset table{.rows = std::ssize(ids)};
      std::vector<int32_t> codes(ids.size());
      std::iota(codes.begin(), codes.end(), 0);
      table.columns = {{name, Text{table.Own(std::move(codes)), ids}}};
      tables.emplace_back(name + 's', std::move(table));
    }
    return tables;
  }
};

}  // namespace

const Presentation& LowRankPresentation() {
  static const LowRank kPresentation;
  return kPresentation;
}

}  // namespace nadir::cli
