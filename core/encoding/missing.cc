#include "core/encoding/missing.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

#include "core/encoding/cells.h"
#include "core/encoding/columns.h"
#include "core/encoding/entries.h"
#include "core/types/status.h"
#include "core/types/wording.h"

namespace nadir {
namespace {

struct Cell {
  int64_t row = 0;
  int64_t column = 0;
  bool operator<(const Cell& other) const {
    return std::pair(row, column) < std::pair(other.row, other.column);
  }
};

// The missing and infinite cells in rows of positive weight.
struct Gaps {
  explicit Gaps(std::span<const double> row_weights)
      : weights(row_weights), in_row(row_weights.size()) {}

  void Add(Cell cell, bool infinite) {
    in_any_row = true;
    if (weights[cell.row] <= 0) return;
    std::optional<Cell>& first = infinite ? first_infinite : first_missing;
    first = std::min(first.value_or(cell), cell);
    if (infinite) return;
    in_row[cell.row] = true;
    ++in_column[cell.column];
    ++missing;
  }

  void AddColumn(const Column& column, int64_t position) {
    const auto* values = std::get_if<Values>(&column.cells);
    if (values && AllFinite(*values)) return;
    for (int64_t row = 0; row < std::ssize(weights); ++row) {
      const bool infinite = values && std::isinf(At(*values, row));
      if (infinite || IsMissing(column, row)) Add({row, position}, infinite);
    }
  }

  void AddMatrix(const Dataset& dataset, const Values& values) {
    if (AllFinite(values)) return;
    std::visit(
        [&](auto span) {
          ForEachEntry(dataset, [&](int64_t row, int64_t column, int64_t k) {
            if (!std::isfinite(span[k])) Add({row, column}, std::isinf(span[k]));
          });
        },
        values);
  }

  std::span<const double> weights;
  std::vector<bool> in_row;
  std::map<int64_t, int64_t> in_column;
  int64_t missing = 0;
  std::optional<Cell> first_missing;
  std::optional<Cell> first_infinite;
  bool in_any_row = false;
};

using ColumnName = std::function<std::string(int64_t)>;

// "dose (12), age (3)", the column with the most missing cells first.
std::string ListGaps(const Gaps& gaps, const ColumnName& name) {
  std::vector<std::pair<int64_t, int64_t>> columns(gaps.in_column.begin(), gaps.in_column.end());
  std::stable_sort(columns.begin(), columns.end(),
                   [](const auto& a, const auto& b) { return a.second > b.second; });
  std::vector<std::string> items;
  items.reserve(columns.size());
  for (const auto& [column, count] : columns) {
    items.push_back(fmt::format("{} ({})", name(column), count));
  }
  return Listed(items);
}

absl::Status Resolve(const Spec& spec, const Dataset& dataset, const Gaps& gaps,
                     const ColumnName& name, bool is_feature, Observations& observations) {
  if (const auto cell = gaps.first_infinite) {
    return InfiniteCell(dataset, cell->row, name(cell->column));
  }
  if (!gaps.first_missing) return absl::OkStatus();
  std::vector<double>& weights = observations.weights;
  const int64_t rows =
      std::count_if(weights.begin(), weights.end(), [](double w) { return w > 0; });
  for (const auto& [column, count] : gaps.in_column) {
    if (count < rows || (is_feature && observations.known != nullptr)) continue;
    return Invalid("column {} is missing in every row, which no --missing rule can mend{}",
                   Quoted(name(column)),
                   is_feature ? "; leave it out with --ignore " + name(column) : "");
  }
  const int64_t incomplete = std::count(gaps.in_row.begin(), gaps.in_row.end(), true);
  if (!spec.data.missing) {
    return Invalid(
        "{}, column {}: the cell is missing ({} of {} rows are incomplete); {}",
        dataset.Place(gaps.first_missing->row), Quoted(name(gaps.first_missing->column)),
        incomplete, rows,
        is_feature ? "add --missing drop|impute to leave such rows out or to use the column's mean"
                   : "add --missing drop|impute; either leaves out the rows that lack this column");
  }
  if (is_feature && spec.data.missing == "impute") {
    observations.notes.push_back(fmt::format("imputed {} with the column's mean: {}",
                                             Counted(gaps.missing, "missing cell"),
                                             ListGaps(gaps, name)));
    return absl::OkStatus();
  }
  if (incomplete == rows) {
    return Invalid("every row has a missing cell: {}; use --missing impute, or --ignore columns",
                   ListGaps(gaps, name));
  }
  for (size_t row = 0; row < weights.size(); ++row) {
    if (gaps.in_row[row]) weights[row] = 0;
  }
  observations.notes.push_back(fmt::format("dropped {} of {} rows for missing cells: {}",
                                           incomplete, rows, ListGaps(gaps, name)));
  return absl::OkStatus();
}

}  // namespace

absl::Status InfiniteCell(const Dataset& dataset, int64_t row, std::string_view column) {
  return Invalid("{}, column {}: the number is infinite; correct it, or mark it as missing",
                 dataset.Place(row), Quoted(column));
}

absl::Status DropRowsWithout(const Spec& spec, const Dataset& dataset, const Column& column,
                             Observations& observations) {
  Gaps gaps(observations.weights);
  gaps.AddColumn(column, 0);
  const auto name = [&](int64_t /*position*/) { return column.name; };
  return Resolve(spec, dataset, gaps, name, /*is_feature=*/false, observations);
}

absl::Status ApplyMissingRule(const Spec& spec, MatrixCheck check, Observations& observations) {
  const Dataset& inputs = observations.inputs;
  Gaps gaps(observations.weights);
  if (const Values* values = StoredValues(inputs.matrix)) {
    if (check == MatrixCheck::kAssumeFinite && !spec.data.missing) return absl::OkStatus();
    gaps.AddMatrix(inputs, *values);
  }
  for (int64_t k = 0; k < std::ssize(inputs.columns); ++k) gaps.AddColumn(inputs.columns[k], k);
  observations.known_complete = !gaps.in_any_row;
  const auto name = [&](int64_t position) {
    return inputs.IsTable() ? inputs.columns[position].name : MatrixColumnName(inputs, position);
  };
  return Resolve(spec, inputs, gaps, name, /*is_feature=*/true, observations);
}

}  // namespace nadir
