// sum max(0, 1 - (s_i - s_j))^2 over the pairs of a query in which row i is the more relevant.
#pragma once

#include "core/ranking/queries.h"

namespace nadir {

// At one vector of scores, which are finite.
class PairLoss {
 public:
  PairLoss(const Queries& queries, const Vector& scores);

  // `slopes` may be null.
  double Value(Vector* slopes) const;
  // The generalised Hessian is twice the Laplacian of the graph of pairs within the margin.
  Vector Diagonal() const { return 2 * NeighbourSums(Vector::Ones(rows_)); }
  Vector OffDiagonalTimes(const Vector& direction) const { return -2 * NeighbourSums(direction); }

 private:
  Vector NeighbourSums(const Vector& values) const;

  Queries sorted_;
  Index rows_;
};

}  // namespace nadir
