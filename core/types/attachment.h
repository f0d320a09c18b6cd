// A matrix that an option's file held, as it travels in the annex of a dataset or a model.
//
// A dense one is the array NAME, of one axis (a column) or two. A sparse one is NAME_entries, with
// a row, a column (from 0) and a value in each of its rows, and NAME_shape, its rows and columns.
// Entries in one place add up.
#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <string_view>
#include <vector>

#include "core/types/tensor.h"

namespace nadir {

struct Attachment {
  int64_t rows = 0;
  int64_t columns = 0;
  bool sparse = false;
  Tensor numbers;

  // Calls visit(row, column, value) for each stored entry.
  template <class Visit>
  void ForEachEntry(Visit visit) const {
    if (sparse) {
      for (int64_t k = 0; k < numbers.size(); k += 3) {
        visit(static_cast<int64_t>(numbers[k]), static_cast<int64_t>(numbers[k + 1]),
              numbers[k + 2]);
      }
      return;
    }
    for (int64_t row = 0, k = 0; row < rows; ++row) {
      for (int64_t column = 0; column < columns; ++column) visit(row, column, numbers[k++]);
    }
  }

  // Every entry, row by row. A sparse one may claim any shape, so look at that first.
  std::vector<double> Dense() const;
};

// `option` is the name of an option of the catalogue.
bool HasAttachment(const Annex& annex, std::string_view option);
// Refuses, as a fault of that option, one that is absent, empty, malformed or not finite.
absl::StatusOr<Attachment> FindAttachment(const Annex& annex, std::string_view option);
void Attach(const Attachment& attachment, std::string_view option, Annex& annex);

}  // namespace nadir
