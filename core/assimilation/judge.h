// The certificate of a control, from the objective J and its gradient g there.
//
// For a linear model the misfits are a dual point, and J less the dual's value is |g|^2 / 2. So the
// gap is |g|^2 / (2 J). For any other model that is the gap of its linearisation, and the residual
// is the larger of it and |g| / max(|g at the background|, sqrt(2 J)). As J >= 0, neither passes 1.
#pragma once

#include "core/assimilation/cost.h"
#include "core/forms/point.h"

namespace nadir::assimilation {

class Judge {
 public:
  // `cost` is of the whole window. Interruptible, as is Certify.
  explicit Judge(Cost& cost);

  Certificate Certify(const Vector& control);
  Certificate Given(double objective, double gradient_norm) const;
  // The control that was certified last, and so costs nothing to certify again.
  const Vector& last() const { return last_; }

 private:
  Cost& cost_;
  double negligible_ = 0;
  double first_norm_ = 0;
  Vector last_;
  Certificate last_certificate_;
};

}  // namespace nadir::assimilation
