// The gradient methods against the theory, in iterations, on functions whose minimum is known.
#include <gtest/gtest.h>

#include "core/algorithms/toolbox.h"
#include "core/forms/smooth.h"
#include "core/linalg/spectrum.h"

namespace nadir {
namespace {

// sum_j c_j (x_j - 1)^2 / 2, with lambda |x|_1 as its second part. It starts at 0.
class Bowl final : public SmoothForm, public ProximalForm {
 public:
  explicit Bowl(Array curvatures) : curvatures_(std::move(curvatures)) {}

  double SmoothValue(const Vector& x, Vector* gradient) const override {
    if (gradient != nullptr) *gradient = curvatures_ * (x.array() - 1);
    return (curvatures_ * (x.array() - 1).square()).sum() / 2;
  }
  double PenaltyValue(const Vector& x, double lambda) const override {
    return lambda * x.lpNorm<1>();
  }
  Vector Prox(const Vector& v, double step, double lambda, const Vector& /*x*/) const override {
    return v.array().sign() * (v.array().abs() - step * lambda).max(0);
  }
  double Value(const Vector& x, double /*lambda*/, Vector* gradient) const override {
    return SmoothValue(x, gradient);
  }
  LinearMap HessianAt(const Vector& /*x*/, double /*lambda*/) const override {
    return [this](const Vector& d) -> Vector { return curvatures_ * d.array(); };
  }
  bool IsQuadratic() const override { return true; }

 private:
  Array curvatures_;
};

// Rosenbrock's valley, r = (10 (x1 - x0^2), 1 - x0).
class Valley final : public ResidualForm, public SmoothForm {
 public:
  Vector Residuals(const Vector& x, double /*lambda*/) const override {
    return Vector{{10 * (x[1] - x[0] * x[0]), 1 - x[0]}};
  }
  Jacobian JacobianAt(const Vector& x, double /*lambda*/) const override {
    const double a = -20 * x[0];
    return {[a](const Vector& d) {
              return Vector{{a * d[0] + 10 * d[1], -d[0]}};
            },
            [a](const Vector& r) {
              return Vector{{a * r[0] - r[1], 10 * r[0]}};
            }};
  }
  double Value(const Vector& x, double lambda, Vector* gradient) const override {
    const Vector r = Residuals(x, lambda);
    if (gradient != nullptr) *gradient = JacobianAt(x, lambda).transpose_times(r);
    return r.squaredNorm() / 2;
  }
  LinearMap HessianAt(const Vector& x, double lambda) const override {
    return [j = JacobianAt(x, lambda), r = Residuals(x, lambda)](const Vector& d) -> Vector {
      return j.transpose_times(j.times(d)) + Vector{{-20 * r[0] * d[0], 0}};
    };
  }
};

template <class Function>
class FormsOf final : public Forms {
 public:
  FormsOf(Function function, Index size)
      : function_(std::make_shared<Function>(std::move(function))), size_(size) {}

  Index size() const override { return size_; }
  std::shared_ptr<SmoothForm> Smooth() const override { return function_; }
  std::shared_ptr<ProximalForm> Proximal() const override {
    return std::dynamic_pointer_cast<ProximalForm>(function_);
  }
  std::shared_ptr<ResidualForm> Residuals() const override {
    return std::dynamic_pointer_cast<ResidualForm>(function_);
  }

 private:
  std::shared_ptr<Function> function_;
  Index size_;
};

constexpr Index kSize = 1000;

// Evenly spread in the logarithm, from 1 / kappa to 1.
Array Curvatures(double kappa) { return Array::LinSpaced(kSize, -std::log(kappa), 0).exp(); }

// The objective after each step, until it is below `floor`.
std::vector<double> Descend(std::string_view name, const Forms& forms, const Start& start,
                            size_t most_steps, double floor = 0, double lambda = 0) {
  const auto algorithm = MakeFromToolbox(name, forms, start);
  const Goal goal{lambda, 0};
  algorithm->Begin({&goal, 1});
  std::vector<double> objectives = {algorithm->Step().objective};
  while (objectives.size() < most_steps && objectives.back() > floor)
    objectives.push_back(algorithm->Step().objective);
  return objectives;
}

std::vector<double> Descend(std::string_view name, double kappa, MethodOptions method,
                            size_t most_steps, double floor = 0) {
  return Descend(name, FormsOf(Bowl(Curvatures(kappa)), kSize), {.method = std::move(method)},
                 most_steps, floor);
}

// The power of kappa by which the iterations grow, with nothing given: L and mu are estimated.
double Growth(std::string_view name, const MethodOptions& method = {}) {
  const auto count = [&](double kappa) {
    return static_cast<double>(Descend(name, kappa, method, 100'000, 1e-9).size());
  };
  return std::log(count(1600) / count(25)) / std::log(64);
}

TEST(Rates, SteepestDescentGrowsAsKappa) {
  for (const char* rule : {"constant", "exact", "backtracking"})
    EXPECT_NEAR(Growth("gradient", {.step_rule = rule}), 1, 0.13) << rule;
}

TEST(Rates, MomentumGrowsAsTheRootOfKappa) {
  for (const char* name : {"heavy-ball", "nesterov", "conjugate-gradient", "fista", "lbfgs"})
    EXPECT_NEAR(Growth(name), 0.5, 0.1) << name;
}

// f - f* <= L/2 (1 - 2 / (kappa + 1))^2k |x0 - x*|^2.
TEST(Rates, SteepestDescentKeepsItsBound) {
  for (const MethodOptions& method :
       {MethodOptions{.lipschitz = 1, .convexity = 0.01}, {.step_rule = "exact"}}) {
    double bound = kSize / 2.0;
    for (const double error : Descend("gradient", 100, method, 500))
      ASSERT_LE(error, bound *= std::pow(1 - 2 / 101.0, 2));
  }
}

// The distance falls by 1 - 2 / (sqrt(kappa) + 1) a step, and so the objective by its square.
TEST(Rates, HeavyBallAndConjugateGradientsHaveTheLecturesConstant) {
  const double rate = 1 - 2 / 21.0;
  const auto errors = Descend("heavy-ball", 400, {.lipschitz = 1, .convexity = 1 / 400.0}, 300);
  EXPECT_NEAR(std::pow(errors[299] / errors[199], 1 / 200.0), rate, 0.005);
  double bound = 4 * Curvatures(400).sum() / 2;
  for (const double error : Descend("conjugate-gradient", 400, {}, 100))
    ASSERT_LE(error, bound *= rate * rate);
}

// f - f* <= L |x0 - x*|^2 min((1 - 1 / sqrt(kappa))^(k - 1), 2 / k^2).
TEST(Rates, NesterovKeepsBothItsBounds) {
  for (const double mu : {1 / 400.0, 0.0}) {
    double k = 0;
    for (const double error :
         Descend("nesterov", 400, {.lipschitz = 1, .convexity = mu, .no_restart = true}, 600)) {
      ++k;
      ASSERT_LE(error, kSize * std::min(std::pow(1 - std::sqrt(mu), k - 1), 2 / (k * k))) << k;
    }
  }
}

// Beck and Teboulle: L R^2 / 2k for ISTA, and 2 L R^2 / (k + 1)^2 for FISTA. With so wide a spread
// of curvatures, the errors also fall no faster.
TEST(Rates, IstaFallsAsOneOverKAndFistaAsItsSquare) {
  constexpr double kLambda = 1e-9;
  const Array curvatures = Curvatures(1e8);
  const Vector best = (1 - kLambda / curvatures).max(0);
  const Bowl bowl(curvatures);
  const double optimum = bowl.SmoothValue(best, nullptr) + bowl.PenaltyValue(best, kLambda);
  for (const double power : {1, 2}) {
    const auto objectives =
        Descend(power == 1 ? "ista" : "fista", FormsOf(bowl, kSize),
                {.method = {.lipschitz = 1, .no_restart = true}}, 1000, 0, kLambda);
    for (size_t step = 0; step < objectives.size(); ++step) {
      const double k = static_cast<double>(step) + 1;
      ASSERT_LE(objectives[step] - optimum,
                best.squaredNorm() * (power == 1 ? 1 / (2 * k) : 2 / ((k + 1) * (k + 1))));
    }
    EXPECT_NEAR(std::log10((objectives[99] - optimum) / (objectives[999] - optimum)), power, 0.1);
  }
}

TEST(Rates, RestartsGiveFistaALinearRate) {
  const auto count = [](bool no_restart) {
    return Descend("fista", 400, {.lipschitz = 1, .no_restart = no_restart}, 100'000, 1e-20).size();
  };
  EXPECT_LT(4 * count(false), count(true));
}

TEST(Rates, HigherOrderMethodsFollowACurvedValley) {
  for (const char* name : {"gauss-newton", "newton-cg", "lbfgs"}) {
    const Start start{Point::Of(Vector{{-1.2, 1}})};
    EXPECT_LT(Descend(name, FormsOf(Valley(), 2), start, 100, 1e-20).back(), 1e-20) << name;
  }
}

TEST(Spectrum, FindsTheExtremesAndLeavesOutTheNullSpace) {
  Array curvatures = 1e6 * Curvatures(1e3);
  curvatures.segment(100, 300) = 0;
  const Bowl bowl(curvatures);
  const Spectrum found = EstimateSpectrum(bowl.HessianAt({}, 0), curvatures);
  EXPECT_NEAR(found.largest, 1.01e6, 1e4);
  EXPECT_NEAR(found.least, 1.2e3, 0.2e3);
  EXPECT_EQ(LargestEigenvalue(Bowl(Array::Zero(5)).HessianAt({}, 0), 5), 0);
}

}  // namespace
}  // namespace nadir
