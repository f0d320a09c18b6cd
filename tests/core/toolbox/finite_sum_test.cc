// The stochastic methods on a finite sum that is not linear, in single precision.
#include "core/forms/finite_sum.h"

#include <gtest/gtest.h>

#include "core/stochastic/stochastic_methods.h"

namespace nadir {
namespace {

// f_i = (a tanh(b t_i) - y_i)^2 / 2, for x = (a, b) and y = 2 tanh(t / 2).
class Neuron final : public FiniteSum {
 public:
  const Array& weights() const override { return weights_; }
  double Objective(const Vector& x, double /*lambda*/) const override {
    double sum = 0;
    for (Index i = 0; i < kTerms; ++i) sum += std::pow(Residual(i, x.data()), 2) / (2 * kTerms);
    return sum;
  }
  Term PenaltyAt(Index /*variable*/, double /*lambda*/) const override { return {}; }
  AnyBatchGradient MakeGradient() const override { return std::make_unique<Gradient>(); }
  SumScales Scales() const override { return {.squares = Vector::Ones(2)}; }
  Vector Stretch(TermSpan terms, const double* /*shares*/, const Vector& v) const override {
    return static_cast<double>(terms.size()) * v;
  }

 private:
  static constexpr Index kTerms = 30'000;

  static double Input(Index i) { return 8 * static_cast<double>(i) / kTerms - 4; }
  static double Residual(Index i, const auto* x) {
    return x[0] * std::tanh(x[1] * Input(i)) - 2 * std::tanh(Input(i) / 2);
  }

  struct Gradient final : BatchGradient<float> {
    void Compute(TermSpan terms, const double* shares, const float* x, float* gradient,
                 double* /*tally*/) override {
      gradient[0] = gradient[1] = 0;
      for (const Index i : terms) {
        const double hidden = std::tanh(x[1] * Input(i));
        const double slope = shares[i] * Residual(i, x);
        gradient[0] += static_cast<float>(slope * hidden);
        gradient[1] += static_cast<float>(slope * x[0] * (1 - hidden * hidden) * Input(i));
      }
    }
  };

  Array weights_ = Array::Constant(kTerms, 1.0 / kTerms);
};

struct NeuronForms final : Forms {
  Index size() const override { return 2; }
  std::shared_ptr<FiniteSum> Sum() const override { return std::make_shared<Neuron>(); }
};

TEST(FiniteSum, TheMethodsFitANeuronInSinglePrecision) {
  const Goal goal;
  for (const auto make : {MakeSgd, MakeHogwild, MakeAdam, MakeDualAveraging}) {
    const auto algorithm = make(NeuronForms(), {.point = Point::Of(Vector::Constant(2, 0.3))});
    algorithm->Begin({&goal, 1});
    for (int pass = 0; pass < 3; ++pass) algorithm->Step();
    const Vector x = algorithm->point().Dense(2);
    EXPECT_NEAR(x[0], 2, 0.02);
    EXPECT_NEAR(x[1], 0.5, 0.02);
  }
}

}  // namespace
}  // namespace nadir
