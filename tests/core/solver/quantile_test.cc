// LAD and quantile fits against vertices, order statistics and the dual problem's definition.
#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <numeric>
#include <random>

#include "tests/core/solver/reference.h"

namespace nadir::samples {
namespace {

// The least objective for two columns and an intercept. Some optimum lies on three planes, each of
// which fits a row exactly or holds a coefficient at 0 or at a bound.
double BestVertex(const Spec& spec, const Sample& sample, double lambda) {
  using Plane = std::array<double, 4>;  // a x1 + b x2 + c intercept = d.
  const double lower = spec.linear.lower.value_or(-1e9);
  const double upper = spec.linear.upper.value_or(1e9);
  std::vector<Plane> planes;
  for (int64_t i = 0; i < sample.rows(); ++i) {
    planes.push_back({sample.x[i][0], sample.x[i][1], 1, sample.y[i]});
  }
  for (const double knot : {0.0, lower, upper}) {
    planes.insert(planes.end(), {{1, 0, 0, knot}, {0, 1, 0, knot}});
  }
  double best = INFINITY;
  const auto visit = [&](const Plane& p, const Plane& q, const Plane& r) {
    const auto minor = [&](int a, int b, int c) {
      return p[a] * (q[b] * r[c] - q[c] * r[b]) - p[b] * (q[a] * r[c] - q[c] * r[a]) +
             p[c] * (q[a] * r[b] - q[b] * r[a]);
    };
    const double determinant = minor(0, 1, 2);
    if (std::abs(determinant) < 1e-9) return;
    const Fit fit{.lambda = lambda,
                  .intercept = {minor(0, 1, 3) / determinant},
                  .indices = {0, 1},
                  .values = {std::clamp(minor(3, 1, 2) / determinant, lower, upper),
                             std::clamp(minor(0, 3, 2) / determinant, lower, upper)}};
    best = std::min(best, Objective(spec, sample, fit));
  };
  for (size_t a = 0; a < planes.size(); ++a) {
    for (size_t b = 0; b < a; ++b) {
      for (size_t c = 0; c < b; ++c) visit(planes[a], planes[b], planes[c]);
    }
  }
  return best;
}

// Without standardisation, unpenalised columns or bounds, a u within the loss's slopes that sums to
// 0 proves the lower bound -u'y - sum_j g*(X_j'u).
void ExpectProvenOptimal(const Spec& spec, const Sample& sample, const Fit& fit) {
  ASSERT_EQ(std::ssize(fit.dual), sample.rows());
  const double tau = *spec.linear.tau;
  const double total_weight = std::accumulate(sample.weights.begin(), sample.weights.end(), 0.0);
  Numbers pulls(sample.columns());
  double bound = 0;
  for (int64_t i = 0; i < sample.rows(); ++i) {
    const double weight = sample.weights[i] / total_weight;
    ASSERT_LE(std::abs(fit.dual[i] - (0.5 - tau) * weight), (0.5 + 1e-12) * weight) << "row " << i;
    bound -= fit.dual[i] * sample.y[i];
    for (int64_t j = 0; j < sample.columns(); ++j) pulls[j] += fit.dual[i] * sample.x[i][j];
  }
  EXPECT_NEAR(std::accumulate(fit.dual.begin(), fit.dual.end(), 0.0), 0, 1e-9);
  const double share = spec.linear.l1_ratio.value_or(spec.linear.penalty == "l2" ? 0 : 1);
  for (const double pull : pulls) {
    const double excess = std::max(std::abs(pull) - share * fit.lambda, 0.0);
    if (share < 1) {
      bound -= excess * excess / (2 * (1 - share) * fit.lambda);
    } else {
      ASSERT_LE(excess, 1e-8);
    }
  }
  EXPECT_NEAR(Objective(spec, sample, fit), bound, 1e-7 * bound);
}

Model ExpectSolved(LinearOptions options, const Sample& sample, Layout layout = Layout::kRows) {
  options.no_standardize = true;
  const Spec spec = SpecFor("quantile", options);
  Model model = Solved(spec, sample, layout);
  EXPECT_EQ(Name(model.summary.status), "optimal");
  for (const Fit& fit : model.path) ExpectProvenOptimal(spec, sample, fit);
  return model;
}

TEST(Quantile, FindsTheBestVertex) {
  const std::vector<LinearOptions> variants = {
      {},
      {.lower = 0},
      {.lower = -0.1, .upper = 0.2},
      {.penalty = "l1", .lambda = {0.05}},
      {.penalty = "l1", .lambda = {0.05}, .lower = 0.01},
      {.penalty = "l1", .lambda = {0.3}, .unpenalized = {"V2"}, .upper = 0.1}};
  for (unsigned seed = 1; seed <= 8; ++seed) {
    Sample sample = Draw("lad", {.rows = 13, .columns = 2, .seed = seed});
    for (int64_t i = 0; i < sample.rows(); ++i) {
      if (seed % 2 == 0) sample.y[i] = std::round(sample.y[i]);
      if (seed > 4) sample.weights[i] = static_cast<double>(i % 4);
    }
    for (size_t v = 0; v < variants.size(); ++v) {
      SCOPED_TRACE(testing::Message() << "seed " << seed << ", variant " << v);
      Spec spec = SpecFor(seed % 3 == 0 ? "lad" : "quantile", variants[v]);
      if (seed % 3 != 0) spec.linear.tau = seed / 9.0;
      const Model model = Solved(spec, sample, Layout::kTable);
      EXPECT_EQ(Name(model.summary.status), "optimal");
      EXPECT_NEAR(Objective(spec, sample, model.MainFit()),
                  BestVertex(spec, sample, model.MainFit().lambda), 1e-8);
    }
  }
}

// One group is so rare that a sample of the rows may miss it.
TEST(Quantile, FitsEachGroupsWeightedQuantile) {
  std::mt19937 random(1);
  Sample sample;
  std::vector<Numbers> groups(3);
  for (int i = 0; i < 20'000; ++i) {
    const int group = i < 5 ? 2 : i % 2;
    sample.x.push_back({group == 1 ? 1.0 : 0.0, group == 2 ? 1.0 : 0.0});
    sample.y.push_back(3 * group + std::cauchy_distribution<>()(random));
    sample.weights.push_back(i % 3);
    groups[group].insert(groups[group].end(), i % 3, sample.y.back());
  }
  constexpr double kTau = 0.30001;
  Numbers quantiles;
  for (Numbers& group : groups) {
    std::sort(group.begin(), group.end());
    quantiles.push_back(group[static_cast<size_t>(kTau * static_cast<double>(group.size()))]);
  }
  const Model model = ExpectSolved({.tau = kTau}, sample);
  const double base = model.MainFit().intercept[0];
  const Numbers shifts = Coefficients(model);
  EXPECT_TRUE(Near({base, base + shifts[0], base + shifts[1]}, quantiles, 1e-6));
}

TEST(Quantile, SolvesTallDataWithTiesAndTails) {
  const Sample plain = Draw("lad", {.rows = 15'000, .columns = 6});
  Sample counts = plain;
  Sample censored = plain;
  Sample spoiled = plain;
  for (int64_t i = 0; i < plain.rows(); ++i) {
    counts.y[i] = std::round(plain.y[i]);
    for (double& value : counts.x[i]) value = std::round(value / 2);
    censored.y[i] = std::max(plain.y[i] - 4, 0.0);
    if (i % 500 == 0) spoiled.x[i][i % 3] *= 100;
  }
  for (const Sample* sample : std::vector<const Sample*>{&plain, &counts, &censored, &spoiled}) {
    for (const double tau : {0.05, 0.5}) ExpectSolved({.tau = tau}, *sample);
  }
}

TEST(Quantile, SolvesPathsInEveryShapeAndStorage) {
  const std::pair<Recipe, Layout> inputs[] = {
      {{.rows = 40, .columns = 300, .correlation = 0.9}, Layout::kRows},
      {{.rows = 150, .columns = 200, .density = 0.03}, Layout::kSparse},
      {{.rows = 83, .columns = 150, .genotypes = true}, Layout::kGenotypes},
      {{.rows = 3000, .columns = 20, .density = 0.2}, Layout::kSparse}};
  for (const auto& [recipe, layout] : inputs) {
    SCOPED_TRACE(recipe.columns);
    const Sample sample = Draw("lad", recipe);
    const Model lasso = ExpectSolved({.penalty = "l1", .path = 6, .tau = 0.7}, sample, layout);
    EXPECT_TRUE(lasso.path[0].indices.empty());
    EXPECT_FALSE(lasso.path[1].indices.empty());
    EXPECT_LT(std::ssize(lasso.path.back().indices), sample.rows());
    ExpectSolved({.penalty = "elastic-net", .path = 4, .l1_ratio = 0.5, .tau = 0.5}, sample,
                 layout);
    ExpectSolved({.penalty = "l2", .path = 4, .tau = 0.2}, sample, layout);
  }
}

TEST(Quantile, SolvesASparseRidgeWithoutAFactor) {
  ExpectSolved({.penalty = "l2", .lambda = {0.01}, .tau = 0.5},
               Draw("lad", {.rows = 600, .columns = 2000, .density = 0.002}), Layout::kSparse);
}

TEST(Quantile, CountsAWeightAsRepeatedRowsInAnyStorage) {
  Sample weighted = Draw("lad", {.rows = 900, .density = 0.25});
  Sample repeated;
  for (int64_t i = 0; i < weighted.rows(); ++i) {
    weighted.weights[i] = static_cast<double>(i % 3);
    repeated.x.insert(repeated.x.end(), i % 3, weighted.x[i]);
    repeated.y.insert(repeated.y.end(), i % 3, weighted.y[i]);
  }
  repeated.weights.assign(repeated.y.size(), 1);
  const Spec spec = SpecFor("quantile", {.penalty = "l1", .lambda = {0.01}, .tau = 0.37});
  const Numbers wanted = Coefficients(Solved(spec, repeated));
  for (const Layout layout : {Layout::kColumns, Layout::kFloatRows, Layout::kSparse}) {
    EXPECT_TRUE(Near(Coefficients(Solved(spec, weighted, layout)), wanted, 1e-6));
  }
}

TEST(Quantile, IgnoresHowFarOutAnOutlierIs) {
  Sample sample = Draw("lad", {.rows = 2001});
  const Spec spec{.problem = "lad", .data = {.target = "y", .weights = "w"}};
  sample.y[7] = 100;
  const Numbers wanted = Coefficients(Solved(spec, sample));
  sample.y[7] = 1e12;
  EXPECT_TRUE(Near(Coefficients(Solved(spec, sample)), wanted, 1e-5));
}

TEST(Quantile, FitsExactlyWhereItCan) {
  Sample line = Draw("lad", {.rows = 3000, .columns = 2});
  for (int64_t i = 0; i < line.rows(); ++i) line.y[i] = 1 + 2 * line.x[i][0] - line.x[i][1];
  EXPECT_TRUE(Near(Coefficients(Solved(SpecFor("lad"), line)), {2, -1}, 1e-9));
  for (const Sample& sample : {line, Draw("lad", {.rows = 20, .columns = 60})}) {
    const Model model = Solved(SpecFor("lad"), sample);
    EXPECT_EQ(Name(model.summary.status), "optimal");
    EXPECT_LE(Objective(model.spec, sample, model.MainFit()), 1e-10);
  }
}

TEST(Quantile, KeepsDependentColumnsModestBesideAFarBound) {
  Sample sample = Draw("lad", {.rows = 300, .columns = 3});
  const double wanted = Solved(SpecFor("lad"), sample).summary.objective;
  for (Numbers& row : sample.x) row.push_back(row[0] - row[1]);
  const Model model = Solved(SpecFor("lad", {.upper = 1e6}), sample);
  EXPECT_EQ(Name(model.summary.status), "optimal");
  EXPECT_NEAR(model.summary.objective, wanted, 1e-8);
  for (const double value : Coefficients(model)) EXPECT_LT(std::abs(value), 10);
}

TEST(Quantile, NeverClaimsTooSmallAGapWhenStoppedEarly) {
  for (const int rows : {100, 12'000}) {
    const Dataset data = AsDataset(Draw("lad", {.rows = rows, .columns = 4}));
    const Spec spec = SpecFor("quantile", {.tau = 0.8});
    const double optimum = Solved(spec, data).summary.objective;
    double last = INFINITY;
    const auto check = [&](const Summary& summary) {
      EXPECT_GE(summary.gap + 1e-12, 1 - optimum / summary.objective);
      EXPECT_LE(summary.objective, last * (1 + 1e-9));
    };
    for (int iterations = 1; iterations <= 12; ++iterations) {
      Spec limited = spec;
      limited.solver.max_iterations = iterations;
      const Summary summary = Solved(limited, data).summary;
      check(summary);
      last = summary.objective;
    }
    last = INFINITY;
    for (int allowed = 1; allowed < 400; allowed += 1 + allowed / 3) {
      std::atomic<int> polls = 0;
      check(Solved(spec, data, {.cancelled = [&] { return ++polls > allowed; }}).summary);
    }
  }
}

TEST(Quantile, CrossValidatesAndStartsWarm) {
  const Dataset data = AsDataset(Draw("lad", {.rows = 150, .columns = 10}));
  Spec spec = SpecFor("lad", {.penalty = "l1", .path = 8, .lambda_min_ratio = 0.01});
  spec.tuning.cv = 3;
  const Model tuned = Solved(spec, data);
  ASSERT_EQ(Name(tuned.summary.status), "optimal");
  EXPECT_GT(tuned.chosen, 0);
  for (const double lambda : {tuned.MainFit().lambda, 0.003}) {
    const Spec single = SpecFor("lad", {.penalty = "l1", .lambda = {lambda}});
    const Model warm = Solved(single, data, {.warm_start = &tuned});
    EXPECT_EQ(Name(warm.summary.status), "optimal");
    EXPECT_NEAR(warm.summary.objective, Solved(single, data).summary.objective, 1e-8);
  }
}

}  // namespace
}  // namespace nadir::samples
