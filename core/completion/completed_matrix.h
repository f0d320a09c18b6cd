// A model of `complete` as the matrix that it stands for, with the names of its rows and columns.
#pragma once

#include <absl/status/statusor.h>

#include "core/api/predict.h"
#include "core/completion/given_matrix.h"
#include "core/completion/offsets.h"

namespace nadir {

// Gives a model the ids, and which entries were known. No offsets are out of `given` yet.
void StorePattern(const GivenMatrix& given, Annex& annex);
// The part of CheckModel for those arrays.
absl::Status CheckPattern(const Model& model, Index rows, Index columns);

// The rows of a model's matrix, or its columns.
class Axis {
 public:
  static constexpr int32_t kUnknown = -1;

  Axis(const Model& model, std::string_view ids, std::vector<bool> has_entries);

  Index size() const { return std::ssize(has_entries_); }
  bool IsNamed() const { return !ids_.empty(); }
  // Whether anything was learned about it.
  bool HasEntries(Index line) const { return line != kUnknown && has_entries_[line]; }
  std::vector<std::string> Names() const;
  // The line that each name or number stands for, or kUnknown.
  std::vector<int32_t> Find(std::span<const std::string> names) const;

 private:
  std::span<const std::string> ids_;
  double first_number_;
  std::vector<bool> has_entries_;
};

// It keeps views of the model, which has passed CheckModel.
struct CompletedMatrix {
  CompletedMatrix(const Model& of, const Fit& fit);

  // The offsets alone, and all of the prediction. Either line may be unknown.
  double Baseline(Index row, Index column) const;
  double At(Index row, Index column) const;
  std::vector<int32_t> KnownColumns(Index row) const;
  // Whether this row of `entries` is the one with the same number that the model was fitted on.
  bool WasFittedOn(const KnownEntries& entries, Index row) const;

  const Model& model;
  double lambda;
  Offsets offsets;
  Eigen::Map<const Block> u;  // A column for each row.
  Eigen::Map<const Vector> s;
  Eigen::Map<const Block> v;
  Axis rows;
  Axis columns;
};

}  // namespace nadir
