// A sum over the rows of a function of the scores Z x, and its gradient, in one pass over the data:
// a slab of rows is multiplied by x, evaluated and correlated while it is in cache.
#pragma once

#include "core/design/design.h"

namespace nadir {

class RowPass {
 public:
  // The sum over the rows from `first` on, as many as `scores` has, and its slopes in the scores.
  // It is called from several threads. Slabs are aligned, and a power of 2 high, up to kTallest.
  using Evaluate = absl::FunctionRef<double(Index first, const Block& scores, Block& slopes)>;
  static constexpr Index kTallest = 512;

  virtual ~RowPass() = default;

  // `x` and `gradient` have a row for each of the design's columns, and a column for each output.
  virtual double Run(const ConstBlockRef& x, Evaluate evaluate, BlockRef gradient) const = 0;
  // The share by which rounding may move the sum.
  virtual double Rounding() const = 0;
};

// On a copy in single precision, in which the rows of weight 0 are empty. Interruptible.
std::unique_ptr<RowPass> MakeDenseRowPass(const Design& design, const Array& weights);
// On the rows that a sparse design was made from. It keeps a view of the design.
std::unique_ptr<RowPass> MakeSparseRowPass(const Design& design);

}  // namespace nadir
