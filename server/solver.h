// The parts of the core that the service calls. Tests put their own in its place.
#pragma once

#include "core/api/predict.h"
#include "core/api/solve.h"

namespace nadir {

struct Solver {
  decltype(&Validate) validate;  // Null leaves the checks to `solve`.
  decltype(&Solve) solve;
  decltype(&CheckModel) check_model;
  decltype(&Predict) predict;
};

inline Solver CoreSolver() { return {Validate, Solve, CheckModel, Predict}; }

}  // namespace nadir
