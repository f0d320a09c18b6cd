// New rows in a model's terms. They are read through LinearScores, which matches their columns to
// the model's, and applies its rules for unseen levels and missing cells.
#pragma once

#include <absl/functional/function_ref.h>

#include "core/design/by_rows.h"
#include "core/linalg/parallel.h"

namespace nadir {

// Keeps views of its arguments.
class RowReader {
 public:
  RowReader(const Model& model, const Dataset& dataset, std::vector<std::string>& notes)
      : model_(model), dataset_(dataset), notes_(notes), is_dropped_(dataset.rows) {}

  // Calls visit(output, its scores) for each output of a linear fit, holding few at once.
  absl::Status ReadScores(const Fit& fit,
                          absl::FunctionRef<void(Index, std::span<const double>)> visit);
  // The rows on the model's features, before any scaling.
  absl::StatusOr<Features> AsFeatures(bool prefers_sparse);
  // After either: makes the scores of dropped rows NaN, and refuses any other row's that is.
  absl::Status MarkDropped(std::span<double> scores) const;

 private:
  // Calls visit(output, its scores) for each output of the fits that `make` gives.
  absl::Status Read(Index outputs, absl::FunctionRef<Fit(Range)> make,
                    absl::FunctionRef<void(Index, std::span<const double>)> visit);
  // Calls visit(row, feature, value) for the non-zeros, as the scores of an identity matrix.
  template <class Visit>
  absl::Status ReadEntries(Visit visit);
  absl::StatusOr<Features> ReadDense();
  absl::StatusOr<Features> ReadSparse();
  absl::StatusOr<Features> Aligned(const SparseMatrix& matrix);
  // read_row(i, add) calls add(feature, value) for row i, by rising feature.
  template <class ReadRow>
  Features Compressed(ReadRow read_row) const;

  const Model& model_;
  const Dataset& dataset_;
  std::vector<std::string>& notes_;
  std::vector<bool> is_dropped_;
};

// Rows in a model's terms, under its rules for unseen levels and missing cells.
struct NewRows {
  Features features;          // Dense by rows, or sparse.
  std::vector<int32_t> kept;  // All but those that --missing drop leaves out.
};

absl::StatusOr<NewRows> ReadNewRows(const Model& model, const Dataset& dataset,
                                    std::vector<std::string>& notes);

}  // namespace nadir
