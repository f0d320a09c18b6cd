// A dynamical model for 4D-Var: one step, its derivative, and the transpose of that.
#pragma once

#include <absl/status/status.h>

#include <cstdint>
#include <span>

namespace nadir {

// `step` counts from 0, for a model that changes with time. Every span has size() numbers, and
// `out` overlaps no other and is to be overwritten. The same arguments must give the same result.
// A solve calls from one thread.
class Dynamics {
 public:
  using In = std::span<const double>;
  using Out = std::span<double>;

  virtual ~Dynamics() = default;

  virtual int64_t size() const = 0;
  // out = M(x), the state one step later. It may overflow.
  virtual void Step(int64_t step, In x, Out out) const = 0;
  // out = M'(x) change.
  virtual void Tangent(int64_t step, In x, In change, Out out) const = 0;
  // out = M'(x)^T weights.
  virtual void Adjoint(int64_t step, In x, In weights, Out out) const = 0;
  // Whether M(x) = A x + b. Then the problem is convex and gets a duality gap, and no states are
  // kept: Tangent and Adjoint get an arbitrary x.
  virtual bool IsLinear() const { return false; }
};

// Holds the tangent against differences of steps, the adjoint against the tangent, and a claim to
// be linear against both, at the state x. The error says which of them is wrong, and by how much.
absl::Status CheckDynamics(const Dynamics& dynamics, std::span<const double> x, int64_t step = 0);

}  // namespace nadir
