// The decision values of kernel models.
#pragma once

#include "core/svm/binary.h"

namespace nadir {

// Entry (i, k) is sum_j K(row i, support row j) coefficients(j, k), in double precision. Each
// kernel value is computed once for all outputs. Either matrix is dense by rows or sparse.
// Interruptible.
Block KernelScores(const Kernel& kernel, const Features& support, const ConstBlockRef& coefficients,
                   const Features& rows);

}  // namespace nadir
