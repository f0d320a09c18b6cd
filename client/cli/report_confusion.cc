// The report's confusion matrices, with precision and recall.
#include <fmt/format.h>

#include <cmath>

#include "client/cli/layout.h"
#include "client/cli/report.h"
#include "core/prediction/confusion.h"

namespace nadir::cli {
namespace {

constexpr int64_t kMostColumns = 12;
constexpr int64_t kMostRows = 30;

std::string Share(double value) { return std::isnan(value) ? "-" : fmt::format("{:.4f}", value); }

std::string Section(const Confusion& confusion, std::span<const std::string> labels, bool all) {
  const int64_t classes = confusion.classes();
  const int64_t columns = all || classes <= kMostColumns ? classes : 0;
  const int64_t rows = all ? classes : std::min(classes, kMostRows);
  TextTable table('<' + std::string(columns + 2, '>'));
  std::vector<std::string> cells = {columns > 0 ? "true \\ predicted" : "class"};
  cells.insert(cells.end(), labels.begin(), labels.begin() + columns);
  cells.insert(cells.end(), {"precision", "recall"});
  table.AddRow(cells);
  for (int64_t actual = 0; actual < rows; ++actual) {
    cells = {labels[actual]};
    for (int64_t k = 0; k < columns; ++k)
      cells.push_back(fmt::format("{:.10g}", confusion.Count(actual, k)));
    cells.insert(cells.end(),
                 {Share(confusion.Precision(actual)), Share(confusion.Recall(actual))});
    table.AddRow(cells);
  }
  if (columns > 0)
    return fmt::format("Confusion on the {} data\n{}", confusion.source, table.Render("  "));
  return fmt::format("Classes on the {} data (--all prints the confusion matrix of all {})\n{}",
                     confusion.source, classes, table.Render("  "));
}

}  // namespace

std::string ConfusionSections(const Annex& annex, std::span<const std::string> labels, bool all) {
  std::vector<std::string> sections;
  for (const Confusion& confusion : Confusions(annex, std::ssize(labels)))
    sections.push_back(Section(confusion, labels, all));
  return fmt::to_string(fmt::join(sections, "\n"));
}

}  // namespace nadir::cli
