// A Composite with a convex penalty as F(K x) + g(x), for the K of its ScaledDesign. The recovery
// problems replace F or g.
#pragma once

#include "core/forms/scaled_design.h"
#include "core/forms/splitting.h"

namespace nadir {

class CompositeSaddle : public SaddleForm {
 public:
  explicit CompositeSaddle(const Composite& form, Scaling scaling = Scaling::kEachColumn);

  const Loss& loss() const { return form_.loss; }
  ScaledDesign& matrix() { return matrix_; }
  const ScaledDesign& matrix() const { return matrix_; }

  PrimalDual Enter(const Point& point) const override;
  // Without a dual, if the loss is smooth.
  Point ToPoint(const Vector& x, const Vector& u) const override;
  double NaturalRho() const override;

  Vector Times(const Vector& x) const override { return matrix_.Times(x); }
  Vector TransposeTimes(const Vector& u) const override { return matrix_.TransposeTimes(u); }
  GraphPoint Nearest(const Vector& a, const Vector& b, double weight) override;

  double LossValue(const Vector& z) const override;
  Vector LossProx(const Vector& z, double rho) const override;
  double PenaltyValue(const Vector& x, double lambda) const override;
  Vector PenaltyProx(const Vector& x, double rho, double lambda) const override;
  virtual bool IsPenaltySmooth(double lambda) const;

 private:
  // The scores that `z` holds weighted; 0 in a row of weight 0.
  Block Scores(const Vector& z) const;

  Composite form_;
  ScaledDesign matrix_;
  Array inverse_weights_;
};

// The split into F(K x) and g(x), for a smooth loss.
std::shared_ptr<SplitForm> LossSplit(std::shared_ptr<CompositeSaddle> form);

}  // namespace nadir
