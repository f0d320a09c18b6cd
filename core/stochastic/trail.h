// What a stochastic method carries from pass to pass, and from one batch of rows to the next.
#pragma once

#include <array>

#include "core/forms/finite_sum.h"
#include "core/types/model.h"

namespace nadir {

struct Trail {
  Vector point;                   // The mean of the iterates, or the last one.
  Vector lag;                     // The last iterate less the point.
  std::array<Vector, 2> moments;  // The method's own; empty until it uses them.
  double visits = 0;
  double passes = 0;
};

// What sets the steps. It is measured once, on the first rows.
struct Calibration {
  SumScales scales;
  double joint = 0;    // The largest curvature of the whole sum, in the metric; 0 until measured.
  double caution = 1;  // Divides the steps. It rises when they prove too long.
  double most_terms = 0;  // Of any one sum so far. No mini-batch is larger.
};

SolverState ToState(const Trail& trail, const Calibration& calibration, double lambda);

// Fills in all but trail.point, unless the state is damaged or is for another lambda.
bool FromState(const SolverState& state, double lambda, Trail& trail, Calibration& calibration);

}  // namespace nadir
