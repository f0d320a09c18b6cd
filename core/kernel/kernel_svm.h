// Two-class support vector machines with an RBF or a polynomial kernel.
#pragma once

#include "core/svm/binary.h"

namespace nadir {

// PrepareRows, for these kernels.
std::unique_ptr<PreparedRows> PrepareKernelRows(const Features& features,
                                                const SvmSettings& settings);

// The most memory that those rows and their problems take, the cache included.
double KernelBytes(double rows, double columns, double entries, const SvmSettings& settings);

}  // namespace nadir
