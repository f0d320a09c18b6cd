#include "core/forms/composite_saddle.h"

#include "core/forms/composite_forms.h"

namespace nadir {

CompositeSaddle::CompositeSaddle(const Composite& form, Scaling scaling)
    : form_(form),
      matrix_(form, scaling),
      inverse_weights_(form.loss.weights().max(std::numeric_limits<double>::min()).inverse()) {}

Block CompositeSaddle::Scores(const Vector& z) const {
  Block scores = matrix_.Spread(z);
  scores.array().colwise() *= inverse_weights_;
  return scores;
}

PrimalDual CompositeSaddle::Enter(const Point& point) const {
  Block slopes = point.dual;
  if (slopes.size() == 0 || loss().IsSmooth()) loss().Value(form_.Scores(point), &slopes);
  slopes.array().colwise() *= inverse_weights_;
  return {Gather(point.Dense(form_.size()), matrix_.variables()).cwiseQuotient(matrix_.scales()),
          matrix_.Weigh(slopes)};
}

Point CompositeSaddle::ToPoint(const Vector& x, const Vector& u) const {
  Point point = Point::Of(matrix_.variables(), x.cwiseProduct(matrix_.scales()));
  if (!loss().IsSmooth()) point.dual = matrix_.Spread(u);
  return point;
}

// The curvature of the parabola that has the loss's value and slope at a constant score.
double CompositeSaddle::NaturalRho() const {
  Block slopes;
  const double value =
      loss().Value(loss().BestConstant().transpose().replicate(form_.design.rows(), 1), &slopes);
  const double rho = (slopes.rowwise().squaredNorm().array() * inverse_weights_).sum() / value / 2;
  return std::isnormal(rho) && rho > 0 && !loss().IsQuadratic() ? rho : 1;
}

// Two products with the data, on either side.
SaddleForm::GraphPoint CompositeSaddle::Nearest(const Vector& a, const Vector& b, double weight) {
  if (!matrix_.IsWide()) {
    const Vector x = matrix_.Solve(weight * a + TransposeTimes(b), weight);
    return {x, Times(x)};
  }
  const Vector pulls = matrix_.Solve(b - Times(a), weight);
  return {a + TransposeTimes(pulls), b - weight * pulls};
}

double CompositeSaddle::LossValue(const Vector& z) const { return loss().Value(Scores(z)); }

Vector CompositeSaddle::LossProx(const Vector& z, double rho) const {
  return matrix_.Weigh(loss().Prox(Scores(z), rho));
}

double CompositeSaddle::PenaltyValue(const Vector& x, double lambda) const {
  return form_.penalty.Value(matrix_.variables(), x.cwiseProduct(matrix_.scales()), lambda);
}

Vector CompositeSaddle::PenaltyProx(const Vector& x, double rho, double lambda) const {
  Vector prox(x.size());
  for (Index s = 0; s < x.size(); ++s) {
    const double scale = matrix_.scales()[s];
    const auto [l1, l2, lower, upper] = form_.penalty.At(matrix_.variables()[s], lambda);
    const Term term{l1 * scale, l2 * scale * scale, lower / scale, upper / scale};
    prox[s] = term.Minimizer(rho, rho * x[s]);
  }
  return prox;
}

bool CompositeSaddle::IsPenaltySmooth(double lambda) const {
  return form_.penalty.shape().L1(lambda, 0) == 0 && !form_.penalty.HasBounds();
}

std::shared_ptr<SaddleForm> CompositeForms::Saddle() const {
  return std::make_shared<CompositeSaddle>(form_);
}

// The prox of F(K x) is one solve for a squared loss, and an iteration of its own for any other.
std::shared_ptr<SplitForm> CompositeForms::Split() const {
  return form_.loss.IsQuadratic() ? SmoothSplit() : GraphSplit(Saddle());
}

std::shared_ptr<SplitForm> CompositeForms::SmoothSplit() const {
  return form_.loss.IsSmooth() ? LossSplit(std::make_shared<CompositeSaddle>(form_)) : nullptr;
}

std::shared_ptr<EqualityForm> CompositeForms::Equality() const { return GraphEquality(Saddle()); }

}  // namespace nadir
