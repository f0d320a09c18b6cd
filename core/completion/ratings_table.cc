// A table with a row for each entry, as compressed rows. The order of its rows matters only to
// --repeats last.
#include <absl/algorithm/container.h>
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include "core/completion/given_matrix.h"
#include "core/encoding/cells.h"
#include "core/encoding/columns.h"
#include "core/types/status.h"
#include "core/types/wording.h"

namespace nadir {
namespace {

struct Ids {
  std::span<const int32_t> codes;  // One for each row of the table.
  std::vector<int32_t> lines;      // One for each code.
  std::vector<std::string> names;  // One for each line.

  int32_t LineOf(int64_t row) const { return lines[codes[row]]; }
};

absl::StatusOr<Ids> ReadIds(const Dataset& dataset, const std::string& name,
                            std::span<const double> values, Dataset& owner) {
  NADIR_ASSIGN_OR_RETURN(const Text text,
                         ReadIdColumn(dataset, *FindColumn(dataset, name, owner), owner));
  for (int64_t row = 0; row < dataset.rows; ++row) {
    if (text.codes[row] >= 0 || std::isnan(values[row])) continue;
    return Invalid(
        "{}, column {}: the id is missing; fill it in or remove the row, and put an id "
        "such as NA in quotes",
        dataset.Place(row), Quoted(name));
  }
  Ids ids{text.codes, std::vector<int32_t>(text.levels.size())};
  for (const int32_t code : SortedLevels(text, LevelWeights(text, {}))) {
    ids.lines[code] = static_cast<int32_t>(ids.names.size());
    ids.names.push_back(text.levels[code]);
  }
  return ids;
}

// Where a rating goes within its row of the matrix, and the table's row that it comes from.
struct Placement {
  int32_t column;
  int32_t source;

  bool operator<(const Placement& other) const {
    return column != other.column ? column < other.column : source < other.source;
  }
};

// Sets `starts`, and sorts the ratings by row, column and source.
std::vector<Placement> Arrange(const Ids& rows, const Ids& columns, std::span<const double> values,
                               std::vector<int64_t>& starts) {
  starts.assign(rows.names.size() + 1, 0);
  const auto count = static_cast<int32_t>(values.size());
  for (int32_t k = 0; k < count; ++k) {
    if (!std::isnan(values[k])) ++starts[rows.LineOf(k) + 1];
  }
  absl::c_partial_sum(starts, starts.begin());
  std::vector<Placement> placed(starts.back());
  std::vector<int64_t> next = starts;
  for (int32_t k = 0; k < count; ++k) {
    if (!std::isnan(values[k])) placed[next[rows.LineOf(k)]++] = {columns.LineOf(k), k};
  }
  ForEachRange(std::ssize(rows.names), 4.0 * count, [&](Range range) {
    for (int64_t i = range.begin; i < range.end; ++i)
      std::sort(placed.begin() + starts[i], placed.begin() + starts[i + 1]);
  });
  return placed;
}

absl::StatusOr<std::span<const double>> ReadTolerances(const Dataset& dataset,
                                                       const std::string& name,
                                                       std::span<const double> values,
                                                       Dataset& owner) {
  const std::optional<Column> column = FindColumn(dataset, name, owner);
  if (!column) return UnknownColumn(dataset, "epsilon_column", name);
  NADIR_ASSIGN_OR_RETURN(const auto tolerances, ReadEntryColumn(dataset, *column, owner));
  for (int64_t row = 0; row < dataset.rows; ++row) {
    if (tolerances[row] >= 0 || std::isnan(values[row])) continue;
    return Invalid("{}, column {}: each entry needs a tolerance of 0 or more", dataset.Place(row),
                   Quoted(name));
  }
  return tolerances;
}

// The reader passes over a spreadsheet's totals where the ids are kept as text.
absl::Status RefuseTotal(const Dataset& dataset, const Ids& ids, std::span<const double> values) {
  const int64_t last = dataset.rows - 1;
  if (last < 2 || ids.codes[last] < 0) return absl::OkStatus();
  const std::string& id = ids.names[ids.LineOf(last)];
  if (!absl::StrContains(absl::AsciiStrToLower(id), "total")) return absl::OkStatus();
  double sum = 0;
  for (const double value : values.first(last)) sum += std::isnan(value) ? 0 : value;
  if (!(std::abs(sum - values[last]) <= 1e-3 * std::abs(sum))) return absl::OkStatus();
  return Invalid("{}: {} has the sum of the rows above; remove the line", dataset.Place(last),
                 Quoted(id));
}

double MeanOver(std::span<const Placement> ratings, std::span<const double> numbers) {
  double sum = 0;
  for (const Placement& rating : ratings) sum += numbers[rating.source];
  return sum / static_cast<double>(ratings.size());
}

}  // namespace

absl::StatusOr<GivenMatrix> ReadRatings(const Spec& spec, const Dataset& dataset) {
  Dataset owner;
  NADIR_ASSIGN_OR_RETURN(
      const std::span<const double> values,
      ReadEntryColumn(dataset, *FindColumn(dataset, *spec.data.values, owner), owner));
  NADIR_ASSIGN_OR_RETURN(Ids rows, ReadIds(dataset, *spec.data.rows, values, owner));
  NADIR_ASSIGN_OR_RETURN(Ids columns, ReadIds(dataset, *spec.data.columns, values, owner));
  for (const Ids* ids : {&rows, &columns})
    NADIR_RETURN_IF_ERROR(RefuseTotal(dataset, *ids, values));
  std::span<const double> tolerances;
  if (const auto& name = spec.matrix.epsilon_column) {
    NADIR_ASSIGN_OR_RETURN(tolerances, ReadTolerances(dataset, *name, values, owner));
  }

  std::vector<int64_t> starts;
  const std::vector<Placement> placed = Arrange(rows, columns, values, starts);
  const Index count = std::ssize(placed);
  GivenMatrix given;
  given.tolerances.resize(tolerances.empty() ? 0 : count);
  KnownEntries& entries = given.entries;
  entries = {std::ssize(rows.names), std::ssize(columns.names), {0}, {}, Vector(count)};
  entries.indices.reserve(count);
  const std::string rule = spec.matrix.repeats.value_or("mean");
  int64_t repeated = 0;
  for (Index i = 0; i < entries.rows; ++i) {
    for (int64_t first = starts[i], end = first; first < starts[i + 1]; first = end) {
      while (end < starts[i + 1] && placed[end].column == placed[first].column) ++end;
      std::span<const Placement> same(placed.data() + first, end - first);
      if (same.size() > 1) {
        if (rule == "refuse") {
          return Invalid(
              "{}: the pair {}, {} is also on {}; remove one, or use --repeats mean or "
              "--repeats last",
              dataset.Place(same[1].source), Quoted(rows.names[i]),
              Quoted(columns.names[same[0].column]), dataset.Place(same[0].source));
        }
        ++repeated;
        if (rule == "last") same = same.last(1);
      }
      const Index k = std::ssize(entries.indices);
      entries.indices.push_back(same[0].column);
      entries.values[k] = MeanOver(same, values);
      if (!tolerances.empty()) given.tolerances[k] = MeanOver(same, tolerances);
    }
    entries.starts.push_back(std::ssize(entries.indices));
  }
  entries.values.conservativeResize(entries.starts.back());
  if (!tolerances.empty()) given.tolerances.conservativeResize(entries.size());

  given.row_ids = std::move(rows.names);
  given.column_ids = std::move(columns.names);
  if (count < dataset.rows) {
    given.notes.push_back(fmt::format("Left out {} with no {}.",
                                      Counted(dataset.rows - count, "row"),
                                      Quoted(*spec.data.values)));
  }
  if (repeated > 0) {
    given.notes.push_back(fmt::format("Took the {} value of {} given more than once (--repeats).",
                                      rule, Counted(repeated, "pair")));
  }
  return given;
}

}  // namespace nadir
