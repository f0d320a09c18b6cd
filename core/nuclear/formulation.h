// What the low-rank family asks of each of its problems.
#pragma once

#include <memory>
#include <string_view>

#include "core/algorithms/algorithm.h"

namespace nadir {

// What a fit stores: X = u diag(s) v', where u and v have orthonormal columns, and s is positive
// and falls. X = 0 has no columns, but u and v keep their rows.
struct LowRankSolution {
  Block u;
  Vector s;
  Block v;
  // The dual point behind the gap, a number for each known entry or each equation. It is empty
  // where X determines it, and in a start.
  Vector dual;
};

// A problem with its data, of which it keeps views. Lambda is 0 under constraints.
class Formulation {
 public:
  virtual ~Formulation() = default;

  // What `auto` stands for.
  virtual std::string_view FastestAlgorithm() const = 0;
  // One that the catalogue allows, for this lambda alone. The caller has it Begin.
  virtual std::unique_ptr<Algorithm> MakeAlgorithm(std::string_view name, double lambda,
                                                   const Start& start) const = 0;

  // Between the points of those algorithms and what a fit stores. PointOf gets X = 0 for a cold
  // start, and otherwise the last lambda's solution, a warm start's or a checkpoint's.
  virtual Point PointOf(const LowRankSolution& solution) const = 0;
  virtual LowRankSolution SolutionOf(const Point& point, double lambda) const = 0;

  // In double precision, and with no solver: `verify` calls it too. The shapes of u, s and v are
  // right, but the dual point may have any length. Not interruptible.
  virtual Certificate Certify(const LowRankSolution& solution, double lambda) const = 0;
  virtual CertificateKind kind() const { return CertificateKind::kDualityGap; }
  // Whether a cap on the rank binds, so that Certify gives a first-order residual for a gap.
  virtual bool IsCapped(const LowRankSolution& /*solution*/, double /*lambda*/) const {
    return false;
  }

  // Of a penalised problem: the least lambda at which X = 0 is optimal.
  virtual double LargestLambda() const { return 0; }
};

}  // namespace nadir
