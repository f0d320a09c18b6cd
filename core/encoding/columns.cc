#include "core/encoding/columns.h"

#include <absl/strings/numbers.h>

#include <algorithm>
#include <unordered_map>

#include "core/types/catalogue.h"
#include "core/types/status.h"
#include "core/types/wording.h"

namespace nadir {
namespace {

std::vector<std::string_view> ColumnNames(const Dataset& dataset) {
  std::vector<std::string_view> names;
  names.reserve(dataset.columns.size());
  for (const Column& column : dataset.columns) names.push_back(column.name);
  return names;
}

// The names that the table's or the matrix's columns carry. Empty where they are only numbered.
std::vector<std::string_view> OwnNames(const Dataset& dataset) {
  if (const auto* genotypes = std::get_if<GenotypeMatrix>(&dataset.matrix)) {
    return {genotypes->markers.begin(), genotypes->markers.end()};
  }
  return dataset.IsTable() ? ColumnNames(dataset) : std::vector<std::string_view>();
}

std::optional<int64_t> NumberedPosition(const Dataset& dataset, std::string_view name) {
  int64_t position = -1;
  if (std::holds_alternative<DenseMatrix>(dataset.matrix)) {
    position = NamedPosition(name).value_or(-1);
  } else if (const auto* sparse = std::get_if<SparseMatrix>(&dataset.matrix)) {
    uint32_t index = 0;
    if (absl::SimpleAtoi({name.data(), name.size()}, &index)) {
      position = int64_t{index} - sparse->first_index;
    }
  }
  if (position < 0 || position >= dataset.MatrixColumns()) return std::nullopt;
  return position;
}

// Transposes in bands of rows, so that each row is fetched from memory once.
template <class T>
std::span<const T> Gather(std::span<const T> values, int64_t rows, int64_t width,
                          std::span<const int64_t> positions, Dataset& owner) {
  constexpr int64_t kBand = 32;
  std::vector<T> gathered(rows * positions.size());
  for (int64_t first = 0; first < rows; first += kBand) {
    for (int64_t k = 0; k < std::ssize(positions); ++k) {
      for (int64_t row = first; row < std::min(first + kBand, rows); ++row) {
        gathered[k * rows + row] = values[row * width + positions[k]];
      }
    }
  }
  return owner.Own(std::move(gathered));
}

}  // namespace

std::string PositionName(int64_t position) { return fmt::format("V{}", position + 1); }

std::optional<int64_t> NamedPosition(std::string_view name) {
  int32_t number = 0;
  if (!name.starts_with('V') || !absl::SimpleAtoi({name.data() + 1, name.size() - 1}, &number) ||
      number < 1 || PositionName(number - 1) != name) {
    return std::nullopt;
  }
  return number - 1;
}

std::string MatrixColumnName(const Dataset& dataset, int64_t column) {
  if (const auto* sparse = std::get_if<SparseMatrix>(&dataset.matrix)) {
    return std::to_string(column + sparse->first_index);
  }
  const auto* genotypes = std::get_if<GenotypeMatrix>(&dataset.matrix);
  return genotypes ? genotypes->markers[column] : PositionName(column);
}

std::vector<Column> DenseColumns(const DenseMatrix& matrix, int64_t rows,
                                 std::span<const int64_t> positions, Dataset& owner) {
  std::vector<Column> columns;
  std::visit(
      [&](auto values) {
        if (!matrix.column_major) values = Gather(values, rows, matrix.columns, positions, owner);
        for (int64_t k = 0; k < std::ssize(positions); ++k) {
          const int64_t start = (matrix.column_major ? positions[k] : k) * rows;
          columns.push_back({PositionName(positions[k]), Values(values.subspan(start, rows))});
        }
      },
      matrix.values);
  return columns;
}

std::optional<Column> FindColumn(const Dataset& dataset, std::string_view name, Dataset& owner) {
  if (const Column* column = dataset.Find(name)) return *column;
  const auto* dense = std::get_if<DenseMatrix>(&dataset.matrix);
  const std::optional<int64_t> position = NumberedPosition(dataset, name);
  if (dense == nullptr || !position) return std::nullopt;
  return DenseColumns(*dense, dataset.rows, {&*position, 1}, owner).front();
}

std::string DescribeColumns(const Dataset& dataset) {
  const std::string listed = Listed(ColumnNames(dataset));
  if (dataset.IsTable()) return fmt::format("the columns are {}", listed);
  return fmt::format("the matrix has the columns {} to {}{}{}", MatrixColumnName(dataset, 0),
                     MatrixColumnName(dataset, dataset.MatrixColumns() - 1),
                     listed.empty() ? "" : ", and beside it are ", listed);
}

absl::Status UnknownColumn(const Dataset& dataset, std::string_view option, std::string_view name) {
  if (NumberedPosition(dataset, name)) {
    return OptionError(option, fmt::format("{} is a feature of the sparse matrix; give this column "
                                           "in a second file, with --y FILE",
                                           Quoted(name)));
  }
  return OptionError(option,
                     fmt::format("there is no column {}{}; {}", Quoted(name),
                                 Suggestion(name, ColumnNames(dataset)), DescribeColumns(dataset)));
}

absl::StatusOr<std::vector<int64_t>> FindPositions(const Dataset& dataset, std::string_view option,
                                                   std::span<const std::string> names) {
  std::vector<int64_t> positions;
  if (names.empty()) return positions;
  std::unordered_map<std::string_view, bool> found;
  for (const std::string& name : names) found.emplace(name, false);
  const std::vector<std::string_view> own_names = OwnNames(dataset);
  for (int64_t position = 0; position < std::ssize(own_names); ++position) {
    const auto entry = found.find(own_names[position]);
    if (entry == found.end()) continue;
    entry->second = true;
    positions.push_back(position);
  }
  for (const std::string& name : names) {
    if (found[name]) continue;
    if (const auto position = NumberedPosition(dataset, name)) {
      positions.push_back(*position);
    } else if (dataset.Find(name) == nullptr) {
      return UnknownColumn(dataset, option, name);
    }
  }
  std::sort(positions.begin(), positions.end());
  positions.erase(std::unique(positions.begin(), positions.end()), positions.end());
  return positions;
}

}  // namespace nadir
