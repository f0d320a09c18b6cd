#include "core/completion/given_matrix.h"

#include <absl/algorithm/container.h>

#include "core/completion/roles.h"
#include "core/encoding/cells.h"
#include "core/encoding/columns.h"
#include "core/encoding/entries.h"
#include "core/types/status.h"
#include "core/types/wording.h"

namespace nadir {
namespace {

// Between these, sums of squares neither overflow nor vanish.
constexpr double kLargestEntry = 1e100;
constexpr double kLeastScale = 1e-100;

absl::Status TooLarge(const Dataset& dataset, int64_t row, std::string_view column, double value) {
  return Invalid(
      "{}, column {}: {} is beyond {}; rescale the entries, or leave an unknown one empty",
      dataset.Place(row), Quoted(column), value, kLargestEntry);
}

// for_each(visit) calls visit(row, column, value) for every cell, by rising column within a row.
template <class ForEach>
KnownEntries Collect(Index rows, Index columns, const ForEach& for_each) {
  KnownEntries entries{rows, columns, std::vector<int64_t>(rows + 1)};
  for_each([&](Index row, Index, double value) { entries.starts[row + 1] += !std::isnan(value); });
  absl::c_partial_sum(entries.starts, entries.starts.begin());
  entries.indices.resize(entries.starts.back());
  entries.values.resize(entries.starts.back());
  std::vector<int64_t> next = entries.starts;
  for_each([&](Index row, Index column, double value) {
    if (std::isnan(value)) return;
    entries.indices[next[row]] = static_cast<int32_t>(column);
    entries.values[next[row]++] = value;
  });
  return entries;
}

absl::StatusOr<std::vector<std::string>> ReadLabels(const Dataset& dataset, const Column& column) {
  Dataset scratch;
  NADIR_ASSIGN_OR_RETURN(const Text text, ReadIdColumn(dataset, column, scratch));
  std::vector<std::string> labels;
  std::vector<bool> is_taken(text.levels.size());
  for (int64_t row = 0; row < dataset.rows; ++row) {
    const int32_t code = text.codes[row];
    if (code < 0 || is_taken[code]) {
      return Invalid(
          "{}, column {}: the row's label is {}; give each row its own, leave the column out with "
          "--ignore, or for a table of ratings give --rows NAME --columns NAME --values NAME",
          dataset.Place(row), Quoted(column.name),
          code < 0 ? "missing" : Quoted(text.levels[code]) + " once more");
    }
    is_taken[code] = true;
    labels.push_back(text.levels[code]);
  }
  return labels;
}

absl::StatusOr<GivenMatrix> ReadTableWithHoles(const Spec& spec, const Dataset& dataset) {
  GivenMatrix given;
  std::vector<const Column*> columns;
  for (const Column& column : dataset.columns) {
    if (column.name == spec.data.rows) {
      NADIR_ASSIGN_OR_RETURN(given.row_ids, ReadLabels(dataset, column));
      given.notes.push_back(fmt::format("The column {} labels the rows.", Quoted(column.name)));
    } else if (!absl::c_linear_search(spec.data.ignore, column.name)) {
      columns.push_back(&column);
      given.column_ids.push_back(column.name);
    }
  }
  absl::StatusOr<KnownEntries> entries = TableEntries(dataset, columns);
  if (!entries.ok()) {
    return Invalid(
        "{}. --ignore leaves a column out; for a table of ratings, give --rows NAME "
        "--columns NAME --values NAME",
        std::string(entries.status().message()));
  }
  given.entries = *std::move(entries);
  return given;
}

absl::StatusOr<GivenMatrix> ReadBareMatrix(const Dataset& dataset) {
  GivenMatrix given;
  if (const auto* sparse = std::get_if<SparseMatrix>(&dataset.matrix)) {
    // Each row and column costs memory, however empty.
    constexpr int64_t kMostEmptyLines = 1 << 22;
    if (dataset.rows + sparse->columns > 2 * std::ssize(sparse->indices) + kMostEmptyLines) {
      return Invalid(
          "over {} of the matrix's rows and columns are empty; give its entries as a "
          "table of ratings, whose ids may be any numbers",
          kMostEmptyLines);
    }
    given.first_number = sparse->first_index;
  }
  NADIR_ASSIGN_OR_RETURN(given.entries, MatrixEntries(dataset));
  if (!dataset.columns.empty())
    given.notes.emplace_back("The labels or responses beside the matrix are not used.");
  return given;
}

}  // namespace

absl::StatusOr<std::span<const double>> ReadEntryColumn(const Dataset& dataset,
                                                        const Column& column, Dataset& owner) {
  if (const std::optional<int64_t> row = FirstNonNumber(column, {})) {
    const Text& text = std::get<Text>(column.cells);
    return Invalid("{}, column {}: {} is not a number; correct the cell, or empty it",
                   dataset.Place(*row), Quoted(column.name), Quoted(text.levels[text.codes[*row]]));
  }
  const std::span<const double> numbers = AsNumbers(column, owner);
  const auto large = absl::c_find_if(numbers, [](double x) { return std::abs(x) > kLargestEntry; });
  if (large != numbers.end())
    return TooLarge(dataset, large - numbers.begin(), column.name, *large);
  return numbers;
}

absl::StatusOr<Text> ReadIdColumn(const Dataset& dataset, const Column& column, Dataset& owner) {
  if (const auto* values = std::get_if<Values>(&column.cells)) {
    const double limit = std::holds_alternative<std::span<const float>>(*values) ? 0x1p24 : 0x1p53;
    const std::span<const double> numbers = AsNumbers(column, owner);
    const auto large = absl::c_find_if(numbers, [&](double id) { return std::abs(id) >= limit; });
    if (large != numbers.end()) {
      return Invalid(
          "{}, column {}: as a number, the id {} has too many digits to be told from its "
          "neighbours; give the column as text",
          dataset.Place(large - numbers.begin()), Quoted(column.name), *large);
    }
  }
  return AsText(column, owner);
}

absl::StatusOr<KnownEntries> MatrixEntries(const Dataset& dataset) {
  const Values& stored = *StoredValues(dataset.matrix);
  KnownEntries entries = Collect(dataset.rows, dataset.MatrixColumns(), [&](const auto& visit) {
    std::visit(
        [&](auto values) {
          ForEachEntry(dataset,
                       [&](Index row, Index column, Index k) { visit(row, column, values[k]); });
        },
        stored);
  });
  for (Index row = 0; row < entries.rows; ++row) {
    for (int64_t k = entries.starts[row]; k < entries.starts[row + 1]; ++k) {
      if (std::abs(entries.values[k]) <= kLargestEntry) continue;
      return TooLarge(dataset, row, MatrixColumnName(dataset, entries.indices[k]),
                      entries.values[k]);
    }
  }
  return entries;
}

absl::StatusOr<KnownEntries> TableEntries(const Dataset& dataset,
                                          std::span<const Column* const> columns) {
  Dataset scratch;
  std::vector<std::span<const double>> numbers(columns.size());
  for (size_t j = 0; j < columns.size(); ++j) {
    if (columns[j] == nullptr) continue;
    NADIR_ASSIGN_OR_RETURN(numbers[j], ReadEntryColumn(dataset, *columns[j], scratch));
  }
  return Collect(dataset.rows, std::ssize(columns), [&](const auto& visit) {
    for (Index j = 0; j < std::ssize(numbers); ++j) {
      for (Index row = 0; row < std::ssize(numbers[j]); ++row) visit(row, j, numbers[j][row]);
    }
  });
}

absl::StatusOr<GivenMatrix> ReadGivenMatrix(const Spec& spec, const Dataset& dataset) {
  NADIR_ASSIGN_OR_RETURN(GivenMatrix given, IsRatings(spec)     ? ReadRatings(spec, dataset)
                                            : dataset.IsTable() ? ReadTableWithHoles(spec, dataset)
                                                                : ReadBareMatrix(dataset));
  if (given.entries.size() == 0) return Invalid("no entry is known; give at least one");
  if (const double scale = given.entries.values.cwiseAbs().maxCoeff();
      scale > 0 && scale < kLeastScale) {
    return Invalid("every entry is smaller than {}; rescale them", kLeastScale);
  }
  return given;
}

}  // namespace nadir
