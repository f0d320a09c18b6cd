// Predictions for a list of pairs.
#include <absl/algorithm/container.h>

#include "core/completion/factors.h"
#include "core/completion/roles.h"
#include "core/completion/uses.h"
#include "core/encoding/cells.h"
#include "core/encoding/columns.h"
#include "core/types/status.h"
#include "core/types/wording.h"

namespace nadir {
namespace {

const std::optional<std::string>& ModelName(const Model& model, RatingRole role) {
  const DataOptions& data = model.spec.data;
  if (role == RatingRole::kRows) return data.rows;
  return role == RatingRole::kColumns ? data.columns : data.values;
}

absl::StatusOr<Column> NeedRole(const Model& model, const Dataset& dataset, RatingRole role,
                                Dataset& owner) {
  if (std::optional<Column> column = FindRole(model, dataset, role, owner)) return *column;
  return Invalid("{} the column {}, but {}; add it, or give the file a header that names it",
                 role == RatingRole::kValues ? "the known entries need" : "each pair needs",
                 Quoted(ModelName(model, role).value_or(OutputName(model, role))),
                 DescribeColumns(dataset));
}

absl::StatusOr<Predictions> PredictListed(const CompletedMatrix& matrix, const Dataset& dataset,
                                          std::span<const double> values, Dataset owner) {
  const Model& model = matrix.model;
  NADIR_ASSIGN_OR_RETURN(const Column users, NeedRole(model, dataset, RatingRole::kRows, owner));
  NADIR_ASSIGN_OR_RETURN(const Column items, NeedRole(model, dataset, RatingRole::kColumns, owner));
  NADIR_ASSIGN_OR_RETURN(const FoundIds rows, FindIds(matrix.rows, dataset, users, owner));
  NADIR_ASSIGN_OR_RETURN(const FoundIds columns, FindIds(matrix.columns, dataset, items, owner));
  return PredictFound(matrix, rows, columns, values, std::move(owner));
}

}  // namespace

absl::StatusOr<FoundIds> FindIds(const Axis& axis, const Dataset& dataset, const Column& column,
                                 Dataset& owner) {
  NADIR_ASSIGN_OR_RETURN(const Text text, ReadIdColumn(dataset, column, owner));
  const std::vector<int32_t> of_code = axis.Find(text.levels);
  FoundIds found{{column.name, text}};
  found.lines.reserve(text.codes.size());
  for (const int32_t code : text.codes)
    found.lines.push_back(code < 0 ? Axis::kUnknown : of_code[code]);
  return found;
}

std::optional<Column> FindRole(const Model& model, const Dataset& dataset, RatingRole role,
                               Dataset& owner) {
  if (const auto& name = ModelName(model, role)) {
    if (std::optional<Column> column = FindColumn(dataset, *name, owner)) return column;
  }
  const std::optional<std::string> name = WellKnownColumn(dataset, role);
  return name ? std::optional(*dataset.Find(*name)) : std::nullopt;
}

bool ListsPairs(const Model& model, const Dataset& dataset) {
  Dataset scratch;
  if (IsRatings(model.spec)) return true;
  const std::optional<Column> items = FindRole(model, dataset, RatingRole::kColumns, scratch);
  return items && !absl::c_linear_search(model.annex.Texts("column_ids"), items->name);
}

std::string OutputName(const Model& model, RatingRole role) {
  constexpr std::string_view kPlain[] = {"row", "column", "value"};
  constexpr std::string_view kTaken[] = {"prediction", "rank", "unknown", "row", "column"};
  const std::optional<std::string>& name = ModelName(model, role);
  if (name && !absl::c_linear_search(kTaken, *name)) return *name;
  return std::string(kPlain[static_cast<int>(role)]);
}

void AddUnknownColumn(std::vector<int32_t> codes, Predictions& predictions) {
  static const std::string kLevels[] = {"none", "row", "column", "both"};
  if (const int64_t count = std::ssize(codes) - absl::c_count(codes, 0); count > 0) {
    predictions.notes.push_back(fmt::format(
        "for {}, the model has no entry of the row or of the column, and falls back on the mean "
        "and the other's offset",
        Counted(count, "prediction")));
  }
  Dataset& table = predictions.table;
  table.columns.push_back({"unknown", Text{table.Own(std::move(codes)), kLevels}});
}

absl::StatusOr<Predictions> PredictFound(const CompletedMatrix& matrix, const FoundIds& rows,
                                         const FoundIds& columns, std::span<const double> values,
                                         Dataset owner) {
  const Index count = std::ssize(rows.lines);
  std::vector<double> predicted(count);
  std::vector<int32_t> unknown(count);
  ForEachRange(count, static_cast<double>(count * (matrix.s.size() + 8)), [&](Range range) {
    for (Index k = range.begin; k < range.end; ++k) {
      predicted[k] = matrix.At(rows.lines[k], columns.lines[k]);
      unknown[k] = UnknownCode(matrix, rows.lines[k], columns.lines[k]);
    }
  });

  Predictions result{std::move(owner)};
  if (!values.empty()) {
    std::vector<double> baseline_errors;
    std::vector<double> errors;
    for (Index k = 0; k < count; ++k) {
      if (std::isnan(values[k])) continue;
      const Index column = columns.lines[k];
      const double scale = column == Axis::kUnknown ? 1 : matrix.offsets.scales[column];
      baseline_errors.push_back((values[k] - matrix.Baseline(rows.lines[k], column)) / scale);
      errors.push_back((values[k] - predicted[k]) / scale);
    }
    if (errors.empty()) return Invalid("no pair can be scored: each lacks its value");
    if (const Index left_out = count - std::ssize(errors); left_out > 0)
      result.notes.push_back(
          fmt::format("the scores leave out {} with no value", Counted(left_out, "row")));
    result.scores = ErrorScores("test", AsVector(baseline_errors), AsVector(errors),
                                !matrix.model.spec.matrix.no_center);
  }
  Dataset& table = result.table;
  table.rows = count;
  table.columns = {{"prediction", Values(table.Own(std::move(predicted)))},
                   {OutputName(matrix.model, RatingRole::kRows), rows.column.cells},
                   {OutputName(matrix.model, RatingRole::kColumns), columns.column.cells}};
  AddUnknownColumn(std::move(unknown), result);
  return result;
}

absl::StatusOr<Predictions> PredictPairs(const CompletedMatrix& matrix, const Dataset& dataset,
                                         bool score) {
  Dataset owner{.owners = dataset.owners};
  std::span<const double> values;
  if (score) {
    NADIR_ASSIGN_OR_RETURN(const Column column,
                           NeedRole(matrix.model, dataset, RatingRole::kValues, owner));
    NADIR_ASSIGN_OR_RETURN(values, ReadEntryColumn(dataset, column, owner));
  }
  return PredictListed(matrix, dataset, values, std::move(owner));
}

absl::StatusOr<Predictions> FillPairs(const CompletedMatrix& matrix, const Dataset& dataset) {
  Predictions result{dataset};
  Dataset& table = result.table;
  if (const auto* dense = std::get_if<DenseMatrix>(&dataset.matrix)) {
    table.matrix = {};
    table.columns = DenseColumns(*dense, dataset.rows, Consecutive(dense->columns), table);
  }
  NADIR_ASSIGN_OR_RETURN(const Column column,
                         NeedRole(matrix.model, table, RatingRole::kValues, table));
  NADIR_ASSIGN_OR_RETURN(const auto values, ReadEntryColumn(dataset, column, table));
  NADIR_ASSIGN_OR_RETURN(Predictions predictions, PredictListed(matrix, dataset, {}, {}));
  std::vector<double> filled(values.begin(), values.end());
  const Values& predicted = std::get<Values>(predictions.table.columns.front().cells);
  for (int64_t row = 0; row < dataset.rows; ++row) {
    if (std::isnan(filled[row])) filled[row] = At(predicted, row);
  }
  const auto is_it = [&](const Column& other) { return other.name == column.name; };
  absl::c_find_if(table.columns, is_it)->cells = Values(table.Own(std::move(filled)));
  result.notes = std::move(predictions.notes);
  return result;
}

}  // namespace nadir
