// The second file, --y: finding its response and adding its columns to the dataset.

#include <algorithm>

#include "client/io/cells.h"
#include "client/io/formats.h"
#include "client/io/join_ids.h"
#include "core/types/column_names.h"

namespace nadir::io {
namespace {

std::vector<double> ColumnOf(const Dataset& dataset, int64_t column) {
  std::vector<double> values(dataset.rows);
  const auto* dense = std::get_if<DenseMatrix>(&dataset.matrix);
  const auto* sparse = std::get_if<SparseMatrix>(&dataset.matrix);
  for (int64_t row = 0; row < dataset.rows; ++row) {
    if (dense != nullptr) {
      values[row] = At(dense->values, dense->column_major ? column * dataset.rows + row
                                                          : row * dense->columns + column);
      continue;
    }
    for (int64_t entry = sparse->row_starts[row]; entry < sparse->row_starts[row + 1]; ++entry) {
      if (sparse->indices[entry] == column) values[row] = At(sparse->values, entry);
    }
  }
  return values;
}

// Gives a matrix file the one column that is wanted of it: its only column or row, or V1, V2, ...
absl::Status ExtractColumn(const Source& source, const std::optional<std::string>& target,
                           int64_t rows, Dataset& extra) {
  auto* dense = std::get_if<DenseMatrix>(&extra.matrix);
  if (dense != nullptr && extra.rows == 1 && dense->columns == rows) {
    std::swap(extra.rows, dense->columns);
  }
  const int64_t width = extra.MatrixColumns();
  int64_t position = width == 1 ? 1 : 0;
  if (width > 1 && target && target->starts_with('V')) {
    position = ParseCount(std::string_view(*target).substr(1)).value_or(0);
  }
  if (position < 1 || position > width) {
    return source.Error(
        "has {} columns; save the response alone, or choose one of V1 to V{} with "
        "--target",
        width, width);
  }
  extra.columns = {
      {fmt::format("V{}", position), Values(extra.Own(ColumnOf(extra, position - 1)))}};
  return absl::OkStatus();
}

// Among many classes, the first label can pass for a header until it comes up again.
bool IsNamedAfterALabel(const Dataset& table) {
  const auto* text =
      table.columns.size() == 1 ? std::get_if<Text>(&table.columns[0].cells) : nullptr;
  return text != nullptr && std::find(text->levels.begin(), text->levels.end(),
                                      table.columns[0].name) != text->levels.end();
}

absl::StatusOr<Input> ReadAligned(const Source& source, const ReadOptions& options,
                                  const Dataset& dataset) {
  const bool genotypes = std::holds_alternative<GenotypeMatrix>(dataset.matrix);
  TableOptions table_options{{.decimal = options.decimal, .text_columns = options.text_columns},
                             /*keep_row_names=*/genotypes};
  NADIR_ASSIGN_OR_RETURN(Input extra, ReadSource(source, table_options));
  if (genotypes && extra.dataset.IsTable() && extra.dataset.columns.size() > 1) {
    return AlignWithPeople(source, table_options, extra.dataset, dataset);
  }
  if (extra.dataset.rows + 1 == dataset.rows && IsNamedAfterALabel(extra.dataset)) {
    table_options.header = false;
    NADIR_ASSIGN_OR_RETURN(extra, ReadSource(source, table_options));
  }
  if (!extra.dataset.IsTable() && extra.dataset.columns.empty()) {
    NADIR_RETURN_IF_ERROR(ExtractColumn(source, options.target, dataset.rows, extra.dataset));
  }
  if (extra.dataset.rows == dataset.rows) return extra;
  return source.Error(
      "has {} rows (read as {}), but the data has {}; give one response for each "
      "row, under a header that is not a number or under none",
      extra.dataset.rows, extra.description, dataset.rows);
}

absl::StatusOr<std::string> ChooseResponse(const Source& source,
                                           const std::optional<std::string>& target,
                                           const Dataset& extra) {
  if (target && extra.Find(*target) != nullptr) return *target;
  if (!target && !extra.response.empty()) return extra.response;
  if (!target && extra.columns.size() == 1) return extra.columns[0].name;
  if (extra.columns.empty()) return source.Error("has only ids; add a column with the response");
  std::vector<std::string_view> names;
  names.reserve(extra.columns.size());
  for (const Column& column : extra.columns) names.push_back(column.name);
  return source.Error("{}; name the response with --target, one of {}",
                      target ? "has no column " + Quoted(*target) : "has several columns",
                      Listed(names));
}

}  // namespace

absl::Status JoinResponse(const ReadOptions& options, Input& input) {
  Dataset& dataset = input.dataset;
  NADIR_ASSIGN_OR_RETURN(const Source source, Source::Open(*options.response_path));
  NADIR_ASSIGN_OR_RETURN(Input extra, ReadAligned(source, options, dataset));
  if (options.target) extra.dataset = Respelled(std::move(extra.dataset), {&*options.target, 1});
  NADIR_ASSIGN_OR_RETURN(std::string response,
                         ChooseResponse(source, options.target, extra.dataset));
  std::vector<Column>& added = extra.dataset.columns;
  // In a table, whatever else joined would become a feature.
  if (dataset.IsTable()) {
    std::erase_if(added, [&](const Column& column) { return column.name != response; });
  }
  if (!options.target && added.size() == 1 && response == "V1") {
    response = "y";
    while (dataset.Find(response) != nullptr) response += '_';
    added[0].name = response;
  }
  if (dataset.IsTable() && dataset.Find(response) != nullptr) {
    return source.Error(
        "its column {} is in the data too; name it with --target alone, or give "
        "the one in this file another header",
        Quoted(response));
  }
  // The notes of genotypes are about the phenotype that is now replaced.
  if (!dataset.response.empty()) input.notes.clear();
  std::erase_if(dataset.columns, [&](const Column& column) {
    return column.name == dataset.response || extra.dataset.Find(column.name) != nullptr;
  });
  for (Column& column : added) {
    if (column.name == response && std::holds_alternative<GenotypeMatrix>(dataset.matrix) &&
        extra.dataset.IsTable()) {
      MarkMissingPhenotypes(column, input);
    }
    dataset.columns.push_back(column);
  }
  dataset.response = response;
  dataset.owners.insert(dataset.owners.end(), extra.dataset.owners.begin(),
                        extra.dataset.owners.end());
  for (const std::string& note : extra.notes) input.notes.push_back(source.name() + ": " + note);
  input.files.push_back(*options.response_path);
  input.files.insert(input.files.end(), extra.files.begin(), extra.files.end());
  return absl::OkStatus();
}

}  // namespace nadir::io
