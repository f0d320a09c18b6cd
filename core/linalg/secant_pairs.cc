#include "core/linalg/secant_pairs.h"

namespace nadir {

void SecantPairs::Add(Vector step, Vector change) {
  const double curvature = step.dot(change);
  if (!(curvature > kEpsilon * step.norm() * change.norm())) return;
  if (pairs_.size() == depth_) pairs_.pop_front();
  pairs_.push_back({std::move(step), std::move(change), curvature});
}

// The two-loop recursion.
Vector SecantPairs::Solve(Vector vector, const LinearMap& guess) const {
  std::vector<double> shares(pairs_.size());
  for (size_t k = pairs_.size(); k-- > 0;) {
    shares[k] = pairs_[k].step.dot(vector) / pairs_[k].curvature;
    vector -= shares[k] * pairs_[k].change;
  }
  if (guess) vector = guess(vector);
  if (!pairs_.empty()) {
    const Vector& change = pairs_.back().change;
    vector *= pairs_.back().curvature / (guess ? change.dot(guess(change)) : change.squaredNorm());
  }
  for (size_t k = 0; k < pairs_.size(); ++k) {
    vector += (shares[k] - pairs_[k].change.dot(vector) / pairs_[k].curvature) * pairs_[k].step;
  }
  return vector;
}

}  // namespace nadir
