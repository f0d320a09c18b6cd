// A ranking as a smooth function of z = L'w, where L L' is near its Hessian. So the toolbox's
// methods need about as many steps whatever the columns' scales and correlations.
#pragma once

#include "core/forms/forms.h"
#include "core/linalg/cholesky.h"
#include "core/ranking/ranker.h"

namespace nadir {

class RankingForms final : public Forms {
 public:
  // Keeps a view of the ranker, and its forms keep one of this object.
  explicit RankingForms(const Ranker& ranker);

  // The next SetCost goes by the pairs within the margin at these weights. At first they are 0.
  void TakeCurvatureAt(const Vector& w);
  // Comes first, and ends the use of earlier forms and points.
  void SetCost(double cost);

  Index size() const override { return std::ssize(ranker_.columns()); }
  std::shared_ptr<SmoothForm> Smooth() const override;

  Point ToPoint(const Vector& w) const;
  Vector FromPoint(const Point& point) const { return ToWeights(point.Dense(size())); }

 private:
  class Form;

  // L'^-1 z and L^-1 gradient.
  Vector ToWeights(Vector z) const;
  Vector ToSlopes(Vector gradient) const;

  const Ranker& ranker_;
  double cost_ = 1;
  // Z'DZ, for the diagonal D of the loss's Hessian. Of many columns, its diagonal alone.
  Block curvature_;
  Cholesky factor_{0};
  Vector roots_;  // L, where it is diagonal.
};

}  // namespace nadir
