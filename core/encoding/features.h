// Turning a dataset's columns into a matrix of numbers.
#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "core/encoding/observations.h"
#include "core/types/dataset.h"
#include "core/types/model.h"

namespace nadir {

// A dense matrix whose columns lie anywhere, so that a table's numbers need no copy.
struct ColumnList {
  std::vector<const double*> columns;
};

// A column for each feature of an Encoding and a row for each row of the dataset. Every entry is
// finite, in rows of weight 0 too, unless kAssumeFinite was wrong; genotypes keep their missing
// calls. It points into the dataset wherever it can, and is sparse when indicators dominate.
struct Features {
  int64_t rows = 0;
  int64_t columns = 0;
  std::variant<DenseMatrix, ColumnList, SparseMatrix, GenotypeMatrix> matrix;
  std::vector<std::shared_ptr<const void>> owners;
};

struct EncodedData {
  Encoding encoding;  // Complete but for marker_means, which the design computes.
  Features features;
  std::vector<int64_t> unpenalized;  // The features of linear.unpenalized, rising.
  std::vector<std::string> notes;
};

// Learns levels and means from the rows with a positive entry in `weights`, and encodes every row.
// Cross-validation passes the observations' weights with a fold set to 0. The first level of a text
// column is left out when `drop_first_levels`, and always for an unpenalised one.
absl::StatusOr<EncodedData> Encode(const Spec& spec, const Dataset& dataset,
                                   const Observations& observations,
                                   std::span<const double> weights, bool drop_first_levels,
                                   MatrixCheck check);

}  // namespace nadir
