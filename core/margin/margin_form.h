// A linear two-class problem, and its certificate.
//
// With the costs c_i = weights_i / lambda, any alpha >= 0 with signs'alpha = 0 proves the bound
//   sum alpha - |v|^2/2 - sum alpha_i^2 / (4 c_i),   v = sum alpha_i signs_i a_i.
// The hinge asks for alpha_i <= c_i in place of the last term, and the L1 penalty for |v_j| <= 1 in
// place of the second. Without an intercept, signs'alpha is free.
#pragma once

#include "core/margin/signed_rows.h"

namespace nadir {

// x = (w, c), and alpha or nothing.
struct MarginPoint {
  Vector x;
  Array alpha;

  Point ToPoint() const;
};

// A feasible dual point.
struct DualBound {
  Array alpha;
  Vector v;  // A'alpha.
  double value = 0;
};

// For one thread at a time.
class MarginForm {
 public:
  // Keeps a view of `features`, which is as SignedRows needs.
  MarginForm(const Features& features, TwoClasses classes, const SvmSettings& settings);
  MarginForm(const MarginForm&) = delete;

  const Features& features() const { return features_; }
  const TwoClasses& classes() const { return classes_; }
  const SvmSettings& settings() const { return settings_; }
  const SignedRows& matrix() const { return matrix_; }
  auto weights() const { return classes_.weights.array(); }

  // Both for a row of weight 1: the most that alpha may be, and the d of the term -d alpha^2 / 2.
  double Ceiling(double lambda) const { return settings_.is_squared ? kInfinity : 1 / lambda; }
  double Softness(double lambda) const { return settings_.is_squared ? lambda / 2 : 0; }

  MarginPoint Read(const Point& point) const;

  // A x. It costs no pass over the data if w is that of the last call.
  Array Margins(const Vector& x);
  // It leaves out the constraints of a hard margin.
  double Objective(const Vector& x, const Array& margins, double lambda) const;
  // Gives x the intercept of least loss, for the hinge. The squared hinge is less sensitive to it.
  void ChooseIntercept(Vector& x);
  // Scales an x that separates the classes so that it just has no loss, if that is better or the
  // margin is hard.
  void Stretch(Vector& x, double lambda);

  // Makes the point's alpha feasible, and takes its best multiple.
  DualBound Bound(const MarginPoint& point, const Array& margins, double lambda) const;
  // `bound`, unless null, receives the one behind the gap.
  Certificate Certify(const MarginPoint& point, double lambda, DualBound* bound = nullptr);

 private:
  // a_i.w, which is kept for the last w.
  const Array& Scores(const Vector& x);

  const Features& features_;
  TwoClasses classes_;
  SvmSettings settings_;
  SignedRows matrix_;
  Vector last_w_;
  Array last_scores_;
};

}  // namespace nadir
