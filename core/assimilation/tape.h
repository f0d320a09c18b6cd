// The states of a run, for its adjoint to read backwards. A long run keeps only some, and computes
// those between two of them again when they are asked for. They are at most sqrt(steps) apart, and
// closer while they take half of a whole tape's bytes, since a short stretch stays in the cache.
#pragma once

#include <absl/functional/function_ref.h>

#include <algorithm>
#include <cmath>

#include "core/assimilation/spans.h"
#include "core/linalg/buffer.h"

namespace nadir::assimilation {

// A run that fits in this is kept whole. Past it, recomputing costs about as little as the memory's
// traffic would.
inline constexpr double kWholeTapeBytes = 32 << 20;

class Tape {
 public:
  // Without `is_read`, it holds only the last two states.
  Tape(Index variables, Index steps, bool is_read, double whole_bytes)
      : variables_(variables), steps_(steps), pitch_((variables + 7) / 8 * 8), is_read_(is_read) {
    const double excess = 8 * static_cast<double>(pitch_ * steps) / whole_bytes;
    if (excess > 1) stride_ = static_cast<Index>(std::ceil(std::min(2 * excess, std::sqrt(steps))));
    states_ = Buffer<double>(pitch_ * (is_read ? steps / stride_ + stride_ : 2));
  }

  // Where a run puts the state of `step`. Steps come in order from 0.
  StateRef Record(Index step) {
    stretch_ = step / stride_;
    return Slot(step);
  }

  // advance(k, x, next) repeats the run's step from k. Reading in either order repeats each once.
  ConstStateRef Read(Index step, absl::FunctionRef<void(Index, ConstStateRef, StateRef)> advance) {
    if (is_read_ && step % stride_ != 0 && step / stride_ != stretch_) {
      stretch_ = -1;
      const Index first = step - step % stride_;
      for (Index k = first; k < std::min(first + stride_ - 1, steps_); ++k)
        advance(k, {Slot(k).data(), variables_}, Slot(k + 1));
      stretch_ = step / stride_;
    }
    return {Slot(step).data(), variables_};
  }

 private:
  StateRef Slot(Index step) const {
    const Index within = step % stride_;
    const Index slot = !is_read_     ? step % 2
                       : within == 0 ? step / stride_
                                     : steps_ / stride_ + within;
    return {states_.data() + slot * pitch_, variables_};
  }

  Index variables_;
  Index steps_;
  Index pitch_;
  bool is_read_;
  Index stride_ = 1;
  Index stretch_ = -1;  // The one whose states between checkpoints are held.
  Buffer<double> states_;
};

}  // namespace nadir::assimilation
