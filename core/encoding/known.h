// Reading a new batch of rows in the terms of the model that is learning from it.
#pragma once

#include <absl/status/status.h>

#include <unordered_map>

#include "core/encoding/observations.h"

namespace nadir {

// The model's columns by name. Empty without a model.
class KnownColumns {
 public:
  explicit KnownColumns(const Encoding* known);
  // Null if there is none.
  const ColumnEncoding* Find(std::string_view name) const;

 private:
  std::unordered_map<std::string_view, const ColumnEncoding*> columns_;
};

// Refuses inputs of another kind, or with other columns. Sparse rows are widened to the model's
// features.
absl::Status MatchKnownInputs(const Encoding& known, Dataset& inputs);

// For each feature of `from`, its position in `to`, or -1. A table's are matched by name.
std::vector<int64_t> FeaturePlaces(const Encoding& from, const Encoding& to);

// An algorithm's state with its arrays by variable on the features of `to`. Each output has a
// variable for each feature, and then its intercept.
SolverState MovedState(const SolverState& state, const Encoding& from, const Encoding& to,
                       int64_t outputs);

}  // namespace nadir
