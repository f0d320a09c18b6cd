// Finds the rows that may lie on a quantile fit, by Newton steps on the loss with its kink rounded
// over a band that narrows. Only the rows in the band enter the Hessian.
#pragma once

#include "core/losses/quantile.h"
#include "core/piecewise/estimate.h"

namespace nadir {

// About the size that `share` of the non-zero values of positive weight are under; 0 if none is.
double TypicalSize(const Array& values, const Array& weights, double share);

class Smoother {
 public:
  Smoother(const Composite& form, const QuantileLoss& loss)
      : form_(form),
        loss_(loss),
        rows_(static_cast<double>((loss.weights() > 0).count())),
        is_measured_(form.design.columns()) {}

  // The most rows that a band may hold.
  double WidestBand() const;
  // Moves `estimate` close to the optimum, and returns the rising rows whose residuals might yet
  // change sign: about `wanted`, or more where many are tied. The first band has about `first`
  // rows. Interruptible.
  Indices Narrow(Estimate& estimate, double first, double wanted);

 private:
  void MeasureLeverage(IndexSpan columns);
  Indices Band(const Array& residuals, double width) const;
  // Returns how far a full step moves the residuals, in widths of the band.
  double NewtonStep(Estimate& estimate, IndexSpan band, double width) const;

  Composite form_;
  const QuantileLoss& loss_;
  double rows_;  // Of positive weight.
  // Row i is in the band if |residual| closeness_[i] <= width. A row of high leverage is given more
  // room, so that the band sees every direction that the data does.
  Array closeness_;
  std::vector<bool> is_measured_;  // For each column.
};

}  // namespace nadir
