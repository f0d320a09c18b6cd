// The rows that a network learns from, and new rows for one that has learned.
#pragma once

#include <absl/status/statusor.h>

#include "core/network/perceptron.h"
#include "core/prediction/row_reader.h"
#include "core/tuning/holdout.h"

namespace nadir::network {

struct Examples {
  Spec spec;  // With the validation share filled in.
  Encoding encoding;
  Observations observations;
  Holdout rows;
  std::vector<double> training_weights;  // The observations', with 0 for the rows held out.
  Features features;                     // Dense by rows, or sparse.
  ColumnMoments moments;                 // Of the features, over the training rows.
  std::vector<std::string> notes;

  // A matrix of one column that points into the observations.
  Features Response() const;
};

// `earlier` may be null. Otherwise it is a model of the same problem, whose columns and classes
// hold.
absl::StatusOr<Examples> ReadExamples(const Spec& spec, const Dataset& dataset,
                                      const Model* earlier);

// What the first `depth` layers make of each row, in C order and in scaled units, with NaN in the
// rows left out. Refuses a row that overflows.
absl::StatusOr<std::vector<float>> LayerOutputs(const Perceptron& perceptron, size_t depth,
                                                const NewRows& rows, const Dataset& dataset);

}  // namespace nadir::network
