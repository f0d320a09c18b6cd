// What models of learned representations make of new rows: features, and reconstructions. The
// numbers come in C order, with NaN throughout a row that was dropped.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "core/api/predict.h"

namespace nadir {

// The columns PREFIX1, PREFIX2, ...
Dataset FeatureTable(std::span<const float> values, int64_t rows, std::string_view prefix);

// The first rows of each, as arrays in the annex of Reconstructions.
inline constexpr const char* kOriginalsArray = "originals";
inline constexpr const char* kRebuiltArray = "rebuilt";
inline constexpr int64_t kRowsToDraw = 32;

// A column for each of the model's features, and then "error": the row's mean squared error. With
// `score`, the "test" scores mse and r2, the share of the variance that is reproduced.
Predictions Reconstructions(const Model& model, std::span<const float> originals,
                            std::span<const float> rebuilt, int64_t rows, bool score);

}  // namespace nadir
