#include "core/assimilation/readings.h"

#include <absl/algorithm/container.h>

#include <cmath>

#include "core/encoding/cells.h"
#include "core/encoding/columns.h"
#include "core/types/column_names.h"
#include "core/types/status.h"
#include "core/types/wording.h"

namespace nadir::assimilation {
namespace {

const std::vector<std::string>& Roles() {
  static const std::vector<std::string> kRoles = {"step", "index", "value", "sigma"};
  return kRoles;
}

// A table whose columns are named by their roles. Columns without names have them in order.
Dataset ByRole(const Dataset& given, std::span<const std::string> ignored) {
  Dataset table = given;
  const int64_t width = given.IsTable() ? std::ssize(given.columns) : given.MatrixColumns();
  std::vector<Column> unnamed;
  for (int64_t j = 0; j < width && width <= std::ssize(Roles()) + std::ssize(ignored); ++j) {
    if (absl::c_linear_search(ignored, PositionName(j))) continue;
    const std::optional<Column> column = FindColumn(given, PositionName(j), table);
    if (!column || unnamed.size() == Roles().size()) break;
    unnamed.push_back({Roles()[unnamed.size()], column->cells});
  }
  if (unnamed.size() > 1) {
    table.columns = std::move(unnamed);
    return table;
  }
  std::erase_if(table.columns,
                [&](const Column& column) { return absl::c_linear_search(ignored, column.name); });
  return Respelled(std::move(table), Roles());
}

class RowReader {
 public:
  RowReader(const Spec& spec, Dataset& table, int64_t size, size_t roles)
      : spec_(spec), table_(table), size_(size) {
    for (size_t role = 0; role < roles; ++role) {
      columns_.push_back(table.Find(Roles()[role]));
      numbers_.push_back(AsNumbers(*columns_.back(), table));
    }
  }

  absl::StatusOr<Reading> Read(int64_t row) const {
    for (size_t role = 0; role < columns_.size(); ++role) {
      if (std::isfinite(numbers_[role][row])) continue;
      if (!IsMissing(*columns_[role], row)) return Fault(row, role, "must be a finite number");
      if (spec_.data.missing) return Reading();
      return Fault(row, role, "is missing; fill it in, or solve with --missing drop");
    }
    const double step = numbers_[0][row];
    const double index = numbers_[1][row];
    if (!IsUpTo(step, kMaxSteps)) {
      return Fault(row, 0,
                   fmt::format("is {}; it counts the model's steps, so it must be a whole number "
                               "from 0 to {}",
                               step, kMaxSteps));
    }
    if (!IsUpTo(index, size_ - 1)) {
      return Fault(row, 1,
                   fmt::format("is {}; the background has {}, so it must be a whole number from 0 "
                               "to {}",
                               index, Counted(size_, "variable"), size_ - 1));
    }
    const double sigma =
        numbers_.size() > 3 ? numbers_[3][row] : spec_.assimilation.observation_sigma.value_or(1);
    if (!(sigma >= 1e-50 && sigma <= 1e50)) {
      return Fault(row, 3, fmt::format("is {}; it must be from 1e-50 to 1e50", sigma));
    }
    return Reading{static_cast<int32_t>(step), static_cast<int32_t>(index),
                   numbers_.size() > 2 ? numbers_[2][row] : 0, 1 / sigma};
  }

 private:
  static bool IsUpTo(double number, int64_t most) {
    return number >= 0 && number <= static_cast<double>(most) && number == std::floor(number);
  }

  absl::Status Fault(int64_t row, size_t role, std::string_view complaint) const {
    return Invalid("{}, column '{}': the cell {}", table_.Place(row), Roles()[role], complaint);
  }

  const Spec& spec_;
  const Dataset& table_;
  int64_t size_;
  std::vector<const Column*> columns_;
  std::vector<std::span<const double>> numbers_;
};

std::vector<std::string> NoteUnusedColumns(const Dataset& table, size_t roles) {
  std::vector<std::string> unused;
  for (const Column& column : table.columns) {
    if (!absl::c_linear_search(std::span(Roles()).first(roles), column.name))
      unused.push_back(column.name);
  }
  if (unused.empty()) return {};
  return {fmt::format(
      "Columns that are not used: {}. Each observation's own error goes in a column named sigma, "
      "without --observation-sigma.",
      Listed(unused))};
}

}  // namespace

absl::StatusOr<Readings> ReadReadings(const Spec& spec, const Dataset& dataset, int64_t size,
                                      Needed needed) {
  const bool fits = needed == Needed::kValuesAndSigmas;
  if (fits) NADIR_RETURN_IF_ERROR(FindPositions(dataset, "ignore", spec.data.ignore).status());
  Dataset table = ByRole(dataset, spec.data.ignore);
  Readings readings;
  readings.has_own_sigmas =
      fits && !spec.assimilation.observation_sigma && table.Find("sigma") != nullptr;
  const size_t roles = needed == Needed::kPlaces ? 2 : readings.has_own_sigmas ? 4 : 3;
  for (const std::string& role : std::span(Roles()).first(roles)) {
    if (table.Find(role) != nullptr) continue;
    return Invalid(
        "there is no column '{}'; {}. Give a row for each observation, with the columns step, "
        "index, value and perhaps sigma, under those names or else in that order without any",
        role, DescribeColumns(dataset));
  }
  if (fits) readings.notes = NoteUnusedColumns(table, roles);
  const RowReader reader(spec, table, size, roles);
  readings.rows.resize(dataset.rows);
  for (int64_t row = 0; row < dataset.rows; ++row) {
    NADIR_ASSIGN_OR_RETURN(readings.rows[row], reader.Read(row));
  }
  return readings;
}

int64_t LastStep(const Spec& spec, const Dataset& dataset) {
  Dataset table = ByRole(dataset, spec.data.ignore);
  const Column* steps = table.Find("step");
  double last = 0;
  if (steps == nullptr) return 0;
  for (const double step : AsNumbers(*steps, table)) last = std::fmax(last, step);
  return static_cast<int64_t>(std::fmin(last, kMaxSteps));
}

}  // namespace nadir::assimilation
