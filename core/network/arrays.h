// The names under which a model keeps a perceptron and the course of its training.
#pragma once

#include <string>

namespace nadir::network {

// In the fit's annex: (inputs + 1) x outputs floats in scaled units, whose last row is the biases.
inline std::string LayerArray(size_t position) { return "layer_" + std::to_string(position); }

// In the model's annex. The text has each layer's activation; the arrays are Scalings.
inline constexpr const char* kActivationsText = "activations";
inline constexpr const char* kInputCenters = "input_center";
inline constexpr const char* kInputScales = "input_scale";
inline constexpr const char* kOutputCenters = "output_center";
inline constexpr const char* kOutputScales = "output_scale";

// In the model's annex, with an entry for each epoch. The second is there if rows were held out,
// and the text then names its measure.
inline constexpr const char* kTrainingCurve = "training_objective";
inline constexpr const char* kValidationCurve = "validation_score";
inline constexpr const char* kMeasureText = "validation_measure";

// Quantities of the fit.
inline constexpr const char* kKeptEpoch = "epoch";  // That of the weights; 0 for the start.
inline constexpr const char* kValidationRows = "validation_rows";
// Only where the objective and the gap are from a sample of the training rows.
inline constexpr const char* kMeasuredRows = "measured_rows";

}  // namespace nadir::network
