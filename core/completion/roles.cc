#include "core/completion/roles.h"

#include <absl/algorithm/container.h>
#include <absl/strings/ascii.h>

#include <array>
#include <cmath>

#include "core/encoding/cells.h"
#include "core/encoding/columns.h"
#include "core/types/catalogue.h"
#include "core/types/column_names.h"
#include "core/types/status.h"
#include "core/types/wording.h"

namespace nadir {
namespace {

constexpr std::array<std::string_view, 3> kOptions = {"rows", "columns", "values"};

std::array<std::optional<std::string>*, 3> RolesIn(DataOptions& data) {
  return {&data.rows, &data.columns, &data.values};
}

// Those that are neither ignored nor have a part.
std::vector<const Column*> FreeColumns(const Spec& spec, const Dataset& dataset) {
  const std::vector<std::string> taken = ColumnsNamedBy(spec);
  std::vector<const Column*> free;
  for (const Column& column : dataset.columns) {
    if (!absl::c_linear_search(taken, column.name)) free.push_back(&column);
  }
  return free;
}

// In most rows, unlike a column of numbers with a slip in it.
bool HasWords(const Column& column) {
  const auto* text = std::get_if<Text>(&column.cells);
  if (text == nullptr) return false;
  const std::vector<double> counts = LevelWeights(*text, {});
  double words = 0;
  for (size_t k = 0; k < counts.size(); ++k) words += ParseNumber(text->levels[k]) ? 0 : counts[k];
  return 2 * words > static_cast<double>(text->codes.size());
}

bool CouldBeIds(const Column& column) {
  Dataset scratch;
  const auto is_whole = [](double number) { return number == std::floor(number); };
  return HasWords(column) || absl::c_all_of(AsNumbers(column, scratch), is_whole);
}

bool HasRepeats(const Column& column, int64_t rows) {
  Dataset scratch;
  return std::ssize(AsText(column, scratch).levels) < rows;
}

// Unlike two columns of answers on a short scale.
bool AreMostPairsDistinct(const Column& first, const Column& second) {
  Dataset scratch;
  const Text rows = AsText(first, scratch);
  const Text columns = AsText(second, scratch);
  std::vector<std::pair<int32_t, int32_t>> pairs;
  pairs.reserve(rows.codes.size());
  for (size_t k = 0; k < rows.codes.size(); ++k)
    pairs.emplace_back(rows.codes[k], columns.codes[k]);
  absl::c_sort(pairs);
  return 10 * (std::unique(pairs.begin(), pairs.end()) - pairs.begin()) > 9 * std::ssize(pairs);
}

bool CountsRows(const Column& column) {
  constexpr int64_t kFewestRows = 8;  // Fewer could count by chance.
  Dataset scratch;
  const std::span<const double> numbers = AsNumbers(column, scratch);
  const auto skips = [](double first, double second) { return second != first + 1; };
  return std::ssize(numbers) >= kFewestRows &&
         absl::c_adjacent_find(numbers, skips) == numbers.end();
}

// Of a table's first column, given its second.
bool IsLabel(const Column& first, const Column& second) {
  const std::string name = absl::AsciiStrToLower(first.name);
  const bool is_named_so = name == "id" || name == "index" || name.ends_with("_id") ||
                           first.name.ends_with("Id") || first.name.ends_with("ID") ||
                           absl::c_linear_search(WellKnownNames(RatingRole::kRows), name);
  const bool heads_row_names = first.name == PositionName(0) && second.name != PositionName(1);
  const bool is_ids = CouldBeIds(first) || FirstNonNumber(first, {});
  return HasWords(first) || (is_ids && (is_named_so || heads_row_names)) || CountsRows(first);
}

absl::Status AskForRoles(const Dataset& dataset, std::string_view why) {
  return Invalid(
      "{}; for a table of ratings, name its columns with --rows NAME --columns NAME "
      "--values NAME; {}",
      why, DescribeColumns(dataset));
}

absl::Status CheckRatingRoles(Spec& spec, const Dataset& dataset) {
  const auto roles = RolesIn(spec.data);
  for (size_t k = 0; k < roles.size(); ++k) {
    if (*roles[k]) continue;
    return OptionError(kOptions[k], fmt::format("say which column of the ratings table this is; {}",
                                                DescribeColumns(dataset)));
  }
  std::vector<std::string> names = RoleColumns(spec);
  absl::c_sort(names);
  if (const auto twice = absl::c_adjacent_find(names); twice != names.end()) {
    return Invalid("the column {} is given two parts; name another for one of them",
                   Quoted(*twice));
  }
  for (const std::string& name : spec.data.ignore) {
    if (absl::c_binary_search(names, name))
      return OptionError("ignore", fmt::format("{} has a part to play; leave it in", Quoted(name)));
  }
  return absl::OkStatus();
}

absl::Status FindLabels(Spec& spec, const Dataset& dataset) {
  const std::vector<const Column*> free = FreeColumns(spec, dataset);
  if (!dataset.IsTable() || spec.data.rows || free.size() < 2) return absl::OkStatus();
  const auto is_full = [&](const Column* column) {
    for (int64_t row = 0; row < dataset.rows; ++row) {
      if (IsMissing(*column, row)) return false;
    }
    return true;
  };
  // Ratings have a few columns, or come without holes.
  constexpr size_t kFewColumns = 4;
  if (free.size() > 2 && CouldBeIds(*free[0]) && CouldBeIds(*free[1]) &&
      HasRepeats(*free[0], dataset.rows) &&
      (free.size() <= kFewColumns ||
       (absl::c_all_of(free, is_full) && AreMostPairsDistinct(*free[0], *free[1])))) {
    return AskForRoles(dataset,
                       "the first two columns look like ids, and not like a matrix's "
                       "entries, which could be given as .npy");
  }
  const auto label =
      IsLabel(*free[0], *free[1])
          ? free.begin()
          : absl::c_find_if(free, [](const Column* column) { return HasWords(*column); });
  if (label != free.end()) spec.data.rows = (*label)->name;
  return absl::OkStatus();
}

}  // namespace

bool HasNoHeader(const Dataset& table) {
  for (int64_t k = 0; k < std::ssize(table.columns); ++k) {
    if (table.columns[k].name != PositionName(k)) return false;
  }
  return true;
}

std::optional<std::string> WellKnownColumn(const Dataset& dataset, RatingRole role,
                                           std::span<const std::string> ignored) {
  std::optional<std::string> found;
  for (const Column& column : dataset.columns) {
    if (absl::c_linear_search(ignored, column.name) ||
        !absl::c_linear_search(WellKnownNames(role), absl::AsciiStrToLower(column.name))) {
      continue;
    }
    if (found) return std::nullopt;
    found = column.name;
  }
  return found;
}

absl::StatusOr<Spec> WithRoles(Spec spec, const Dataset& dataset) {
  if (std::holds_alternative<GenotypeMatrix>(dataset.matrix)) {
    return Invalid(
        "complete does not read genotypes; give ratings, a table with holes or a matrix");
  }
  NADIR_RETURN_IF_ERROR(FindPositions(dataset, "ignore", spec.data.ignore).status());
  Spec guessed = spec;
  const auto roles = RolesIn(guessed.data);
  for (size_t k = 0; k < roles.size(); ++k) {
    Dataset scratch;
    if (*roles[k] && !FindColumn(dataset, **roles[k], scratch))
      return UnknownColumn(dataset, kOptions[k], **roles[k]);
    if (!*roles[k] && dataset.IsTable())
      *roles[k] = WellKnownColumn(dataset, static_cast<RatingRole>(k), ColumnsNamedBy(spec));
  }
  if (spec.data.columns || spec.data.values || (guessed.data.rows && guessed.data.columns)) {
    // Two known columns of three leave no doubt about the third.
    const std::vector<const Column*> free = FreeColumns(guessed, dataset);
    const auto is_open = [](const auto* role) { return !*role; };
    if (dataset.IsTable() && free.size() == 1 && absl::c_count_if(roles, is_open) == 1) {
      for (auto* role : roles) *role = role->value_or(free[0]->name);
    }
    NADIR_RETURN_IF_ERROR(CheckRatingRoles(guessed, dataset));
    return guessed;
  }

  if (spec.data.rows && !dataset.IsTable()) return AskForRoles(dataset, "a matrix has no labels");
  if (!spec.data.ignore.empty() && !dataset.IsTable())
    return OptionError("ignore", "is for a table; take the columns out of the matrix itself");
  NADIR_RETURN_IF_ERROR(FindLabels(spec, dataset));
  for (const char* option : {"repeats", "epsilon_column"}) {
    if (FindOption(option)->IsSet(spec))
      return AskForRoles(dataset, FindOption(option)->Flag() + " is for a table of ratings");
  }
  return spec;
}

}  // namespace nadir
