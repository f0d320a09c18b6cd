// What a model of `complete` does with new input.
#pragma once

#include "core/completion/completed_matrix.h"
#include "core/types/rating_names.h"

namespace nadir {

// The most numbers that one call gives.
inline constexpr double kMostOutputs = 1 << 27;

// A column of ids in the input, and the model's line for each of its rows.
struct FoundIds {
  Column column;  // As text.
  std::vector<int32_t> lines;
};

absl::StatusOr<FoundIds> FindIds(const Axis& axis, const Dataset& dataset, const Column& column,
                                 Dataset& owner);

// The input's column for a role: that of the model's name for it, else of a well-known name.
std::optional<Column> FindRole(const Model& model, const Dataset& dataset, RatingRole role,
                               Dataset& owner);
// Whether the input lists pairs, and is no matrix or table with holes.
bool ListsPairs(const Model& model, const Dataset& dataset);

// The column "unknown" says what the model has no entry of: none, row, column or both.
inline int32_t UnknownCode(const CompletedMatrix& matrix, Index row, Index column) {
  return (matrix.rows.HasEntries(row) ? 0 : 1) + (matrix.columns.HasEntries(column) ? 0 : 2);
}
void AddUnknownColumn(std::vector<int32_t> codes, Predictions& predictions);

// A prediction for each pair, with its ids and whether they are unknown.
absl::StatusOr<Predictions> PredictPairs(const CompletedMatrix& matrix, const Dataset& dataset,
                                         bool score);
// The list of pairs itself, with a prediction for each missing value.
absl::StatusOr<Predictions> FillPairs(const CompletedMatrix& matrix, const Dataset& dataset);

// For a matrix or a table with holes: its known cells as pairs, scored; and itself, filled in.
absl::StatusOr<Predictions> ScoreCells(const CompletedMatrix& matrix, const Dataset& dataset);
absl::StatusOr<Predictions> FillCells(const CompletedMatrix& matrix, const Dataset& dataset);

// The best `count` columns that were not known, for each row that the dataset names, or for all.
absl::StatusOr<Predictions> BestUnseen(const CompletedMatrix& matrix, const Dataset& dataset,
                                       int64_t count);

// Predicts and flags these pairs, and scores them against `values` unless that is empty.
absl::StatusOr<Predictions> PredictFound(const CompletedMatrix& matrix, const FoundIds& rows,
                                         const FoundIds& columns, std::span<const double> values,
                                         Dataset owner);
// What the output calls the column of a role: the model's name, unless the output needs that.
std::string OutputName(const Model& model, RatingRole role);

}  // namespace nadir
