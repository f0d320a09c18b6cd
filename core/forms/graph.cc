// F(K x) + g(x) on the graph of K: the pairs (x, z) with z = K x.
#include <utility>

#include "core/forms/splitting.h"
#include "core/linalg/interrupt.h"
#include "core/linalg/momentum.h"

namespace nadir {
namespace {

Vector Joined(const Vector& head, const Vector& tail) {
  Vector both(head.size() + tail.size());
  both.head(head.size()) = head;
  both.tail(tail.size()) = tail;
  return both;
}

// x and z have a penalty each. Where g is flat, or F is an equation, the ratio of the two runs to
// 0, and the first prox becomes a least-squares fit or a projection on the solutions.
class Graph final : public SplitForm {
 public:
  explicit Graph(std::shared_ptr<SaddleForm> form) : form_(std::move(form)) {}

  PrimalDual Enter(const Point& point) override {
    const auto [x, u] = form_->Enter(point);
    inputs_ = x.size();
    outputs_ = u.size();
    return {Joined(x, form_->Times(x)), Joined(-form_->TransposeTimes(u), u)};
  }
  Point ToPoint(const PrimalDual& pair) const override {
    return form_->ToPoint(pair.primal.head(inputs_), pair.dual.tail(outputs_));
  }
  double NaturalRho() const override { return form_->NaturalRho(); }
  Indices Blocks() const override { return {inputs_, outputs_}; }

  Vector FirstProx(const Vector& v, const Array& rho) override {
    const auto [x, z] = form_->Nearest(v.head(inputs_), v.tail(outputs_), rho[0] / rho[1]);
    return Joined(x, z);
  }
  Vector SecondProx(const Vector& v, const Array& rho, double lambda) const override {
    return Joined(form_->PenaltyProx(v.head(inputs_), rho[0], lambda),
                  form_->LossProx(v.tail(outputs_), rho[1]));
  }
  double FirstValue(const Vector& y, Vector* /*gradient*/) override {
    return form_->LossValue(form_->Times(y.head(inputs_)));
  }
  double SecondValue(const Vector& y, double lambda) const override {
    return form_->PenaltyValue(y.head(inputs_), lambda);
  }
  bool IsFirstSmooth() const override { return false; }

 private:
  std::shared_ptr<SaddleForm> form_;
  Index inputs_ = 0;
  Index outputs_ = 0;
};

// The best z for each x leaves g(x) plus F's Moreau envelope at K x + u / rho. That is smooth, so
// accelerated proximal gradient steps minimise the sum, at one product with K and one with K' each.
class Lagrangian final : public EqualityForm {
 public:
  explicit Lagrangian(std::shared_ptr<const SaddleForm> form) : form_(std::move(form)) {}

  Vector Enter(const Point& point) override {
    PrimalDual pair = form_->Enter(point);
    now_.x = std::move(pair.primal);
    return pair.dual;
  }
  Point ToPoint(const Vector& multiplier) const override {
    return form_->ToPoint(now_.x, multiplier);
  }
  double NaturalRho() const override { return natural_rho_; }

  Progress Minimize(const Vector& u, double rho, double lambda) override {
    constexpr int kMostSteps = 500;
    // The error in the multiplier is to stay small beside its change, and the more so as rho grows.
    const double accuracy = std::min(0.1, 0.3 * natural_rho_ / rho);
    if (now_.z.size() == 0) now_.z = form_->Times(now_.x);
    const Vector shift = u / rho;
    SaddleForm::GraphPoint ahead = now_;
    Vector next_u;
    int steps = 0;
    for (Momentum momentum; steps < kMostSteps; ++steps) {
      SaddleForm::GraphPoint next = Descend(ahead, shift, rho, lambda, next_u);
      const double change = (next.x - ahead.x).norm();
      if ((ahead.x - next.x).dot(next.x - now_.x) > 0) momentum.Restart();
      const double share = momentum.Next();
      ahead.x = next.x + share * (next.x - now_.x);
      ahead.z = next.z + share * (next.z - now_.z);
      now_ = std::move(next);
      if (rho * curvature_ * change <= accuracy * (next_u - u).norm()) break;
      if (change <= kEpsilon * now_.x.norm()) break;
    }
    return {(next_u - u) / rho, form_->LossValue(now_.z) + form_->PenaltyValue(now_.x, lambda),
            static_cast<double>(steps) / kMostSteps};
  }

 private:
  // One step, shortened until the change in the slope shows that it is safe. Unlike a test on
  // values, that works down to rounding. `slope` receives the envelope's at the new point.
  SaddleForm::GraphPoint Descend(const SaddleForm::GraphPoint& from, const Vector& shift,
                                 double rho, double lambda, Vector& slope) {
    const Vector old_slope = form_->EnvelopeSlope(from.z + shift, rho);
    const Vector gradient = form_->TransposeTimes(old_slope);
    for (;; curvature_ *= 2) {
      CheckInterrupt();
      const double stiffness = rho * curvature_;
      SaddleForm::GraphPoint next{
          form_->PenaltyProx(from.x - gradient / stiffness, stiffness, lambda)};
      next.z = form_->Times(next.x);
      slope = form_->EnvelopeSlope(next.z + shift, rho);
      const double allowed = stiffness * (next.x - from.x).squaredNorm();
      const double noise = rho * std::pow(64 * kEpsilon * (next.z + shift).norm(), 2);
      if (allowed > 0 && (slope - old_slope).dot(next.z - from.z) > allowed + noise) continue;
      if (allowed > noise) curvature_ *= 0.97;
      return next;
    }
  }

  std::shared_ptr<const SaddleForm> form_;
  double natural_rho_ = form_->NaturalRho();
  SaddleForm::GraphPoint now_;
  double curvature_ = 1;  // Over rho.
};

}  // namespace

std::shared_ptr<SplitForm> GraphSplit(std::shared_ptr<SaddleForm> form) {
  return std::make_shared<Graph>(std::move(form));
}

std::shared_ptr<EqualityForm> GraphEquality(std::shared_ptr<const SaddleForm> form) {
  return std::make_shared<Lagrangian>(std::move(form));
}

}  // namespace nadir
