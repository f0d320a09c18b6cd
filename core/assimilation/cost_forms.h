// The cost as the toolbox sees it.
#pragma once

#include "core/assimilation/cost.h"
#include "core/forms/forms.h"

namespace nadir::assimilation {

// What stands for the Hessian of a nonlinear model. J'J is never indefinite, which suits the
// methods that take their step from it; Newton's method gets differences of gradients.
enum class Curvature { kGaussNewton, kNewton };

class CostForms final : public Forms {
 public:
  CostForms(Cost& cost, Curvature curvature) : cost_(cost), curvature_(curvature) {}

  Index size() const override { return cost_.size(); }
  std::shared_ptr<SmoothForm> Smooth() const override;
  std::shared_ptr<ResidualForm> Residuals() const override;

 private:
  Cost& cost_;
  Curvature curvature_;
};

}  // namespace nadir::assimilation
