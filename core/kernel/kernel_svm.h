// Two-class support vector machines with an RBF or a polynomial kernel.
#pragma once

#include "core/svm/binary.h"

namespace nadir {

// The problems that will be posed.
struct Outlook {
  Indices rows;  // All that they use, with those of one problem in few runs.
  double problems = 0;
  double problem_rows = 0;  // On average.
  TwoClasses example;
  double lambda = 0;
};

// PrepareRows, for these kernels. With an outlook it may do the problems' common work, which an
// interruption ends without an exception.
std::unique_ptr<PreparedRows> PrepareKernelRows(const Features& features,
                                                const SvmSettings& settings,
                                                const Outlook* outlook = nullptr);

// The most memory that those rows and their problems take, the cache included.
double KernelBytes(double rows, double columns, double entries, const SvmSettings& settings);

}  // namespace nadir
