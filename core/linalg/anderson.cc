#include "core/linalg/anderson.h"

#include "core/linalg/cholesky.h"

namespace nadir {

void Anderson::Clear() {
  images_.clear();
  steps_.clear();
}

void Anderson::Add(Vector image, Vector step) {
  if (steps_.size() == depth_) {
    images_.pop_front();
    steps_.pop_front();
  }
  const Index kept = std::ssize(steps_);
  images_.push_back(std::move(image));
  steps_.push_back(std::move(step));
  Block products(kept + 1, kept + 1);
  products.topLeftCorner(kept, kept) = products_.bottomRightCorner(kept, kept);
  for (Index k = 0; k <= kept; ++k) {
    products(k, kept) = products(kept, k) = steps_[k].dot(steps_.back());
  }
  products_ = std::move(products);
}

Vector Anderson::Extrapolate() const {
  Cholesky factor(1e-10);
  Block products = products_;
  factor.Append(products);
  Vector weights = Vector::Ones(products.rows());
  factor.Solve(weights);
  weights /= weights.sum();
  // As differences, so that an entry on which the images agree keeps its exact value.
  Vector combined = images_.back();
  for (Index k = 0; k + 1 < weights.size(); ++k) {
    combined += weights[k] * (images_[k] - images_.back());
  }
  return combined;
}

}  // namespace nadir
