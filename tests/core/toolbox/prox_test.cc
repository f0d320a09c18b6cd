// Each prox against a naive twin, and the linear algebra under the splitting forms.
#include <gtest/gtest.h>

#include "core/forms/composite_forms.h"
#include "core/forms/composite_saddle.h"
#include "core/linalg/products.h"
#include "core/linear/instance.h"
#include "core/penalties/l1_ball.h"
#include "core/splitting/splitting_methods.h"
#include "tests/core/solver/samples.h"

namespace nadir::samples {
namespace {

// The root of a rising function.
double Bisect(const std::function<double(double)>& function, double low, double high) {
  for (int step = 0; step < 80; ++step) {
    const double middle = (low + high) / 2;
    (function(middle) > 0 ? high : low) = middle;
  }
  return low;
}

TEST(Prox, OfEachLossIsTheRootThatBisectionFinds) {
  const Numbers targets = {-800, -30, -2, -0.3, 0, 0.9, 1.1, 4, 50, 600};
  for (const std::string problem : {"least-squares", "huber", "quantile", "logistic", "poisson"}) {
    const Spec spec = SpecFor(problem, {.tau = 0.2, .delta = 0.7});
    for (const double y : {0.0, 1.0, problem == "logistic" ? 1 : 250.0}) {
      const auto row = MakeLoss(spec, Array::Constant(1, y), Array::Ones(1), 2);
      const Index count = std::ssize(targets);
      const auto rows = MakeLoss(spec, Array::Constant(count, y), Array::Constant(count, 0.1), 2);
      for (const double rho : {1e-6, 0.02, 1.0, 1e5}) {
        const Block prox = rows->Prox(AsVector(targets), rho);
        for (Index i = 0; i < count; ++i) {
          const auto slope = [&](double z) {
            Block slopes;
            row->Value(Block::Constant(1, 1, z), &slopes);
            return slopes(0, 0) + rho * (z - targets[i]);
          };
          EXPECT_NEAR(prox(i, 0), Bisect(slope, -1e3, 1e3), 1e-9)
              << problem << " y " << y << " rho " << rho << " v " << targets[i];
        }
      }
    }
  }
}

// Enough rows for the loss to be sliced.
TEST(Prox, OfTheMultinomialLossIsStationary) {
  constexpr Index kRows = 4200;
  constexpr Index kClasses = 4;
  const Array labels =
      Array::NullaryExpr(kRows, [](Index i) { return static_cast<double>(i % 4); });
  const auto loss = MakeLoss(SpecFor("multinomial"), labels, Array::Ones(kRows), kClasses);
  const Vector probe = Probe(kRows * kClasses);
  for (const double spread : {0.0, 3.0, 2000.0}) {
    const Block v = spread * Eigen::Map<const Block>(probe.data(), kRows, kClasses);
    for (const double rho : {1e-5, 0.3, 100.0}) {
      const Block z = loss->Prox(v, rho);
      Block slopes;
      loss->Value(z, &slopes);
      EXPECT_LT((slopes + rho * (z - v)).cwiseAbs().maxCoeff(), 1e-9) << spread << " " << rho;
    }
  }
}

TEST(Prox, OfTheL1BallIsTheThresholdThatBisectionFinds) {
  const Vector v = 10 * Probe(50);
  const Vector weights = (4 * Probe(100).tail(50)).array().exp();
  const auto shrunk = [&](double threshold) -> Vector {
    return v.array().sign() * (v.array().abs() - threshold * weights.array()).max(0);
  };
  for (const double radius : {0.0, 0.01, 3.0, 100.0, 1e6}) {
    const double threshold =
        Bisect([&](double t) { return radius - shrunk(t).cwiseAbs().dot(weights); }, 0, 100);
    EXPECT_LT((ProjectOnL1Ball(v, weights, radius) - shrunk(threshold)).norm(), 1e-12) << radius;
  }
}

TEST(ScaledDesign, FindsTheNearestPointOfItsGraphOnEitherSide) {
  for (const Layout layout : {Layout::kRows, Layout::kSparse}) {
    for (const int columns : {5, 70}) {
      Sample sample = Draw("multinomial", {.rows = 30, .columns = columns, .density = 0.6});
      for (int i = 0; i < 30; ++i) sample.weights[i] = i % 3;
      const Dataset dataset = AsDataset(sample, layout);
      const auto prepared =
          Prepare(SpecFor("multinomial", {.penalty = "l1", .no_standardize = true}), dataset);
      CompositeSaddle form(prepared->instance->form());
      const auto [start, u] = form.Enter({});
      const Vector a = Probe(start.size());
      const auto [x, z] = form.Nearest(a, u, 0.25);
      EXPECT_LT((z - form.Times(x)).norm(), 1e-12);
      EXPECT_LT((0.25 * (x - a) + form.TransposeTimes(z - u)).norm(), 1e-12);
      EXPECT_NEAR(form.Times(a).dot(u), a.dot(form.TransposeTimes(u)), 1e-13);
    }
  }
}

TEST(ScaledDesign, ServesAWholePathWithAFewFactorisations) {
  struct OneSplit : Forms {
    std::shared_ptr<CompositeSaddle> saddle;
    Index size() const override { return 0; }
    std::shared_ptr<SplitForm> Split() const override { return LossSplit(saddle); }
  };
  for (const bool is_fixed : {true, false}) {
    const Dataset dataset = AsDataset(Draw("lasso", {.rows = 30, .columns = 50}));
    const auto prepared = Prepare(SpecFor("lasso"), dataset);
    OneSplit forms;
    forms.saddle = std::make_shared<CompositeSaddle>(prepared->instance->form());
    const auto admm = MakeAdmm(forms, {.method = {.fixed_rho = is_fixed}});
    for (int k = 0; k < 30; ++k) {
      const Goal goal{0.5 * std::pow(0.85, k)};
      admm->Begin({&goal, 1});
      for (int step = 0; step < 30; ++step) admm->Step();
    }
    EXPECT_TRUE(forms.saddle->matrix().IsWide());
    EXPECT_GE(forms.saddle->matrix().factorizations(), is_fixed ? 1 : 2);
    EXPECT_LE(forms.saddle->matrix().factorizations(), is_fixed ? 1 : 12);
  }
}

}  // namespace
}  // namespace nadir::samples
