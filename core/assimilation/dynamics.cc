#include "core/assimilation/dynamics.h"

#include <random>

#include "core/assimilation/spans.h"
#include "core/types/status.h"

namespace nadir {
namespace {

using assimilation::SpanOf;

// Each output starts as NaN, which shows a function that adds to it or leaves some of it out.
class Calls {
 public:
  Calls(const Dynamics& dynamics, int64_t step) : dynamics_(dynamics), step_(step) {}

  Vector Step(const Vector& x) const {
    Vector out = Blank();
    dynamics_.Step(step_, SpanOf(x), SpanOf(out));
    return out;
  }
  Vector Apply(decltype(&Dynamics::Tangent) derivative, const Vector& x, const Vector& in) const {
    Vector out = Blank();
    (dynamics_.*derivative)(step_, SpanOf(x), SpanOf(in), SpanOf(out));
    return out;
  }

 private:
  Vector Blank() const { return Vector::Constant(dynamics_.size(), NAN); }

  const Dynamics& dynamics_;
  int64_t step_;
};

double RelativeDistance(const Vector& a, const Vector& b) {
  return a == b ? 0 : (a - b).stableNorm() / std::max(a.stableNorm(), b.stableNorm());
}

}  // namespace

absl::Status CheckDynamics(const Dynamics& dynamics, std::span<const double> x, int64_t step) {
  if (x.empty() || std::ssize(x) != dynamics.size()) {
    return Invalid("the model has {} variables, and the state {}", dynamics.size(), x.size());
  }
  const Calls calls(dynamics, step);
  const Vector state = AsVector(x);
  std::minstd_rand random;
  std::uniform_real_distribution<double> uniform(-1, 1);
  const auto draw = [&] {
    return Vector::NullaryExpr(state.size(), [&] { return uniform(random); });
  };
  const Vector change = (state.isZero(0) ? 1 : state.lpNorm<Eigen::Infinity>()) * draw();
  const Vector weights = draw();

  const Vector next = calls.Step(state);
  const Vector tangent = calls.Apply(&Dynamics::Tangent, state, change);
  const Vector adjoint = calls.Apply(&Dynamics::Adjoint, state, weights);
  for (const auto& [name, out] :
       {std::pair{"Step", &next}, {"Tangent", &tangent}, {"Adjoint", &adjoint}}) {
    if (!out->allFinite()) return Invalid("{} must set all of its output to finite numbers", name);
  }

  double error = kInfinity;
  for (const double h : {1e-2, 1e-4, 1e-6, 1e-8, 1e-10}) {
    const Vector slope =
        (calls.Step(state + h * change) - calls.Step(state - h * change)) / (2 * h);
    error = std::fmin(error, RelativeDistance(slope, tangent));
  }
  if (error > 1e-6) {
    return Invalid("Tangent is not the derivative of Step: they differ by a share of {:.2g}",
                   error);
  }
  const double mismatch = std::abs(tangent.dot(weights) - change.dot(adjoint));
  const double size = tangent.cwiseProduct(weights).stableNorm();
  if (mismatch > 1e-9 * size) {
    return Invalid("Adjoint is not the transpose of Tangent: they differ by a share of {:.2g}",
                   mismatch / size);
  }
  if (dynamics.IsLinear() &&
      !(RelativeDistance(calls.Step(state + change), next + tangent) <= 1e-10)) {
    return Invalid("IsLinear is true, but Step is not linear");
  }
  return absl::OkStatus();
}

}  // namespace nadir
