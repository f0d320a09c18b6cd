// Proofs that no hyperplane separates two classes: an alpha >= 0, not all 0, with A'alpha = 0. With
// an intercept that is a point in both classes' convex hulls.
#pragma once

#include "core/margin/signed_rows.h"

namespace nadir {

// Whether `alpha`, which may be empty, is such a proof once each entry of the data may move by
// 1e-10 of its size. With dense rows and an intercept, sizes are measured from one of the rows.
bool ProvesOverlap(const SignedRows& matrix, const Array& alpha);

// A proof from two rows that contradict each other, or one of zeros without an intercept. Otherwise
// empty. It takes one pass and a sort.
Array PlainOverlap(const SignedRows& matrix);

}  // namespace nadir
