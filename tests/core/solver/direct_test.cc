// Least squares, ridge and the least-norm rule, against answers known by construction.
#include <cmath>
#include <numeric>
#include <random>

#include "tests/core/solver/reference.h"

namespace nadir::samples {
namespace {

Spec Named(Spec spec, const char* algorithm) {
  spec.solver.algorithm = algorithm;
  return spec;
}

// A column that is `factor` times the first, plus `shift`.
Sample WithCopy(Sample sample, double factor, double shift) {
  for (Numbers& row : sample.x) row.push_back(factor * row[0] + shift);
  return sample;
}

// The powers 1 to `degree` of points from `first` on, with no response yet.
Sample Powers(int rows, int degree, double first, double spacing) {
  Sample sample{{}, {}, Numbers(rows, 1)};
  for (int i = 0; i < rows; ++i) {
    Numbers& row = sample.x.emplace_back();
    for (int k = 1; k <= degree; ++k) row.push_back(std::pow(first + i * spacing, k));
  }
  return sample;
}

TEST(Direct, LeastSquaresIsOptimalInEveryLayout) {
  Sample sample = Draw("least-squares", {.density = 0.25});
  for (int64_t i = 0; i < sample.rows(); ++i) sample.weights[i] = static_cast<double>(i % 4);
  for (const Layout layout :
       {Layout::kTable, Layout::kColumns, Layout::kFloatRows, Layout::kSparse}) {
    const Model model = Solved(SpecFor("least-squares"), sample, layout);
    EXPECT_EQ(model.summary.algorithm, "direct");
    EXPECT_EQ(Name(model.summary.status), "optimal");
    EXPECT_LT(BestSingleMove(model.spec, sample, model.MainFit()), 1e-12);
    EXPECT_FALSE(HasNote(model, "least norm"));
  }
}

// The powers of 20 to 40 are exact, and too ill-conditioned for their Gram matrix. Alternating
// binomial coefficients are orthogonal to them all, so adding those leaves the fit as it is.
TEST(Direct, AnIllConditionedPolynomialKeepsEveryTerm) {
  constexpr int kDegree = 9;
  Sample sample = Powers(21, kDegree, 20, 1);
  Numbers wanted;
  for (int k = 1; k <= kDegree; ++k) wanted.push_back(std::pow(-32.0, -k));
  double binomial = 1;
  for (int i = 0; i < 21; ++i) {
    sample.y.push_back(
        std::inner_product(wanted.begin(), wanted.end(), sample.x[i].begin(), 1e-9 * binomial));
    binomial *= -(20.0 - i) / (i + 1);
  }
  Spec spec = SpecFor("least-squares");
  spec.solver.tol = 1e-6;
  const Model model = Solved(spec, sample);
  EXPECT_EQ(Name(model.summary.status), "optimal");
  EXPECT_FALSE(HasNote(model, "least norm"));
  for (int k = 0; k < kDegree; ++k) EXPECT_NEAR(Coefficients(model)[k] / wanted[k], 1, 1e-4) << k;
}

// Solved() verifies each model. Two nearly equal columns leave a gap that is nothing but rounding.
TEST(Direct, AGapMadeOfRoundingHolds) {
  Spec spec = SpecFor("least-squares");
  spec.solver.tol = 1e-6;
  for (unsigned seed = 1; seed <= 20; ++seed) {
    Sample sample = Draw("least-squares", {.seed = seed});
    for (Numbers& row : sample.x) row[1] = row[0] + 1e-9 * row[1];
    EXPECT_LT(Solved(spec, sample, Layout::kRows).summary.gap, 1e-4);
  }
}

// The first 20 columns are sound, the next 20 differ from them by 1e-6, and 40 more depend on
// these. The fit is that of the 40 independent directions.
TEST(Direct, NearAndExactDependenceAreToldApart) {
  const Sample plain = Draw("least-squares", {.rows = 200, .columns = 40});
  Sample sample = plain;
  for (Numbers& row : sample.x) {
    for (int j = 0; j < 20; ++j) row[20 + j] = row[j] + 1e-6 * row[20 + j];
    for (int j = 0; j < 40; ++j) row.push_back(row[j] - 2 * row[(j + 1) % 40]);
  }
  const Spec spec = SpecFor("least-squares");
  const Model model = Solved(spec, sample);
  EXPECT_NEAR(model.summary.objective / Solved(spec, plain).summary.objective, 1, 1e-8);
  EXPECT_LT(model.summary.gap, 1e-7);
  EXPECT_TRUE(HasNote(model, "V41"));
  EXPECT_FALSE(HasNote(model, "V40"));
}

TEST(Direct, ACopiedColumnSharesItsEffectUnderEveryLoss) {
  for (const char* problem :
       {"least-squares", "logistic", "poisson", "huber", "lad", "multinomial"}) {
    const Sample sample = Draw(problem, {.rows = 1501, .columns = 3});
    Spec spec = SpecFor(problem);
    if (spec.problem == "huber") spec.linear.delta = 1;
    const Model plain = Solved(spec, sample);
    EXPECT_FALSE(HasNote(plain, "least norm")) << problem;
    const Model model = Solved(spec, WithCopy(sample, -4, 2));
    EXPECT_EQ(Name(model.summary.status), "optimal") << problem;
    EXPECT_TRUE(HasNote(model, "V4")) << problem;
    Numbers wanted;
    const Numbers x = Coefficients(plain);
    for (size_t k = 0; k < x.size(); k += 3) {
      wanted.insert(wanted.end(), {x[k] / 2, x[k + 1], x[k + 2], x[k] / -8});
    }
    EXPECT_TRUE(Near(Coefficients(model), wanted, 1e-5)) << problem;
  }
}

TEST(Direct, UnpenalisedCopiesShareTheirEffectBesideAPenalty) {
  const Sample sample = WithCopy(Draw("lasso"), 1, 0.5);
  for (const char* problem : {"lasso", "ridge"}) {
    const Spec spec = SpecFor(problem, {.lambda = {0.1, 0}, .unpenalized = {"V1", "V7"}});
    const Model model = Solved(spec, sample, Layout::kTable);
    EXPECT_TRUE(HasNote(model, "V7"));
    for (const Fit& fit : model.path) {
      EXPECT_NEAR(Coefficients(model, &fit)[0], Coefficients(model, &fit)[6], 1e-10) << problem;
    }
  }
}

TEST(Direct, AMultinomialsFreeCoefficientsAreCentred) {
  const Numbers x =
      Coefficients(Solved(SpecFor("multinomial"), Draw("multinomial", {.rows = 300})));
  for (size_t j = 0; j < 6; ++j) {
    double sum = 0;
    for (size_t at = j; at < x.size(); at += 6) sum += x[at];
    EXPECT_NEAR(sum, 0, 1e-12);
  }
}

// Coefficients that are a combination of the rows are the shortest with their scores.
TEST(Direct, WideDataGetsTheSolutionOfLeastNorm) {
  Sample sample = Draw("least-squares", {.rows = 12, .columns = 50, .density = 0.25});
  sample.x[11] = sample.x[0];
  Numbers wanted(50);
  for (int j = 0; j < 50; ++j) wanted[j] = sample.x[1][j] - 2 * sample.x[5][j];
  for (int i = 0; i < 12; ++i) {
    sample.y[i] = std::inner_product(wanted.begin(), wanted.end(), sample.x[i].begin(), 0.0);
  }
  sample.y[0] += 1;
  sample.y[11] -= 1;
  const Spec spec = SpecFor("least-squares", {.no_intercept = true, .no_standardize = true});
  for (const char* algorithm : {"direct", "working-set"}) {
    for (const Layout layout : {Layout::kRows, Layout::kSparse}) {
      const Model model = Solved(Named(spec, algorithm), sample, layout);
      EXPECT_EQ(Name(model.summary.status), "optimal");
      EXPECT_TRUE(Near(Coefficients(model), wanted, 1e-6)) << algorithm;
      EXPECT_TRUE(HasNote(model, "least norm"));
    }
  }
}

TEST(Direct, ARidgePathIsOptimalAtEveryLambda) {
  for (const int rows : {25, 150}) {
    Sample sample = Draw("ridge", {.rows = rows, .columns = 45, .density = 0.3});
    for (int i = 0; i < rows; ++i) sample.weights[i] = i % 5;
    const Spec spec =
        SpecFor("ridge", {.path = 30, .lambda_min_ratio = 1e-6, .unpenalized = {"V2", "V9"}});
    for (const char* algorithm : {"direct", "lanczos"}) {
      const Model model = Solved(Named(spec, algorithm), sample, Layout::kTable);
      EXPECT_EQ(Name(model.summary.status), "optimal");
      ASSERT_EQ(model.path.size(), 30);
      for (const size_t k : {0, 15, 29}) {
        const Fit& fit = model.path[k];
        EXPECT_LT(BestSingleMove(model.spec, sample, fit), 1e-9) << algorithm << rows;
        EXPECT_NEAR(Objective(model.spec, sample, fit), fit.objective, 1e-9 * fit.objective);
      }
    }
  }
}

TEST(Direct, SparseRidgeAgreesWithConjugateGradients) {
  for (const int rows : {80, 400}) {
    const Sample sample = Draw("ridge", {.rows = rows, .columns = 200, .density = 0.05});
    const Spec spec = SpecFor("ridge", {.lambda = {10, 1, 0.1}});
    const Model wanted = Solved(Named(spec, "conjugate-gradient"), sample);
    for (const char* algorithm : {"direct", "lanczos"}) {
      const Model model = Solved(Named(spec, algorithm), sample, Layout::kSparse);
      EXPECT_NEAR(model.summary.objective / wanted.summary.objective, 1, 2e-9) << algorithm;
    }
  }
}

// The indicators of text columns with these numbers of levels. With the intercept, each column's
// are dependent.
Sample Levels(const char* problem, int rows, const std::vector<int>& counts) {
  Sample sample = Draw(problem, {.rows = rows});
  std::mt19937 random(1);
  for (int i = 0; i < rows; ++i) {
    Numbers& row = sample.x[i];
    row.clear();
    for (const int count : counts) {
      row.resize(row.size() + count);
      row[row.size() - 1 - random() % count] = 1;
    }
  }
  return sample;
}

// With no intercept a year is far from 0, and conjugate gradients are only just quick or not.
TEST(Direct, DependentLevelsAreNotedWhicheverWayTheyAreSolved) {
  for (const int levels : {600, 800, 1000}) {
    Sample sample = Levels("least-squares", 6000, {40, levels});
    for (int64_t i = 0; i < sample.rows(); ++i)
      sample.x[i].push_back(static_cast<double>(2000 + i % 25));
    const Spec spec = SpecFor("least-squares", {.no_intercept = true});
    EXPECT_TRUE(HasNote(Solved(spec, sample, Layout::kSparse), "least norm")) << levels;
  }
}

TEST(Direct, ManyLevelsNeedNoFactor) {
  const Sample sample = Levels("least-squares", 6000, {3, 40, 800});
  const Spec spec = SpecFor("least-squares");
  const Model model = Solved(spec, sample, Layout::kSparse);
  EXPECT_EQ(model.summary.algorithm, "lanczos");
  EXPECT_EQ(Name(model.summary.status), "optimal");
  EXPECT_TRUE(HasNote(model, "least norm"));
  const Model direct = Solved(Named(spec, "direct"), sample, Layout::kSparse);
  EXPECT_TRUE(Near(Coefficients(model), Coefficients(direct), 1e-8));
}

// Beside the levels, a length and the same in another unit, off by about this share.
Sample WithNearCopy(Sample sample, double share) {
  std::mt19937 random(2);
  std::uniform_real_distribution<double> draw(-1, 1);
  for (Numbers& row : sample.x) {
    row.push_back(draw(random));
    row.push_back(row.back() / 2.54 * (1 + share * draw(random)));
  }
  return sample;
}

// Conjugate gradients cannot resolve it, and must not take it for a copy.
TEST(Direct, ANearCopyAmongManyLevelsIsFactored) {
  const Spec spec = SpecFor("least-squares");
  for (const double share : {1e-7, 1e-10, 2e-12}) {
    const Sample sample = WithNearCopy(Levels("least-squares", 6000, {40, 800}), share);
    const Model model = Solved(spec, sample, Layout::kSparse);
    const Model direct = Solved(Named(spec, "direct"), sample, Layout::kSparse);
    EXPECT_EQ(model.summary.algorithm, "lanczos");
    EXPECT_EQ(model.summary.objective, direct.summary.objective) << share;
    EXPECT_EQ(model.summary.notes, direct.summary.notes) << share;
  }
}

TEST(Direct, NewtonStepsDoNotCrawlAlongANearCopy) {
  Spec spec = SpecFor("huber", {.delta = 1});
  spec.solver.tol = 1e-6;
  spec.solver.max_iterations = 300;
  for (const double share : {1e-8, 1e-9, 1e-10}) {
    const Sample sample = WithNearCopy(Levels("huber", 2000, {40, 60}), share);
    const Summary summary = Solved(spec, sample, Layout::kSparse).summary;
    EXPECT_LT(summary.iterations, 100) << share;
    EXPECT_LT(summary.gap, 1e-2) << share;  // Rounding, of coefficients near 1 / share.
  }
}

TEST(Direct, ALogisticFitOnManyLevelsIsTheSameAsOnTheirDenseTable) {
  Sample sample = Levels("logistic", 6000, {3, 600});
  // Each row has a lighter twin of the other class, so that no level separates them.
  for (int64_t i = 0; i < 6000; ++i) {
    sample.x.push_back(Numbers(sample.x[i]));
    sample.y.push_back(1 - sample.y[i]);
    sample.weights.push_back(0.3);
  }
  const Spec spec = SpecFor("logistic");
  const Model model = Solved(spec, sample, Layout::kSparse);
  EXPECT_EQ(Name(model.summary.status), "optimal");
  EXPECT_TRUE(HasNote(model, "least norm"));
  EXPECT_TRUE(Near(Coefficients(model), Coefficients(Solved(spec, sample)), 1e-3));
}

TEST(Direct, ACancelledSolveKeepsATrueCertificate) {
  const Dataset dataset = AsDataset(Draw("ridge", {.rows = 40, .columns = 90}));
  for (const Spec& spec :
       {SpecFor("least-squares"), Named(SpecFor("ridge", {.path = 3}), "lanczos")}) {
    for (int polls = 0; polls < 40; ++polls) {
      int left = polls;
      const Model model = Solved(spec, dataset, {.cancelled = [&] { return left-- <= 0; }});
      EXPECT_TRUE(model.summary.status == SolveStatus::kCancelled || model.summary.gap <= 1e-9);
    }
  }
}

}  // namespace
}  // namespace nadir::samples
