// Reading the known entries out of a ratings table, a table with holes, or a matrix.
#pragma once

#include <absl/status/statusor.h>

#include "core/nuclear/known_entries.h"
#include "core/types/dataset.h"
#include "core/types/spec.h"

namespace nadir {

struct GivenMatrix {
  KnownEntries entries;  // There is at least one.
  Vector tolerances;     // From matrix.epsilon_column, one for each entry.
  // Those of ratings are sorted. Without any, the lines are numbered from `first_number`.
  std::vector<std::string> row_ids;
  std::vector<std::string> column_ids;
  int first_number = 0;
  std::vector<std::string> notes;
};

// `spec` has its roles.
absl::StatusOr<GivenMatrix> ReadGivenMatrix(const Spec& spec, const Dataset& dataset);

// A column's numbers, with NaN where one is missing. Refuses words, and numbers whose squares
// could overflow. A copy, if needed, goes to `owner`.
absl::StatusOr<std::span<const double>> ReadEntryColumn(const Dataset& dataset,
                                                        const Column& column, Dataset& owner);
// Refuses numbers too large to be told apart.
absl::StatusOr<Text> ReadIdColumn(const Dataset& dataset, const Column& column, Dataset& owner);

// The cells that are not missing: of the dataset's matrix, or of these columns of its table, where
// null stands for an empty one.
absl::StatusOr<KnownEntries> MatrixEntries(const Dataset& dataset);
absl::StatusOr<KnownEntries> TableEntries(const Dataset& dataset,
                                          std::span<const Column* const> columns);

// In ratings_table.cc.
absl::StatusOr<GivenMatrix> ReadRatings(const Spec& spec, const Dataset& dataset);

}  // namespace nadir
