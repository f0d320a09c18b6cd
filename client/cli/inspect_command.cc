// `nadir inspect`: how a file is read.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "client/cli/commands.h"
#include "client/cli/console.h"
#include "client/cli/image_input.h"
#include "client/cli/inputs.h"
#include "client/cli/json.h"
#include "client/cli/layout.h"
#include "core/api/inspect.h"
#include "core/encoding/columns.h"
#include "core/encoding/entries.h"
#include "core/types/status.h"
#include "core/types/wording.h"

namespace nadir::cli {
namespace {

constexpr size_t kLevelsListed = 8;

std::string MatrixLine(const Dataset& dataset) {
  if (dataset.IsTable()) return "";
  const int64_t columns = dataset.MatrixColumns();
  std::string line = "A matrix of " + Counted(columns, "feature");
  if (columns > 1) {
    line += fmt::format(", named {} to {}", MatrixColumnName(dataset, 0),
                        MatrixColumnName(dataset, columns - 1));
  }
  if (const Values* values = StoredValues(dataset.matrix)) {
    const auto is_missing = [](double value) { return std::isnan(value); };
    const int64_t missing = std::visit(
        [&](auto span) { return std::count_if(span.begin(), span.end(), is_missing); }, *values);
    line += fmt::format(": {} stored, {} missing", Counted(Size(*values), "value"), missing);
  }
  return Printable(line) + '\n';
}

std::string Contents(const ColumnProfile& column, int64_t rows) {
  if (column.missing == rows) return "";
  if (!column.is_text) {
    return fmt::format("{:.6g} to {:.6g}, mean {:.6g}", column.minimum, column.maximum,
                       column.mean);
  }
  std::vector<std::string> listed;
  for (size_t i = 0; i < std::min(column.levels.size(), kLevelsListed); ++i) {
    listed.push_back(Quoted(column.levels[i]));
  }
  if (listed.size() < column.levels.size()) listed.emplace_back("...");
  return fmt::format("{}: {}", Counted(std::ssize(column.levels), "level"),
                     fmt::join(listed, ", "));
}

std::string ColumnTable(const Dataset& dataset, std::span<const ColumnProfile> columns) {
  if (columns.empty()) return "";
  TextTable table("<<><");
  table.AddRow({"column", "type", "missing", "values"});
  std::string remarks;
  for (const ColumnProfile& column : columns) {
    table.AddRow({column.name + (column.name == dataset.response ? " (response)" : ""),
                  column.is_text ? "text" : "number", std::to_string(column.missing),
                  Contents(column, dataset.rows)});
    if (!column.remark.empty()) remarks += fmt::format("  - {}\n", Printable(column.remark));
  }
  return '\n' + table.Render("  ") + (remarks.empty() ? "" : "\nNotes\n" + remarks);
}

}  // namespace

Outcome RunInspect(const Arguments& arguments) {
  const Source source = InputSource(arguments);
  NADIR_ASSIGN_OR_RETURN(const Input input, Read(arguments, source, arguments.spec.data));
  const Dataset& dataset = input.dataset;
  const std::vector<ColumnProfile> columns = Inspect(dataset);
  if (arguments.json) return Succeed(InspectionJson(input, columns));
  if (IsImage(dataset)) return Succeed(DescribeImage(source.Name(), input));
  const std::string title = fmt::format(
      "{}: {}, {} ({})", source.Name(), Counted(dataset.rows, "row"),
      Counted(dataset.MatrixColumns() + std::ssize(dataset.columns), "column"), input.description);
  return Succeed(Printable(title) + '\n' + MatrixLine(dataset) + ColumnTable(dataset, columns));
}

}  // namespace nadir::cli
