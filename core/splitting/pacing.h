// When a splitting method restarts, and the penalty that it goes on with.
#pragma once

#include "core/linalg/vector.h"
#include "core/types/model.h"

namespace nadir {

// Cuts a run into epochs. One ends when the steps have grown much shorter, when they have done so a
// little and now grow again, or when it makes up a fair share of the run. A run that makes no
// progress so has ever longer epochs, and its penalty settles.
class Epochs {
 public:
  // Takes the length of a step.
  bool EndsWith(double length);
  // In Halpern's iteration, the share of the epoch's first point in the next one.
  double AnchorShare() const { return 1 / static_cast<double>(age_ + 1); }

 private:
  int64_t total_ = 0;
  int64_t age_ = 0;
  double first_length_ = 0;
  double last_length_ = 0;
};

// A penalty for each block of variables. The bounds on the error are least where it is the distance
// that the dual has to go over that of the primal, for which those of the last epoch stand in. It
// moves by powers of 2, so that factorisations can be used again.
class Penalties {
 public:
  // They start at the user's value, else where an earlier run left them, else at the natural one.
  Penalties(double natural, Index blocks, const MethodOptions& method, const SolverState& saved);

  const Array& rho() const { return rho_; }
  SolverState state() const { return {{"rho", {rho_.begin(), rho_.end()}}}; }
  // These change nothing if the penalty is fixed, and keep it within 1e10 of the natural one.
  void Scale(double factor) { Move(rho_ * factor); }
  void RaiseTo(const Array& least) { Move(rho_.max(least)); }
  // Takes each block's distances.
  void Balance(const Array& primal, const Array& dual);

 private:
  void Move(const Array& rho);

  double natural_;
  bool is_fixed_;
  Array rho_;
};

// Whether a distance is no more than the rounding in a vector of this size.
inline bool IsRounding(double distance, double size) { return distance <= 8 * kEpsilon * size; }

}  // namespace nadir
