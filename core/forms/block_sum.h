// A finite sum of many variables in single precision, such as a network's. It hands over a
// mini-batch's gradient a block at a time, so that each is used while it is in the cache.
//
// The sum need not be convex and has no scales, so a method needs the step, the batch and the
// epochs in its MethodOptions.
#pragma once

#include <memory>

#include "core/forms/point.h"
#include "core/linalg/team.h"
#include "core/penalties/term.h"

namespace nadir {

// Blocks start and end at multiples of this, and the number of variables is one.
inline constexpr Index kBlockUnit = 16;

// A point of such a sum has its variables, as floats, in the part of this name.
inline constexpr const char* kVariablesPart = "variables";

inline Point PointOfFloats(Tensor variables) {
  return {.parts = {.arrays = {{kVariablesPart, std::move(variables)}}}};
}

// Several threads may call it at once, on different blocks.
class BlockUpdate {
 public:
  // What Apply reads for variable j, to be fetched ahead: first[a * step + j] for each a < arrays.
  struct Footprint {
    const float* first = nullptr;
    Index arrays = 0;
    Index step = 0;
  };

  virtual ~BlockUpdate() = default;
  // The penalty counts `penalty` times for these variables: 0 for free ones, and more than once for
  // those that only some batches reach.
  virtual void Apply(Index first, Index count, const float* gradient, float penalty) const = 0;
  virtual Footprint footprint() const { return {}; }
};

// Holds work space, and so serves one team.
class BlockGradient {
 public:
  virtual ~BlockGradient() = default;
  // Returns the sum over i in `terms` of shares[i] f_i(x), and gives `update` its gradient. No
  // block is given twice, or before the last look at its part of x, which `update` may change.
  // Blocks that the terms do not depend on may be left out.
  virtual double Compute(std::span<const int32_t> terms, const double* shares, const float* x,
                         Team& team, const BlockUpdate& update) = 0;
};

class BlockSum {
 public:
  virtual ~BlockSum() = default;

  // Of the terms. They sum to 1.
  virtual const Array& weights() const = 0;
  // The multiply-adds of one term's gradient.
  virtual double Work() const = 0;
  // For at most `batch` terms at a time.
  virtual std::unique_ptr<BlockGradient> MakeGradient(Index batch) const = 0;

  // That of each variable that has one. It has no bounds.
  virtual Term Penalty(double /*lambda*/) const { return {}; }
  virtual double PenaltyValue(const float* /*x*/, double /*lambda*/) const { return 0; }
};

}  // namespace nadir
