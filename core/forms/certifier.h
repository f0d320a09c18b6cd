// The certificate of a point of F(Z x) + g(x), from the data, in double precision.
//
// For any u, the optimum is at least -F*(u) - g*(-Z'u), and at least 0. The gradient of F serves
// as u, once it is projected for the free variables and scaled into the L1 weights. A nonconvex g
// has no such bound: its certificate is the largest violation of stationarity, over lambda.
#pragma once

#include "core/forms/composite.h"
#include "core/forms/dual_projection.h"
#include "core/forms/slack.h"

namespace nadir {

struct Claim {
  Point point;
  double lambda = 0;
};

class Certifier {
 public:
  explicit Certifier(const Composite& form);

  Certificate Certify(const Point& point, double lambda);
  // Several claims share one pass over the data. `gradients`, unless null, receives each claim's
  // Z'u, as a column for each output.
  std::vector<Certificate> Certify(std::span<const Claim> claims, Block* gradients = nullptr);
  // How many claims to pass at once, for speed within modest memory.
  Index BatchSize() const;

 private:
  // What is known of a claim before the pass.
  struct Draft {
    Certificate certificate;
    double loss = 0;
    double dual_size = 0;
  };

  Draft Prepare(const Claim& claim, const Block& scores, Block& duals);
  std::pair<Point, Point> UnpenalizedPart(const Claim& claim) const;
  void ReleaseHeld(Indices free, const Point& held, const Block& scores, double dual_size,
                   Block& duals);
  void JudgeAttainment(const Point& free, const Block& scores, const Vector& newton_step,
                       Certificate& certificate) const;
  void Follow(IndexSpan variables, const Vector& direction, const Array& gains,
              Certificate& certificate) const;
  double Gap(const Claim& claim, const Draft& draft, const Block& scores, const Block& duals,
             const ConstBlockRef& gradient) const;

  Composite form_;
  DualProjection projection_;
  Indices unpenalized_;  // Columns.
  double empty_loss_;
  bool can_recede_;         // Whether the loss can fall for ever.
  bool intercept_recedes_;  // Whether it does so as the intercept falls.
};

}  // namespace nadir
