// The data of a problem, as views: a Dataset is cheap to copy and never copies its numbers.
#pragma once

#include <absl/status/status.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/types/tensor.h"

namespace nadir {

// The most rows, and the most columns, of a dataset.
inline constexpr int64_t kMaxDimension = 2'147'483'647;

struct DenseMatrix {
  int64_t columns = 0;
  bool column_major = false;
  Values values;
};

// Compressed rows: row i is entries [row_starts[i], row_starts[i + 1]), with indices counted from
// 0 and strictly increasing.
struct SparseMatrix {
  int64_t columns = 0;
  std::span<const int64_t> row_starts;
  std::span<const int32_t> indices;
  Values values;
  // What the user's file calls column 0. Column j is named first_index + j.
  int32_t first_index = 1;
};

// PLINK's layout: (rows + 3) / 4 bytes a marker, person i in bits 2 (i % 4) and up of byte i / 4.
// The two-bit codes 0, 1, 2, 3 mean two copies of the counted allele, missing, one copy and none.
struct GenotypeMatrix {
  int64_t columns = 0;
  std::span<const uint8_t> calls;
  std::span<const std::string> markers;  // One id a column.
  std::span<const std::string> alleles;  // One "COUNTED/OTHER" a column, such as "A/G".
};

using Matrix = std::variant<std::monostate, DenseMatrix, SparseMatrix, GenotypeMatrix>;

// Row i holds levels[codes[i]], or is missing where the code is -1. Levels are distinct, in any
// order.
struct Text {
  std::span<const int32_t> codes;
  std::span<const std::string> levels;
};

struct Column {
  std::string name;
  std::variant<Values, Text> cells;
};

// With a matrix, the matrix holds the features and `columns` holds what goes with them: the
// response, weights, folds. Without one, the dataset is a table, and every column that an option
// does not claim is a feature.
struct Dataset {
  int64_t rows = 0;
  Matrix matrix;
  std::vector<Column> columns;
  // The column that the file format itself marks as the response, or empty.
  std::string response;
  // Each row's line in its text file, for messages. May be empty; is never uploaded.
  std::span<const int64_t> lines;
  // Keeps alive whatever the views point into. Empty when the caller owns the memory.
  std::vector<std::shared_ptr<const void>> owners;
  // What a problem needs besides its rows: a blur's kernel, a background, an image's channels.
  Annex annex;

  // Takes ownership of `values` and returns a view that lives as long as any copy of the dataset.
  template <class T>
  std::span<const T> Own(std::vector<T> values) {
    auto owner = std::make_shared<const std::vector<T>>(std::move(values));
    owners.push_back(owner);
    return *owner;
  }

  bool IsTable() const { return std::holds_alternative<std::monostate>(matrix); }
  int64_t MatrixColumns() const;
  // Null when no column has that name.
  const Column* Find(std::string_view name) const;
  // "line 12" where lines are known, else "row 11", counted from 1.
  std::string Place(int64_t row) const;
};

// Checks every size, index, code and name against the contracts above, so that reading through
// the views is safe. It does not look at the numbers.
absl::Status CheckStructure(const Dataset& dataset);

}  // namespace nadir
