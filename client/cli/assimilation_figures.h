// The pictures of a model of `assimilate`: its prior, its analysis and its observations.
#pragma once

#include "core/types/model.h"
#include "plot/chart.h"

namespace nadir::cli {

// Two variables through the window, the last state unless it is a field, and the misfit by step.
plot::Figure AnalysisFigure(const Model& model);

// The first and the last state of a model on a grid, under the heading of `page`.
std::string FieldsPicture(const Model& model, plot::Figure page);

}  // namespace nadir::cli
