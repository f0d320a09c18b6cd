#pragma once

#include "core/losses/loss.h"

namespace nadir {

// A smooth loss that can be evaluated on a few rows at a time, while their data is in cache.
class RangedLoss : public Loss {
 public:
  // A range of rows does not cross a multiple of this.
  static constexpr Index kSlice = 2048;

  using Loss::Loss;

  Array RowValues(const Block& scores, Block* slopes) const override {
    return RowValuesFrom(0, scores, slopes);
  }
  // RowValues for the rows from `first` on, as many as `scores` has. For any thread.
  virtual Array RowValuesFrom(Index first, const Block& scores, Block* slopes) const = 0;
};

}  // namespace nadir
