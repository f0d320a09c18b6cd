// The stochastic methods on linear models: rates, options, inputs and repeatability.
#include <cmath>
#include <numeric>

#include "core/types/catalogue.h"
#include "tests/core/solver/samples.h"

namespace nadir::samples {
namespace {

const std::vector<std::string> kMethods = {"sgd", "adam", "saga", "hogwild", "dual-averaging"};

Spec ForEpochs(Spec spec, std::string algorithm, int64_t epochs, MethodOptions method = {}) {
  spec.solver.algorithm = std::move(algorithm);
  spec.solver.tol = 1e-14;
  spec.method = std::move(method);
  spec.method.epochs = epochs;
  return spec;
}

Spec RidgeLogistic(double lambda) {
  return SpecFor("logistic", {.penalty = "l2", .lambda = {lambda}});
}

// The relative excess of the objective over that of the exact solver.
double Excess(const Spec& problem, const Spec& spec, const Dataset& data) {
  return Solved(spec, data).summary.objective / Solved(problem, data).summary.objective - 1;
}

// a_k = E |x_k - x*|^2 / 2 <= Q / (2k), with Q = max(|x_1 - x*|^2, M^2 / mu^2).
TEST(Sgd, FallsAsOneOverKWithinTheLecturesBound) {
  constexpr double kMu = 0.5;
  constexpr int kSeeds = 40;
  const Sample sample = Draw("logistic", {.rows = 50, .columns = 4});
  const Dataset data = AsDataset(sample);
  Spec problem = RidgeLogistic(kMu);
  problem.linear.no_intercept = problem.linear.no_standardize = true;
  const Numbers optimum = Coefficients(Solved(problem, data));
  const auto squared_distance = [](const Numbers& from, const Numbers& to) {
    double sum = 0;
    for (size_t j = 0; j < from.size(); ++j) sum += std::pow(from[j] - to[j], 2);
    return sum;
  };
  // An iterate is a mean of rows times slopes of at most 1, over mu. So the ridge's part of a
  // gradient is on average no larger than a row, and M^2 <= 4 E |row|^2.
  const Numbers zero(optimum.size());
  double bound_squared = 0;
  for (const Numbers& row : sample.x) bound_squared += 4 * squared_distance(row, zero) / 50;
  const double q = std::max(squared_distance(optimum, zero), bound_squared / (kMu * kMu));

  Numbers errors;
  for (const int64_t epochs : {1, 8, 64}) {
    Spec spec = ForEpochs(
        problem, "sgd", epochs,
        {.step_rule = "inverse", .step = 1 / kMu, .averaging = "none", .order = "random"});
    double& error = errors.emplace_back();
    for (spec.solver.seed = 0; spec.solver.seed < kSeeds; ++*spec.solver.seed)
      error += squared_distance(Coefficients(Solved(spec, data)), optimum) / 2 / kSeeds;
    EXPECT_LE(error, q / (2 * static_cast<double>(epochs * sample.rows() + 1)));
  }
  EXPECT_NEAR(std::log(errors[0] / errors[2]) / std::log(64), 1, 0.15);
}

TEST(Sgd, TakesTheTextbooksSteps) {
  constexpr double kLambda = 0.3;
  constexpr double kStep = 0.01;
  const Sample sample = Draw("ridge", {.rows = 12, .columns = 3});
  const Spec problem =
      SpecFor("ridge", {.lambda = {kLambda}, .no_intercept = true, .no_standardize = true});
  for (const std::string rule : {"constant", "inverse"}) {
    Numbers x(3);
    Numbers mean(3);
    for (int k = 1; k <= 24; ++k) {
      const Numbers& row = sample.x[(k - 1) % 12];
      const double step = rule == "constant" ? kStep : std::min(kStep, 1 / (k * 20.0));
      const double residual =
          std::inner_product(x.begin(), x.end(), row.begin(), -sample.y[(k - 1) % 12]);
      for (int j = 0; j < 3; ++j) {
        x[j] -= step * (residual * row[j] + kLambda * x[j]);
        mean[j] += x[j] / 24;
      }
    }
    for (const std::string averaging : {"none", "uniform"}) {
      Spec spec =
          ForEpochs(problem, "sgd", 2,
                    {.step_rule = rule, .step = kStep, .averaging = averaging, .order = "cyclic"});
      if (rule == "inverse") spec.method.convexity = 20;
      EXPECT_TRUE(Near(Coefficients(Solved(spec, sample)), averaging == "none" ? x : mean, 1e-12))
          << rule << ", " << averaging;
    }
  }
}

TEST(Saga, ConvergesLinearly) {
  for (const double density : {1.0, 0.1}) {
    const Dataset data = AsDataset(
        Draw("logistic", {.rows = 400, .columns = 30, .density = density}), Layout::kSparse);
    Spec spec = SpecFor("logistic", {.penalty = "elastic-net", .lambda = {0.01}});
    spec.solver.algorithm = "saga";
    spec.solver.tol = 1e-5;
    const int64_t loose = Solved(spec, data).summary.iterations;
    spec.solver.tol = 1e-10;
    const Model tight = Solved(spec, data);
    EXPECT_EQ(Name(tight.summary.status), "optimal");
    EXPECT_LE(tight.summary.iterations, 3 * loose);
    EXPECT_LE(tight.summary.iterations, 100);
  }
}

TEST(Stochastic, EveryOptionHasAnEffectAndStillConverges) {
  const std::vector<std::pair<std::string_view, MethodOptions>> settings = {
      {"step", {.step = 0.02}},          {"step_rule", {.step_rule = "constant"}},
      {"convexity", {.convexity = 0.1}}, {"momentum", {.momentum = 0.5}},
      {"batch", {.batch = 7}},           {"averaging", {.averaging = "uniform"}},
      {"order", {.order = "cyclic"}},    {"order", {.order = "random"}}};
  const Spec problem = RidgeLogistic(0.1);
  for (const double density : {1.0, 0.2}) {
    const Dataset data = AsDataset(
        Draw("logistic", {.rows = 300, .columns = 10, .density = density}), Layout::kSparse);
    for (const std::string& name : kMethods) {
      const Numbers usual = Coefficients(Solved(ForEpochs(problem, name, 2), data));
      for (const auto& [option, method] : settings) {
        if (!Applies(*FindOption(option), name)) continue;
        SCOPED_TRACE(name + " with " + std::string(option));
        EXPECT_FALSE(
            Near(Coefficients(Solved(ForEpochs(problem, name, 2, method), data)), usual, 1e-6));
        EXPECT_LT(Excess(problem, ForEpochs(problem, name, 200, method), data),
                  method.step_rule ? 0.2 : 5e-3);
      }
    }
  }
}

TEST(Stochastic, DefaultsCopeWithWildScalesAndWeights) {
  for (const std::string problem_name : {"least-squares", "poisson", "multinomial", "lad"}) {
    for (const double density : {1.0, 0.05}) {
      Sample sample = Draw(problem_name, {.rows = 400, .columns = 12, .density = density});
      for (int64_t i = 0; i < sample.rows(); ++i) {
        for (int j = 0; j < 12; ++j) sample.x[i][j] *= std::pow(10, j % 7 - 2);
        sample.x[i][5] = 2000 + static_cast<double>(i % 7);
        sample.weights[i] = i % 100 == 0 ? 50 : 1;
      }
      sample.x[3][0] = 5;
      const Dataset data = AsDataset(sample, Layout::kSparse);
      for (const bool is_raw : {false, true}) {
        const Spec problem =
            SpecFor(problem_name, {.penalty = "l2", .lambda = {0.01}, .no_standardize = is_raw});
        for (const std::string& name : kMethods) {
          if (name == "saga" && problem_name == "lad") continue;
          EXPECT_LT(Excess(problem, ForEpochs(problem, name, 150), data), 0.01)
              << name << " on " << problem_name << ", density " << density << ", raw " << is_raw;
        }
      }
    }
  }
}

TEST(Stochastic, ASeedGivesOneResultInEveryDenseLayout) {
  Sample sample = Draw("logistic", {.rows = 150, .columns = 37, .genotypes = true});
  for (const std::string& name : kMethods) {
    Spec spec = ForEpochs(RidgeLogistic(0.01), name, 3);
    const Model model = Solved(spec, sample);
    EXPECT_EQ(Name(model.summary.status), "finished");
    EXPECT_EQ(model.summary.iterations, 3);
    EXPECT_EQ(Coefficients(Solved(spec, sample)), Coefficients(model));
    for (const Layout layout :
         {Layout::kTable, Layout::kColumns, Layout::kFloatRows, Layout::kGenotypes})
      EXPECT_TRUE(Near(Coefficients(Solved(spec, sample, layout)), Coefficients(model), 1e-6))
          << name;
    spec.solver.seed = 1;
    EXPECT_NE(Coefficients(Solved(spec, sample)), Coefficients(model));
  }
}

TEST(Stochastic, TooLongAStepIsReportedWithAFiniteModel) {
  const Sample sample = Draw("ridge");
  for (const std::string name : {"sgd", "saga", "hogwild"}) {
    const Model model = Solved(
        ForEpochs(
            SpecFor("ridge", {.lambda = {0.001}}), name, 50,
            {.step_rule = name == "saga" ? std::nullopt : std::optional<std::string>("constant"),
             .step = 50}),
        sample);
    EXPECT_EQ(Name(model.summary.status), "limit");
    EXPECT_TRUE(HasNote(model, "diverged"));
    EXPECT_LE(model.summary.objective,
              Solved(SpecFor("ridge", {.lambda = {1e12}}), sample).summary.objective * (1 + 1e-9));
  }
}

TEST(Stochastic, ABatchAboveTheRowsIsAllOfThem) {
  const Dataset data = AsDataset(Draw("logistic", {.rows = 60}));
  for (const char* name : {"sgd", "adam", "dual-averaging"}) {
    const auto fit = [&](int64_t batch) {
      return Coefficients(Solved(ForEpochs(RidgeLogistic(0.01), name, 5, {.batch = batch}), data));
    };
    EXPECT_EQ(fit(1'000'000), fit(60)) << name;
  }
}

TEST(DualAveraging, FindsTheLassosZeros) {
  const Sample sample = Draw("lasso", {.rows = 500, .columns = 30, .correlation = 0});
  const Spec problem = SpecFor("lasso", {.lambda = {0.2}});
  EXPECT_EQ(Solved(ForEpochs(problem, "dual-averaging", 30), sample).MainFit().indices,
            Solved(problem, sample).MainFit().indices);
}

// Large enough for a second thread.
TEST(Hogwild, OnTwoThreadsIsAsGoodAsOnOne) {
  for (const double density : {1.0, 0.03}) {
    Sample sample =
        Draw("multinomial", {.rows = 4000, .columns = density < 1 ? 300 : 20, .density = density});
    const Dataset data = AsDataset(sample, Layout::kSparse);
    const Spec problem =
        SpecFor("multinomial", {.penalty = "elastic-net", .lambda = {0.01}, .lower = -0.2});
    Spec spec = ForEpochs(problem, "hogwild", 20);
    spec.solver.threads = 1;
    const double alone = Excess(problem, spec, data);
    spec.solver.threads = 2;
    EXPECT_LT(Excess(problem, spec, data), 3 * alone + 1e-4);
    EXPECT_LT(alone, 0.02);
  }
}

}  // namespace
}  // namespace nadir::samples
