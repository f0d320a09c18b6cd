// The whole kernel matrix of some rows in double precision, computed once for all their problems.
//
// By symmetry it takes as long as one search in single precision that moves every row, and a check
// then only reads it. That pays for wide rows, if most become support vectors or serve many models.
#pragma once

#include "core/kernel/kernel_svm.h"
#include "core/kernel/panels.h"
#include "core/linalg/buffer.h"

namespace nadir::kernel {

class Table {
 public:
  // `coding` has no table yet. Rows that are read together should be adjacent. Interruptible.
  Table(const Coding& coding, const Features& features, IndexSpan rows);

  // Where one of those rows is, along either side.
  int32_t PlaceOf(Index row) const { return places_[row]; }
  const double* Column(int32_t place) const { return values_.data() + place * stride_; }

 private:
  std::vector<int32_t> places_;
  Index stride_;
  Buffer<double> values_;
};

// Whether a table saves time, if this share of each problem's rows become support vectors.
bool TablePays(const Coding& coding, const Outlook& outlook, double support_share);

}  // namespace nadir::kernel
