// The way in to the linear SVM's solvers.
#pragma once

#include "core/svm/binary.h"

namespace nadir {

// PrepareRows for the linear kernel.
std::unique_ptr<PreparedRows> PrepareLinearRows(const Features& features,
                                                const SvmSettings& settings);

// The most bytes that it and settings.side_by_side problems take, besides the matrix.
double MarginBytes(double rows, double columns, double entries, const SvmSettings& settings);

}  // namespace nadir
