// What algorithms, certificates and the driver pass to each other.
#pragma once

#include <optional>

#include "core/linalg/vector.h"
#include "core/types/tensor.h"

namespace nadir {

// A candidate solution: its non-zero variables, rising, and their values.
struct Point {
  Indices variables;
  Vector values;
  // A dual point, an entry for each row, where the values do not determine a good one.
  Vector dual;
  // A point that has a structure of its own, such as factors or an image in single precision, is
  // here instead. Copying it costs nothing.
  Annex parts;

  // Leaves out the zeros, and sorts.
  static Point Of(IndexSpan variables, const Vector& values);
  static Point Of(const Vector& dense);
  Vector Dense(Index size) const;
};

enum class Optimum {
  kAttained,
  kInDoubt,  // It may turn out to be unbounded, however small the gap.
  kUnbounded,
  kInfeasible
};

struct Certificate {
  double objective = kInfinity;
  // (objective - a proven lower bound) / objective, or a nonconvex problem's relative residual.
  double gap = kInfinity;
  std::optional<double> violation;  // The relative residual of the constraints, if there are any.
  Optimum optimum = Optimum::kAttained;
  Indices receding;  // The columns whose coefficients grow without limit, when unbounded.

  bool Meets(double tolerance) const {
    return optimum == Optimum::kAttained && std::abs(gap) <= tolerance &&
           violation.value_or(0) <= tolerance;
  }
  // The larger of the two numbers that the tolerance bounds.
  double Shortfall() const { return std::max(violation.value_or(0), std::abs(gap)); }
  bool RulesOutOptimum() const {
    return optimum == Optimum::kUnbounded || optimum == Optimum::kInfeasible;
  }
};

// A feasible point whose objective is under this share of the empty model's has gap 0.
inline constexpr double kNegligibleObjective = 1e-12;

}  // namespace nadir
