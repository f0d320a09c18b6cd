// What is taken out of the entries before they are completed.
#pragma once

#include "core/nuclear/known_entries.h"
#include "core/types/spec.h"
#include "core/types/tensor.h"

namespace nadir {

struct Offsets {
  double mean = 0;
  Vector rows;
  Vector columns;
  double row_shrinkage = 0;
  double column_shrinkage = 0;
  Vector scales = Vector::Ones(columns.size());  // The unit of X in each column.

  // It also divides by the scales.
  void SubtractFrom(KnownEntries& entries) const;

  // As a model's arrays "mean", "row_offset", "column_offset", "offset_shrinkage" and, unless all
  // are 1, "column_scale".
  void StoreIn(Annex& annex) const;
  static Offsets Load(const Annex& annex);
};

// The mean m, and the a and b that minimise sum (M_ij - m - a_i - b_j)^2 + S_a |a|^2 + S_b |b|^2.
// Each S is offset_shrinkage, or else estimated. All are 0 under no_center. Under standardize,
// there are only the columns' means and scales.
Offsets FitOffsets(const KnownEntries& entries, const Spec& spec);

// The best a, given the rest.
Vector BestRowOffsets(const KnownEntries& entries, const Offsets& offsets);

}  // namespace nadir
