// Each thread's own copies of the columns that most rows have. Shared, their cache lines would
// change hands at every step, and a second thread would gain nothing.
//
// A thread publishes the sum of its changes, which it alone writes, and reads those of the others.
// So there is no lock, and no change is lost.
#pragma once

#include "core/stochastic/row_stores.h"

namespace nadir {

class Twins {
 public:
  // For one pass.
  Twins(const SparseStore& store, IndexSpan columns, int threads);

  // The thread's copies, with all that has been published. SparseStore takes them.
  Cell* Refresh(int thread);
  void Publish(int thread);
  // Puts the changes into the store, once the threads have ended.
  void Merge();

 private:
  // Columns of x and of memories.
  using Pairs = Eigen::Matrix<double, 2, Eigen::Dynamic>;
  struct Own {
    std::vector<Cell> copies;  // From position 1, as -1 is the twin of a shared cell.
    Pairs refreshed;
    Pairs changes;
  };

  Eigen::Vector2d Total(Index twin) const;

  std::vector<Cell*> originals_;
  Pairs start_;
  std::vector<Own> threads_;
};

}  // namespace nadir
