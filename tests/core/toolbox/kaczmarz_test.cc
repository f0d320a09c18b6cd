#include <cmath>
#include <numeric>
#include <set>

#include "core/linalg/visit_order.h"
#include "tests/core/solver/samples.h"

namespace nadir::samples {
namespace {

Spec Using(const char* algorithm, const char* order = nullptr) {
  Spec spec = SpecFor("linear-system");
  spec.solver = {.algorithm = algorithm, .tol = 1e-9, .threads = 2};
  if (order != nullptr) spec.method.order = order;
  return spec;
}

// Sets y so that the solution of least norm is a combination of the rows, and returns that.
Numbers Plant(Sample& sample) {
  Numbers x(sample.columns());
  for (int64_t i = 0; i < sample.rows(); ++i) {
    for (int64_t j = 0; j < sample.columns(); ++j) x[j] += std::sin(i) * sample.x[i][j] / 10;
  }
  for (int64_t i = 0; i < sample.rows(); ++i)
    sample.y[i] = std::inner_product(x.begin(), x.end(), sample.x[i].begin(), 0.0);
  return x;
}

// 30 rows and 40 columns, of rank 19, with a row of zeros.
Sample RankDeficient() {
  Sample sample = Draw("", {.rows = 30, .columns = 40, .density = 0.2});
  sample.x[5].assign(40, 0);
  for (int i = 20; i < 30; ++i) {
    for (int j = 0; j < 40; ++j) sample.x[i][j] = sample.x[i - 20][j] - 2 * sample.x[i - 10][j];
  }
  return sample;
}

TEST(Kaczmarz, FindsTheLeastNormWhateverTheRankAndTheScalesOfTheRows) {
  Sample sample = RankDeficient();
  const Numbers wanted = Plant(sample);
  for (int i = 0; i < 30; ++i) {
    const double scale = std::pow(10, i % 7 - 3);
    for (double& entry : sample.x[i]) entry *= scale;
    sample.y[i] *= scale;
  }
  for (const char* order : {"cyclic", "shuffled", "random"}) {
    for (const Layout layout : {Layout::kRows, Layout::kColumns, Layout::kSparse}) {
      const Model model = Solved(Using("kaczmarz", order), sample, layout);
      EXPECT_EQ(Name(model.summary.status), "optimal") << order;
      EXPECT_TRUE(Near(Coefficients(model), wanted, 1e-5)) << order;
      EXPECT_EQ(model.MainFit().dual.size(), 30U);
      EXPECT_LT(model.summary.iterations, 300);
    }
  }
}

TEST(Kaczmarz, ProvesThatASystemHasNoSolution) {
  for (const int row : {5, 25}) {
    Sample sample = RankDeficient();
    Plant(sample);
    sample.y[row] += 1e-3;
    const Numbers closest = Coefficients(Solved(Using("direct"), sample));
    for (const char* order : {"cyclic", "random"}) {
      const Model model = Solved(Using("kaczmarz", order), sample);
      EXPECT_EQ(Name(model.summary.status), "infeasible");
      EXPECT_TRUE(Near(Coefficients(model), closest, 1e-8));
      EXPECT_LT(model.summary.iterations, 600);
    }
  }
}

TEST(Kaczmarz, HandlesZerosOnEitherSide) {
  Sample sample = RankDeficient();
  sample.y.assign(30, 0);
  EXPECT_EQ(Name(Solved(Using("kaczmarz"), sample).summary.status), "optimal");
  sample.y.assign(30, 1);
  sample.x.assign(30, Numbers(40));
  EXPECT_EQ(Name(Solved(Using("kaczmarz"), sample).summary.status), "infeasible");
}

TEST(Kaczmarz, StopsWhereRoundingDoes) {
  Sample sample = RankDeficient();
  Plant(sample);
  Spec spec = Using("kaczmarz");
  spec.solver.tol = 1e-25;
  const Model model = Solved(spec, sample);
  EXPECT_TRUE(HasNote(model, "Rounding"));
  EXPECT_LT(model.summary.iterations, 2000);
}

TEST(Kaczmarz, GivesTheSameBitsForOneSeedAndOthersForAnother) {
  Sample sample = Draw("", {.rows = 300, .columns = 1500, .density = 0.3});
  const Dataset dataset = AsDataset(sample, Layout::kSparse);
  std::set<Numbers> answers;
  for (const char* order : {"cyclic", "shuffled", "random"}) {
    Spec spec = Using("kaczmarz", order);
    spec.solver.max_iterations = 2;
    for (const int seed : {1, 1, 2}) {
      spec.solver.seed = seed;
      answers.insert(Coefficients(Solved(spec, dataset)));
    }
  }
  EXPECT_EQ(answers.size(), 5U);
}

// Large enough for two threads. The rows share a few full columns, where updates get lost.
TEST(AsyncKaczmarz, FindsTheLeastNormOrTheProofDespiteLostUpdates) {
  Sample sample = Draw("", {.rows = 300, .columns = 1500, .density = 0.25});
  for (Numbers& row : sample.x) std::fill_n(row.begin(), 20, 10);
  sample.x[7] = sample.x[8];
  const Numbers wanted = Plant(sample);
  for (const char* order : {"shuffled", "random"}) {
    const Model model = Solved(Using("async-kaczmarz", order), sample, Layout::kSparse);
    EXPECT_EQ(Name(model.summary.status), "optimal") << order;
    EXPECT_TRUE(Near(Coefficients(model), wanted, 1e-5)) << order;
  }
  sample.y[7] += 1;
  EXPECT_EQ(Name(Solved(Using("async-kaczmarz"), sample, Layout::kSparse).summary.status),
            "infeasible");
}

TEST(VisitOrder, ShufflesEveryPassAnewAndEvenly) {
  VisitOrder order(Order::kShuffled, 4, 7);
  std::multiset<std::vector<int32_t>> passes;
  for (int k = 0; k < 2400; ++k) {
    const std::span<const int32_t> pass = order.NextPass();
    passes.emplace(pass.begin(), pass.end());
  }
  std::vector<int32_t> permutation = {0, 1, 2, 3};
  do {
    EXPECT_NEAR(passes.count(permutation), 100, 40);
  } while (std::next_permutation(permutation.begin(), permutation.end()));
}

}  // namespace
}  // namespace nadir::samples
