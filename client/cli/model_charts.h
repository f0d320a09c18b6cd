// The pictures of a model.
#pragma once

#include <vector>

#include "core/types/model.h"
#include "plot/chart.h"
#include "plot/convergence.h"

namespace nadir::cli {

// Each is a figure without a heading.
plot::Figure ConvergenceFigure(const Model& model, plot::Against against);
plot::Figure CrossValidationFigure(const Model& model);  // The model has a curve.
plot::Figure PathFigure(const Model& model);

// The model's trace, which ends at its certificate even if the solve stopped between checks.
std::vector<TracePoint> CertifiedTrace(const Model& model);

// Where a fit lies along the x axis below: at its lambda, its C, or its gamma if C does not vary.
double PathCoordinate(const Model& model, const Fit& fit);

// A chart whose x axis runs down the path, with guides at what cross-validation chose.
plot::Chart LambdaChart(const Model& model);

}  // namespace nadir::cli
