// The size of a dataset and of the features that it will become, without reading its numbers.
#pragma once

#include "core/types/dataset.h"
#include "core/types/spec.h"

namespace nadir {

// Sizes are doubles, whose products cannot overflow.
struct DataShape {
  double rows = 0;
  double features = 0;  // After text has become indicators.
  double entries = 0;   // Of the features, as the solver stores them.
  double data_bytes = 0;
  double copy_bytes = 0;  // What each fit builds from the data: indicators, a transpose.
  bool sparse = false;
  bool packed = false;  // Genotypes, which stay at two bits a call.
};

DataShape ShapeOf(const DataOptions& options, const Dataset& dataset);

// At least 1, also for null. Counts no further than more classes or folds than any solve takes.
double DistinctValues(const Column* column);

// 0 without cross-validation.
double FoldCount(const Spec& spec, const Dataset& dataset);

}  // namespace nadir
