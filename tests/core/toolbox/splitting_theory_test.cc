// The splitting methods step by step, on a problem that is no linear model and has a known answer.
#include <gtest/gtest.h>

#include <utility>

#include "core/forms/splitting.h"
#include "core/linalg/products.h"
#include "core/penalties/term.h"
#include "core/splitting/splitting_methods.h"

namespace nadir {
namespace {

// f(x) = sum curvature_j (x_j - center_j)^2 / 2, with curvatures from 1 to kappa, and g a Term.
struct Toy final : SplitForm {
  static constexpr Index kSize = 40;

  Toy(double kappa, Term penalty)
      : curvature((Array::LinSpaced(kSize, 0, 1) * std::log(kappa)).exp()), term(penalty) {}

  Vector Gradient(const Vector& x) const { return curvature * (x - center).array(); }
  Vector Optimum() const {
    return Vector::NullaryExpr(
        kSize, [&](Index j) { return term.Minimizer(curvature[j], curvature[j] * center[j]); });
  }
  double Value(const Vector& x) { return FirstValue(x, nullptr) + SecondValue(x, 0); }

  PrimalDual Enter(const Point& point) override {
    return {point.Dense(kSize), Vector::Zero(kSize)};
  }
  Point ToPoint(const PrimalDual& pair) const override { return Point::Of(pair.primal); }
  double NaturalRho() const override { return 1; }
  Indices Blocks() const override { return {kSize}; }
  Vector FirstProx(const Vector& v, const Array& rho) override {
    return (curvature * center.array() + rho[0] * v.array()) / (curvature + rho[0]);
  }
  Vector SecondProx(const Vector& v, const Array& rho, double /*lambda*/) const override {
    return v.unaryExpr([&](double entry) { return term.Minimizer(rho[0], rho[0] * entry); });
  }
  double FirstValue(const Vector& y, Vector* gradient) override {
    if (gradient != nullptr) *gradient = Gradient(y);
    return Gradient(y).dot(y - center) / 2;
  }
  double SecondValue(const Vector& y, double /*lambda*/) const override {
    return y.unaryExpr([&](double entry) { return term.Value(entry); }).sum();
  }
  bool IsFirstSmooth() const override { return true; }
  bool IsSecondSmooth(double /*lambda*/) const override { return term.l1 == 0; }

  Array curvature;
  Vector center = 4 * Probe(kSize);
  Term term;
};

struct OneSplit final : Forms {
  explicit OneSplit(std::shared_ptr<SplitForm> split) : form(std::move(split)) {}
  Index size() const override { return Toy::kSize; }
  std::shared_ptr<SplitForm> Split() const override { return form; }
  std::shared_ptr<SplitForm> SmoothSplit() const override { return form; }
  std::shared_ptr<SplitForm> form;
};

class Walk {
 public:
  Walk(decltype(&MakeAdmm) make, const Toy& toy, const MethodOptions& method)
      : algorithm_(make(OneSplit(std::make_shared<Toy>(toy)), {.method = method})),
        optimum_(toy.Optimum()) {
    algorithm_->Begin({&goal_, 1});
  }

  Vector Next() {
    algorithm_->Step();
    return algorithm_->point().Dense(Toy::kSize);
  }
  // To a relative error of 1e-8, up to `most`.
  int Count(int most = 5000) {
    int steps = 1;
    while (steps < most && (Next() - optimum_).norm() > 1e-8 * optimum_.norm()) ++steps;
    return steps;
  }

 private:
  Goal goal_;
  std::unique_ptr<Algorithm> algorithm_;
  Vector optimum_;
};

TEST(Splitting, SymmetricAdmmIsAlternatingLinearizationWhereBothPartsAreSmooth) {
  constexpr double kRho = 3;
  Toy toy(100, {.l2 = 0.5});
  Walk symmetric(MakeSymmetricAdmm, toy, {.rho = kRho, .fixed_rho = true});
  Walk linearized(MakeAlternatingLinearization, toy, {.rho = kRho, .fixed_rho = true});
  // Both as the lecture writes them: one with a multiplier, and one with gradients.
  const Array rho = Array::Constant(1, kRho);
  Vector y = Vector::Zero(Toy::kSize);
  Vector multiplier = y;
  Vector z = y;
  for (int k = 0; k < 20; ++k) {
    Vector x = toy.FirstProx(y + multiplier / kRho, rho);
    multiplier += kRho * (y - x);
    y = toy.SecondProx(x - multiplier / kRho, rho, 0);
    multiplier += kRho * (y - x);

    x = toy.FirstProx(z - toy.term.l2 * z / kRho, rho);
    z = toy.SecondProx(x - toy.Gradient(x) / kRho, rho, 0);
    EXPECT_LT((symmetric.Next() - z).norm(), 1e-11 * z.norm()) << k;
    EXPECT_LT((linearized.Next() - y).norm(), 1e-11 * y.norm()) << k;
  }
  EXPECT_GT((y - toy.Optimum()).norm(), 1e-4);
}

// Goldfarb, Ma and Scheinberg: for rho >= L, the error is at most rho |x0 - x*|^2 / (4 k).
TEST(Splitting, AlternatingLinearizationKeepsItsBound) {
  constexpr double kKappa = 1000;
  Toy toy(kKappa, {.l2 = 0.5});
  Walk walk(MakeAlternatingLinearization, toy, {.rho = kKappa, .fixed_rho = true});
  for (int k = 1; k <= 500; ++k) {
    ASSERT_LE(toy.Value(walk.Next()) - toy.Value(toy.Optimum()),
              kKappa * toy.Optimum().squaredNorm() / (4 * k));
  }
}

TEST(Splitting, SkippingKeepsTheObjectiveFallingAtARhoThatDefeatsSymmetricAdmm) {
  constexpr double kKappa = 100;
  Toy toy(kKappa, {.l1 = 5});
  Walk plain(MakeSymmetricAdmm, toy, {.rho = 1e-3, .fixed_rho = true, .relaxation = 1});
  EXPECT_EQ(plain.Count(1000), 1000);

  Walk skipping(MakeAlternatingLinearization, toy, {.rho = 1e-3, .fixed_rho = true});
  double last = toy.Value(Vector::Zero(Toy::kSize));
  for (int k = 1; last > toy.Value(toy.Optimum()) * (1 + 1e-9); ++k) {
    ASSERT_LT(k, 1000);
    const double value = toy.Value(skipping.Next());
    ASSERT_LE(value, std::exchange(last, value) * (1 + 1e-13)) << k;
    // That of proximal gradient steps, with a curvature that backtracking leaves below 2 L.
    ASSERT_LE(value - toy.Value(toy.Optimum()), kKappa * toy.Optimum().squaredNorm() / k) << k;
  }
}

// With rho = sqrt(mu L), each step gains a share of about 1 / sqrt(kappa).
TEST(Splitting, IterationsGrowAsTheRootOfTheConditionNumber) {
  for (const auto make : {MakeAdmm, MakeSymmetricAdmm}) {
    const auto count = [&](double kappa) {
      return Walk(make, Toy(kappa, {.l1 = 0.5}), {.rho = std::sqrt(kappa), .fixed_rho = true})
          .Count();
    };
    EXPECT_LE(count(1e2), 130);
    EXPECT_NEAR(static_cast<double>(count(1e4)) / count(1e2), 10, 3);
  }
}

TEST(Splitting, AnAdaptivePenaltyRecoversFromABadOne) {
  const Toy toy(100, {.l1 = 5});
  for (const auto make : {MakeAdmm, MakeSymmetricAdmm}) {
    for (const double rho : {1e-6, 1e7}) {
      EXPECT_EQ(Walk(make, toy, {.rho = rho, .fixed_rho = true}).Count(1000), 1000) << rho;
      EXPECT_LT(Walk(make, toy, {.rho = rho}).Count(), 400) << rho;
    }
  }
}

// The point where two lines cross. Reflecting in each in turn is a rotation around it.
struct TwoLines final : SplitForm {
  static Vector Onto(const Vector& v, double slope) {
    const Vector along = Eigen::Vector2d(1, slope).normalized();
    return along.dot(v) * along;
  }

  PrimalDual Enter(const Point& /*point*/) override { return {Vector::Ones(2), Vector::Zero(2)}; }
  Point ToPoint(const PrimalDual& pair) const override { return Point::Of(pair.primal); }
  double NaturalRho() const override { return 1; }
  Indices Blocks() const override { return {2}; }
  Vector FirstProx(const Vector& v, const Array& /*rho*/) override { return Onto(v, 0.99); }
  Vector SecondProx(const Vector& v, const Array& /*rho*/, double /*lambda*/) const override {
    return Onto(v, 1);
  }
  double FirstValue(const Vector& /*y*/, Vector* /*gradient*/) override { return 0; }
  double SecondValue(const Vector& /*y*/, double /*lambda*/) const override { return 0; }
  bool IsFirstSmooth() const override { return false; }
};

TEST(Splitting, WhereNeitherPartIsSmoothTheStepsAreDampedAndAnchored) {
  const OneSplit forms(std::make_shared<TwoLines>());
  const auto symmetric = MakeSymmetricAdmm(forms, {});
  const auto damped = MakeSymmetricAdmm(forms, {.method = {.relaxation = 0.9}});
  EXPECT_FALSE(damped->MayDiverge());
  EXPECT_TRUE(MakeSymmetricAdmm(forms, {.method = {.relaxation = 1}})->MayDiverge());
  const Goal goal;
  for (Algorithm* algorithm : {symmetric.get(), damped.get()}) {
    algorithm->Begin({&goal, 1});
    // At an angle of 1 / 200, damping alone would gain less than a factor of 2 in these steps.
    for (int k = 0; k < 8000; ++k) algorithm->Step();
  }
  EXPECT_EQ(symmetric->point().Dense(2), damped->point().Dense(2));
  EXPECT_LT(symmetric->point().Dense(2).norm(), 1e-6);
}

}  // namespace
}  // namespace nadir
