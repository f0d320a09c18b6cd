// How well scores fit a response. `scores` holds a column of response.size() entries for each
// output, and a class is given by its position among the labels. Every measure is weighted, and
// passes over rows of weight 0.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "core/types/model.h"

namespace nadir {

// One of deviance, log-loss, mse, rmse, mae, r2, error, accuracy and auc. NaN where it is
// undefined: r2 of a constant response, auc of one class.
double MeasureScores(const Spec& spec, std::string_view measure, std::span<const double> scores,
                     std::span<const double> response, std::span<const double> weights);

bool HigherIsBetter(std::string_view measure);

// The usual measures for the spec's problem, less those that are undefined.
std::vector<Score> UsualScores(const Spec& spec, std::string_view source,
                               std::span<const double> scores, std::span<const double> response,
                               std::span<const double> weights);

}  // namespace nadir
