// The Sweeper's remedy for a problem that is ill-conditioned as a whole, as when it has nearly as
// many variables in use as rows: conjugate gradients, with each variable held to its smooth piece.
// They need about the square root of the sweeps' number of passes, and threads can share a pass.
#include <algorithm>

#include "core/linalg/interrupt.h"
#include "core/linalg/share_out.h"
#include "core/quadratic/sweeper.h"

namespace nadir {

Vector Sweeper::Slopes(IndexSpan slots, double work) const {
  Vector slopes(slots.size());
  ShareOut(slopes.size(), PartsFor(work), [&](int /*part*/, Index k) {
    slopes[k] = coordinates_[slots[k]].term.Violation(x_[slots[k]], GradientAt(slots[k]));
  });
  return slopes;
}

Eigen::VectorXf Sweeper::Combine(IndexSpan slots, const Vector& steps, double work) const {
  const int parts = PartsFor(work);
  Eigen::MatrixXf partial = Eigen::MatrixXf::Zero(design_.rows(), parts);
  ShareOut(steps.size(), parts, [&](int part, Index k) {
    if (steps[k] != 0)
      columns_.floats().Add(slots[k], static_cast<float>(steps[k]), &partial(0, part));
  });
  return partial.rowwise().sum();
}

Index Sweeper::ConjugateSteps(IndexSpan slots, double accuracy, Index most_steps) {
  const Index count = std::ssize(slots);
  Vector sums(count), l2(count), diagonal(count);
  double work = 0;
  for (Index k = 0; k < count; ++k) {
    const Coordinate& c = coordinates_[slots[k]];
    sums[k] = c.sum;
    l2[k] = c.term.l2;
    diagonal[k] = c.curvature + c.term.l2;
    work += c.work;
  }
  Vector direction = Vector::Zero(count);
  Vector last_slopes = direction;
  double last_size = kInfinity;
  double first_size = 0;
  Index step = 0;
  for (; step < most_steps; ++step) {
    CheckInterrupt();
    work_ += work;
    const Vector slopes = Slopes(slots, work);
    const Vector scaled = slopes.cwiseQuotient(diagonal);
    const double size = slopes.dot(scaled);
    if (step == 0) first_size = size;
    if (slopes.lpNorm<Eigen::Infinity>() <= accuracy || !(size < 1e4 * first_size)) break;
    // Polak and Ribiere's weight, which copes with variables that come and go.
    direction = std::max(scaled.dot(slopes - last_slopes) / last_size, 0.0) * direction - scaled;
    for (Index k = 0; k < count; ++k) {
      const bool is_smooth = coordinates_[slots[k]].term.IsSmoothAt(x_[slots[k]]);
      if (!is_smooth && direction[k] * slopes[k] >= 0) direction[k] = 0;
    }
    last_slopes = slopes;
    last_size = size;

    const Eigen::VectorXf change = Combine(slots, direction, work);
    const double mean_change = sums.dot(direction) / columns_.total_weight();
    const double curvature = change.cast<double>().squaredNorm() + l2.dot(direction.cwiseAbs2()) -
                             columns_.total_weight() * mean_change * mean_change;
    const double length = -slopes.dot(direction) / curvature;
    if (!(length > 0 && curvature > 0)) break;
    combined_ += static_cast<float>(length) * change;
    mean_ += length * mean_change;
    for (Index k = 0; k < count; ++k) {
      double& x = x_[slots[k]];
      const double end = coordinates_[slots[k]].term.PieceEnd(x, direction[k]);
      x += length * direction[k];
      if (direction[k] == 0 || (x - end) * direction[k] < 0) continue;
      MoveTo(slots[k], end);
      direction[k] = 0;
    }
  }
  return step;
}

}  // namespace nadir
