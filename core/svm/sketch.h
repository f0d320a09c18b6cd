// A rough two-class model from a few rows, for one that a stop left unsolved.
#pragma once

#include "core/driver/driver.h"
#include "core/svm/binary.h"

namespace nadir::svm {

// Solves on a sample of each class that carries the class's whole weight, until `monitor` stops it.
// The point and its certificate are those of all the rows. The margin is soft.
Outcome Sketch(const PreparedRows& prepared, const TwoClasses& classes, bool has_kernel,
               double lambda, const Monitor& monitor);

}  // namespace nadir::svm
