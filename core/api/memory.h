// What a request will cost, judged from shapes before anything is allocated for it.
#pragma once

#include <cstdint>

#include "core/api/predict.h"
#include "core/types/dataset.h"
#include "core/types/model.h"
#include "core/types/spec.h"

namespace nadir {

// A spec must have passed CheckSpec, and a dataset CheckStructure. Of the data, these read at most
// the columns of classes, categories and folds.

// The lambdas of the path, times the folds of a cross-validation.
int64_t CountFits(const Spec& spec, const Dataset& dataset);

// The peak bytes of a process that solves on `cores` cores, the data included. How many
// coefficients become non-zero is unknown beforehand, so it aims somewhat high.
int64_t EstimateMemory(const Spec& spec, const Dataset& dataset, int cores = 1);

// The same for Predict, without the model itself.
int64_t EstimatePredictionMemory(const Model& model, const Dataset& dataset,
                                 const PredictOptions& options = {});

}  // namespace nadir
