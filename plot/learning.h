// How training went, epoch by epoch.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "plot/chart.h"

namespace nadir::plot {

struct LearningCurves {
  std::vector<Sample> loss;    // On the training rows, by epoch.
  std::vector<Sample> scores;  // On the rows that are held out. May be empty.
  std::string measure;         // Of the scores: "accuracy", "mse".
  std::optional<double> kept_epoch;
};

// A panel for the loss and one for the scores, without a heading.
Figure LearningFigure(const LearningCurves& curves);

}  // namespace nadir::plot
