#include "client/cli/report.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "client/cli/console.h"
#include "client/cli/layout.h"
#include "client/cli/presentation.h"
#include "core/types/catalogue.h"
#include "core/types/wording.h"

namespace nadir::cli {
namespace {

std::string_view Meaning(const Model& model) {
  const Summary& summary = model.summary;
  switch (summary.status) {
    case SolveStatus::kOptimal:
      return summary.certificate == CertificateKind::kDualityGap
                 ? "proven to be within the tolerance of the minimum"
                 : "estimated to be within the tolerance of the minimum";
    case SolveStatus::kStationary:
      return "no small step improves it; the problem is not convex, so a better model may exist";
    case SolveStatus::kFinished:
      return model.spec.learning.validation > 0 && model.spec.method.epochs != summary.iterations
                 ? "more epochs did not help on the rows held out"
                 : "the requested epochs ran";
    case SolveStatus::kLimit:
      return "stopped before the end; this is the best model so far";
    case SolveStatus::kCancelled:
      return "stopped on request; this is the best model so far";
    case SolveStatus::kInfeasible:
      return "no model meets the constraints";
    case SolveStatus::kUnbounded:
      return "no model attains the minimum, so these coefficients are not estimates";
    case SolveStatus::kFailed:
      break;
  }
  return "the solve did not finish";
}

// The main fit's place on the path, and why it is that one.
std::string ChoiceInWords(const Model& model) {
  const bool by_lambda = IsPenalized(model);
  std::string place =
      by_lambda ? fmt::format("{:.6g}", model.MainFit().lambda) : PlaceOnPath(model.MainFit());
  if (model.cross_validation && model.chosen) {
    const std::string rule = *model.chosen == model.cross_validation->best
                                 ? "best"
                                 : fmt::format("{} within one standard error of the best",
                                               by_lambda ? "largest" : "smoothest");
    return fmt::format("{}, the {} in {}-fold cross-validation", place, rule,
                       model.cross_validation->folds);
  }
  if (model.chosen) return place;
  if (!FindProblem(model.spec.problem)->Takes("cv"))
    return fmt::format("{}, the last of {}; none is chosen (--lambda V)", place, model.path.size());
  if (model.spec.tuning.cv || model.spec.tuning.cv_folds)
    return place + ", the last one reached; cross-validation did not finish";
  return fmt::format(
      "{}, the last of {}; none is chosen (solve --cv K, or predict --{} V)", place,
      model.path.size(),
      by_lambda ? "lambda" : fmt::to_string(fmt::join(PathSettings(model), " V --")));
}

std::string Heading(const Model& model) {
  const Summary& summary = model.summary;
  std::string text;
  const auto add = [&](std::string_view label, const std::string& value) {
    text += fmt::format("{:<11}{}\n", label, Printable(value));
  };
  add("Problem", PresentationOf(model).InWords(model));
  add("Status", fmt::format("{}: {}", Name(summary.status), Meaning(model)));
  add("Objective", fmt::format("{:.10g}", summary.objective));
  add("Gap", fmt::format("{:.2g} ({}{})", summary.gap, PresentationOf(model).GapInWords(model),
                         model.path.size() > 1 ? ", the worst on the path" : ""));
  if (summary.violation) {
    add("Violation",
        fmt::format("{:.2g} (relative residual of the constraints)", *summary.violation));
  }
  if (IsPenalized(model)) add("Lambda", ChoiceInWords(model));
  if (!PathSettings(model).empty()) add("Setting", ChoiceInWords(model));
  add("Solver", fmt::format("{}, {}, {:.3g} s", summary.algorithm,
                            Counted(summary.iterations, "iteration"), summary.solve_seconds));
  return text;
}

// The distinct values of one member of the scores, in their order.
std::vector<std::string> Distinct(const std::vector<Score>& scores, std::string Score::*member) {
  std::vector<std::string> values;
  for (const Score& score : scores) {
    if (std::find(values.begin(), values.end(), score.*member) == values.end()) {
      values.push_back(score.*member);
    }
  }
  return values;
}

std::string ScoreSection(const Model& model) {
  if (model.scores.empty()) return "";
  const std::string where = model.path.size() > 1 ? " at " + PlaceOnPath(model.MainFit()) : "";
  return fmt::format("Scores{}\n{}", where, ScoreTable(model.scores));
}

std::string NoteSection(const std::vector<std::string>& notes) {
  std::string text = notes.empty() ? "" : "Notes\n";
  for (const std::string& note : notes) text += fmt::format("  - {}\n", Printable(note));
  return text;
}

}  // namespace

std::string ScoreTable(const std::vector<Score>& scores) {
  const std::vector<std::string> measures = Distinct(scores, &Score::measure);
  TextTable table('<' + std::string(measures.size(), '>'));
  std::vector<std::string> row = {"data"};
  row.insert(row.end(), measures.begin(), measures.end());
  table.AddRow(row);
  for (const std::string& source : Distinct(scores, &Score::source)) {
    row = {source};
    for (const std::string& measure : measures) {
      const auto found = std::find_if(scores.begin(), scores.end(), [&](const Score& score) {
        return score.source == source && score.measure == measure;
      });
      row.push_back(found == scores.end() ? "" : fmt::format("{:.5g}", found->value));
    }
    table.AddRow(row);
  }
  return table.Render("  ");
}

const Fit& ShownFit(const Model& model, const ReportOptions& options) {
  if (options.position) return model.path[*options.position];
  if (!options.lambda) return model.MainFit();
  const double lambda = *options.lambda;
  return *std::min_element(model.path.begin(), model.path.end(), [&](const Fit& a, const Fit& b) {
    return std::abs(a.lambda - lambda) < std::abs(b.lambda - lambda);
  });
}

bool IsPenalized(const Model& model) {
  return model.path.front().lambda > 0 && FindProblem(model.spec.problem)->Takes("lambda");
}

std::vector<std::string> PathSettings(const Model& model) {
  std::vector<std::string> names = {"C", "gamma"};
  std::erase_if(names, [&](const auto& name) { return !model.path[0].quantities.contains(name); });
  return names;
}

double Quantity(const Fit& fit, std::string_view name) {
  const auto found = fit.quantities.find(name);
  return found == fit.quantities.end() ? NAN : found->second;
}

std::string_view SizeName(const Model& model) {
  if (model.path[0].quantities.contains("edges")) return "edges";
  return model.path[0].quantities.contains("support_vectors") ? "support vectors" : "non-zero";
}

std::string SizeOf(const Fit& fit) {
  if (fit.quantities.contains("edges")) return fmt::format("{:.0f}", Quantity(fit, "edges"));
  const double vectors = Quantity(fit, "support_vectors");
  return std::isnan(vectors) ? fmt::to_string(fit.indices.size()) : fmt::format("{:.0f}", vectors);
}

std::string TextReport(const Model& model, const ReportOptions& options) {
  std::string text = Heading(model);
  std::vector<std::string> sections = PresentationOf(model).Sections(model, options);
  sections.insert(
      sections.end(),
      {ScoreSection(model), ConfusionSections(model.annex, model.encoding.labels, options.all),
       NoteSection(model.summary.notes)});
  for (const std::string& section : sections) {
    if (!section.empty()) text += '\n' + section;
  }
  if (options.model_path) {
    text += fmt::format("\nSaved the model as {}\n", Printable(*options.model_path));
  }
  return text;
}

}  // namespace nadir::cli
