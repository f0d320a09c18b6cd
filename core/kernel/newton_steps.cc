// Newton steps on the free variables, each cut short at the first bound. Along a direction without
// curvature the damped step is very long, so it ends at a bound as in the simplex method.
#include <algorithm>

#include "core/kernel/working_set.h"
#include "core/linalg/cholesky.h"
#include "core/linalg/interrupt.h"

namespace nadir::kernel {
namespace {

constexpr double kDamping = 1e-13;

class FaceSolver {
 public:
  FaceSolver(const Block& hessian, Box& box) : hessian_(hessian), box_(box) {}

  Effort Run(double tolerance, double cycles) {
    Indices free;
    for (Index i = 0; i < box_.size(); ++i) {
      if (!box_.IsFree(i)) continue;
      free.push_back(i);
      shift_ += hessian_(i, i);
    }
    if (!(shift_ > 0)) return {};
    shift_ /= static_cast<double>(free.size());
    Release(free);
    Effort effort{.cycles = std::pow(static_cast<double>(free.size()), 3) / 24};
    for (Index released = -1; effort.cycles < cycles;) {
      CheckInterrupt();
      effort.cycles += 2000 + static_cast<double>(factor_.size() * (factor_.size() + box_.size()));
      if (const Index blocked = Step(); blocked >= 0) {
        if (free_[blocked] == released && !has_moved_) break;
        factor_.Remove({&blocked, 1});
        free_.erase(free_.begin() + blocked);
        continue;
      }
      effort.has_converged = box_.FindExtremes().violation() <= tolerance;
      if (effort.has_converged) break;
      released = WorstViolator(tolerance / 4);
      if (released < 0) break;
      Release({&released, 1});
    }
    return effort;
  }

 private:
  // The factor is of H + shift 11', which acts as H where the sum is fixed.
  void Release(IndexSpan variables) {
    free_.insert(free_.end(), variables.begin(), variables.end());
    Block columns(free_.size(), variables.size());
    for (Index j = 0; j < columns.cols(); ++j) {
      for (Index k = 0; k < columns.rows(); ++k)
        columns(k, j) = hessian_(free_[k], variables[j]) + shift_;
    }
    factor_.Append(columns);
  }

  Vector Direction(const Vector& pull) const {
    Block sides(pull.size(), 2);
    sides.col(0) = pull;
    sides.col(1).setOnes();
    factor_.Solve(sides);
    const Vector direction = sides.col(0) - sides.col(0).sum() / sides.col(1).sum() * sides.col(1);
    return direction.array() - direction.mean();
  }

  // Returns the position among the free variables of one that reached a bound, or -1.
  Index Step() {
    has_moved_ = false;
    if (free_.size() < 2) return -1;
    Vector pull = Gather(box_.gradient, free_);
    pull.array() -= pull.mean();
    const Vector direction = Direction(pull);
    const double slope = pull.dot(direction);
    if (!(slope > 0 && slope < kInfinity)) return -1;
    Vector response = Vector::Zero(box_.size());
    for (Index k = 0; k < direction.size(); ++k)
      response += direction[k] * hessian_.col(free_[k]).head(box_.size());
    const double curvature = direction.dot(Gather(response, free_));
    double step = slope / std::max(curvature, 8 * kEpsilon * shift_ * direction.squaredNorm());
    Index blocked = -1;
    for (Index k = 0; k < direction.size(); ++k) {
      const double room = box_.Room(free_[k], direction[k]);
      if (direction[k] == 0 || room > step * std::abs(direction[k])) continue;
      step = room / std::abs(direction[k]);
      blocked = k;
    }
    if (IsRunaway<double>(step * direction.norm() * shift_)) return -1;
    has_moved_ = step > 0;
    for (Index k = 0; k < direction.size() && has_moved_; ++k) {
      if (direction[k] != 0) box_.Move(free_[k], step * direction[k]);
    }
    box_.gradient -= step * response;
    return blocked;
  }

  // Among the variables at a bound. -1 if none passes `threshold`.
  Index WorstViolator(double threshold) const {
    const double level = Gather(box_.gradient, free_).mean();
    Index worst = -1;
    for (Index i = 0; i < box_.size(); ++i) {
      const double pull = box_.CanRise(i) ? box_.gradient[i] - level : level - box_.gradient[i];
      if (box_.IsFree(i) || pull <= threshold) continue;
      if (std::find(free_.begin(), free_.end(), i) != free_.end()) continue;
      threshold = pull;
      worst = i;
    }
    return worst;
  }

  const Block& hessian_;
  Box& box_;
  Indices free_;
  Cholesky factor_{kDamping};
  double shift_ = 0;
  bool has_moved_ = false;
};

}  // namespace

Effort TakeNewtonSteps(const Block& hessian, Box& box, double tolerance, double cycles) {
  return FaceSolver(hessian, box).Run(tolerance, cycles);
}

}  // namespace nadir::kernel
