// The linear SVM's solvers, judged by plain loops that share no code with them.
#include <gtest/gtest.h>

#include <random>

#include "core/driver/driver.h"
#include "core/margin/linear_svm.h"
#include "core/types/catalogue.h"

namespace nadir {
namespace {

using Numbers = std::vector<double>;
const char* const kSpecialised[] = {"dual-coordinate", "primal-newton", "coordinate-newton"};

struct Data {
  Index columns;
  Numbers cells;  // By rows.
  Numbers signs;
  Numbers weights = Numbers(signs.size(), 1);

  Index rows() const { return std::ssize(signs); }
  double At(Index i, Index j) const { return cells[i * columns + j]; }
};

struct Recipe {
  Index rows = 60;
  Index columns = 4;
  double noise = 0.7;
  double bias = 0.3;
  double density = 1;
  double decades = 0;  // Between the scales of the first column and the last.
  bool is_weighted = false;
};

Data Generate(const Recipe& recipe) {
  std::mt19937_64 random(7);
  const auto even = [&] { return static_cast<double>(random() >> 11) * 0x1p-53; };
  const auto bell = [&] { return 2 * (even() + even() + even()) - 3; };
  Data data{recipe.columns};
  for (Index i = 0; i < recipe.rows; ++i) {
    double score = recipe.bias + recipe.noise * bell();
    for (Index j = 0; j < recipe.columns; ++j) {
      const double value = even() < recipe.density ? bell() : 0;
      const double place = static_cast<double>(j) / static_cast<double>(recipe.columns);
      score += value * (0.8 - place);
      data.cells.push_back(recipe.decades > 0 && value != 0
                               ? (value + 5) * std::pow(10, recipe.decades * place - 1)
                               : value);
    }
    data.signs.push_back(score > 0 ? 1 : -1);
    data.weights.push_back(recipe.is_weighted ? 0.1 + 3 * even() : 1);
  }
  return data;
}

enum class Layout { kDense, kFloats, kSparse };

class Posed {
 public:
  Posed(const Data& data, const SvmSettings& settings, Layout layout = Layout::kDense,
        Indices rows = {})
      : data_(data), floats_(data.cells.begin(), data.cells.end()) {
    Features features{data.rows(), data.columns};
    features.matrix = DenseMatrix{data.columns, false, std::span<const double>(data_.cells)};
    if (layout == Layout::kFloats)
      features.matrix = DenseMatrix{data.columns, false, std::span<const float>(floats_)};
    if (layout == Layout::kSparse) features.matrix = Compress();
    prepared_ = PrepareLinearRows(features, settings);
    if (rows.empty()) rows = Consecutive(data.rows());
    problem_ = prepared_->Pose(
        {rows, Gather(AsVector(data.signs), rows), Gather(AsVector(data.weights), rows)});
  }

  BinaryProblem& problem() { return *problem_; }

  Outcome Reach(Algorithm& algorithm, double c, double tolerance, int64_t steps = 100'000) {
    const Goal goal{1 / c, tolerance};
    const SolverOptions options;
    const SolveHooks hooks;
    algorithm.Begin({&goal, 1});
    return Drive(
        algorithm, [&](const Point& point) { return problem_->Certify(point, goal.lambda); },
        tolerance, steps, Monitor(options, hooks), [](double, std::optional<double>) {});
  }

  Outcome Solve(std::string_view name, double c, double tolerance = 1e-7, int64_t steps = 100'000,
                const Start& start = {}) {
    if (name == "auto") name = problem_->Fastest(1 / c);
    return Reach(*problem_->MakeAlgorithm(name, start), c, tolerance, steps);
  }

 private:
  SparseMatrix Compress() {
    for (Index i = 0; i < data_.rows(); ++i) {
      for (int32_t j = 0; j < data_.columns; ++j) {
        if (data_.At(i, j) == 0) continue;
        indices_.push_back(j);
        values_.push_back(data_.At(i, j));
      }
      starts_.push_back(std::ssize(values_));
    }
    return {data_.columns, starts_, indices_, std::span<const double>(values_)};
  }

  Data data_;
  std::vector<float> floats_;
  std::vector<int64_t> starts_ = {0};
  std::vector<int32_t> indices_;
  Numbers values_;
  std::unique_ptr<PreparedRows> prepared_;
  std::unique_ptr<BinaryProblem> problem_;
};

Numbers Coefficients(const Data& data, const Point& point) {
  const Vector x = point.Dense(data.columns + 1);
  return {x.data(), x.data() + x.size()};
}

double Margin(const Data& data, const Numbers& x, Index i) {
  double score = x.back();
  for (Index j = 0; j < data.columns; ++j) score += data.At(i, j) * x[j];
  return data.signs[i] * score;
}

double Primal(const Data& data, const SvmSettings& settings, double c, const Numbers& x) {
  double sum = 0;
  for (Index j = 0; j < data.columns; ++j) sum += settings.is_l1 ? std::abs(x[j]) : x[j] * x[j] / 2;
  for (Index i = 0; i < data.rows(); ++i) {
    const double slack = std::max(1 - Margin(data, x, i), 0.0);
    if (slack > 0) sum += c * data.weights[i] * (settings.is_squared ? slack * slack : slack);
  }
  return sum;
}

// A lower bound on the optimum, from the point's alpha or from its slacks.
double Dual(const Data& data, const SvmSettings& settings, double c, const Point& point) {
  const Numbers x = Coefficients(data, point);
  Numbers alpha;
  double totals[2] = {};
  for (Index i = 0; i < data.rows(); ++i) {
    const double cost = c * data.weights[i];
    const double own = point.dual.size() > 0 ? point.dual[i] : 2 * cost * (1 - Margin(data, x, i));
    alpha.push_back(std::clamp(own, 0.0, settings.is_squared ? kInfinity : cost));
    totals[data.signs[i] > 0] += alpha[i];
  }
  Numbers v(data.columns);
  double sum = 0;
  double squares = 0;
  for (Index i = 0; i < data.rows(); ++i) {
    if (settings.has_intercept)
      alpha[i] *= std::min(totals[0], totals[1]) / totals[data.signs[i] > 0];
    sum += alpha[i];
    if (settings.is_squared) squares += alpha[i] * alpha[i] / (4 * c * data.weights[i]);
    for (Index j = 0; j < data.columns; ++j) v[j] += alpha[i] * data.signs[i] * data.At(i, j);
  }
  double largest = 1;
  for (const double entry : v) {
    largest = std::max(largest, settings.is_l1 ? std::abs(entry) : 0);
    squares += settings.is_l1 ? 0 : entry * entry / 2;
  }
  return sum / largest - squares / (largest * largest);
}

// Returns the optimum.
double ExpectOptimal(const Data& data, const SvmSettings& settings, double c,
                     const Outcome& outcome, double within = 1e-5) {
  const double primal = Primal(data, settings, c, Coefficients(data, outcome.point));
  EXPECT_EQ(outcome.ending, Ending::kConverged) << outcome.certificate.gap;
  EXPECT_NEAR(outcome.certificate.objective, primal, 1e-9 * primal);
  EXPECT_NEAR(Dual(data, settings, c, outcome.point), primal, within * primal);
  if (!settings.has_intercept) {
    EXPECT_EQ(Coefficients(data, outcome.point).back(), 0);
  }
  return primal;
}

std::vector<SvmSettings> Variants(bool is_l1) {
  return {{.is_l1 = is_l1},
          {.has_intercept = false, .is_l1 = is_l1},
          {.is_squared = true, .is_l1 = is_l1},
          {.has_intercept = false, .is_squared = true, .is_l1 = is_l1}};
}

std::string Named(std::string_view algorithm, const SvmSettings& settings) {
  return std::string(algorithm) + (settings.is_squared ? " squared" : " hinge") +
         (settings.is_l1 ? " l1" : " l2") + (settings.has_intercept ? "" : " no intercept");
}

TEST(LinearSvm, TwoPointsFarFromTheOriginHaveTheirKnownAnswer) {
  const Data data{1, {1000, 1004}, {-1, 1}};
  for (const char* name : kSpecialised) {
    const Numbers x = Coefficients(data, Posed(data, {}).Solve(name, 10, 1e-10).point);
    EXPECT_NEAR(x[0], 0.5, 1e-8) << name;
    EXPECT_NEAR(x[1], -501, 1e-5) << name;
    // Both rows are at their ceiling, so w is 4 C, and the intercept is the middle of its range.
    const Numbers soft = Coefficients(data, Posed(data, {}).Solve(name, 0.01, 1e-12).point);
    EXPECT_NEAR(soft[0], 0.04, 1e-6) << name;
    EXPECT_NEAR(soft[1] / soft[0], -1002, 1e-3) << name;
  }
}

TEST(LinearSvm, SpecialisedAlgorithmsSolveEveryShape) {
  const Recipe recipes[] = {{.is_weighted = true},
                            {.rows = 40, .columns = 230},
                            {.rows = 150, .columns = 30, .density = 0.1, .is_weighted = true},
                            {.rows = 60, .columns = 400, .density = 0.02}};
  for (const Recipe& recipe : recipes) {
    const Data data = Generate(recipe);
    for (const SvmSettings& settings : Variants(false)) {
      for (const char* name : kSpecialised) {
        SCOPED_TRACE(Named(name, settings) + " " + std::to_string(recipe.columns));
        Posed posed(data, settings, recipe.density < 1 ? Layout::kSparse : Layout::kDense);
        ExpectOptimal(data, settings, 2, posed.Solve(name, 2, 1e-9));
      }
    }
  }
}

TEST(LinearSvm, AutoTakesFewStepsOnAwkwardData) {
  const Recipe recipes[] = {{.rows = 300, .columns = 6, .decades = 6},
                            {.rows = 300, .columns = 70, .decades = 4},
                            {.rows = 300, .columns = 70, .density = 0.1, .decades = 4},
                            {.rows = 12, .columns = 125, .decades = 5},
                            {.rows = 400, .bias = 2.5},
                            {.rows = 200, .noise = 100, .bias = 100},
                            {.rows = 200, .noise = 0}};
  for (const Recipe& recipe : recipes) {
    const Data data = Generate(recipe);
    for (const SvmSettings& settings : Variants(false)) {
      for (const double c : {1e-6, 1.0, 1e4}) {
        SCOPED_TRACE(Named("auto", settings) + " recipe " + std::to_string(&recipe - recipes) +
                     " C " + std::to_string(c));
        Posed posed(data, settings, Layout::kSparse);
        ExpectOptimal(data, settings, c, posed.Solve("auto", c, 1e-6, 250), 1e-3);
      }
    }
  }
}

TEST(LinearSvm, AutoEndsWellOnRandomProblemsFullOfTies) {
  std::mt19937_64 random(1);
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  for (int trial = 0; trial < 600; ++trial) {
    Data data = Generate({.rows = 2 + below(below(2) ? 10 : 150),
                          .columns = 1 + below(below(3) ? 6 : 260),
                          .noise = below(3) / 2.0,
                          .bias = below(4) / 2.0,
                          .density = below(2) ? 1 : 0.15,
                          .decades = below(3) * 2.0});
    data.signs[1] = -data.signs[0];
    if (below(2)) {
      for (double& cell : data.cells) cell = std::round(cell);
    }
    if (below(3) == 0) {
      for (double& weight : data.weights) weight = std::pow(10, below(5) - 2);
    }
    const bool is_l1 = below(4) == 0;
    const SvmSettings settings = Variants(is_l1)[below(4)];
    const double c =
        below(4) == 0 && !settings.is_squared ? kInfinity : std::pow(10, below(11) - 6);
    SCOPED_TRACE(Named("auto", settings) + " trial " + std::to_string(trial));
    const Outcome outcome = Posed(data, settings, Layout::kSparse).Solve("auto", c, 1e-4, 2000);
    EXPECT_TRUE(outcome.IsSettled())
        << "gap " << outcome.certificate.gap << " its " << outcome.iterations;
    EXPECT_TRUE(c == kInfinity || outcome.ending != Ending::kNoOptimum);
  }
}

TEST(LinearSvm, ScalingTheDataOnlyScalesTheAnswer) {
  const Data data = Generate({});
  const double optimum = Posed(data, {}).Solve("auto", 1).certificate.objective;
  for (const double scale : {1e-60, 1e60}) {
    Data scaled = data;
    for (double& cell : scaled.cells) cell *= scale;
    for (const char* name : kSpecialised) {
      const Outcome outcome = Posed(scaled, {}).Solve(name, 1 / (scale * scale));
      EXPECT_EQ(outcome.ending, Ending::kConverged) << name;
      EXPECT_NEAR(outcome.certificate.objective * scale * scale, optimum, 1e-6 * optimum) << name;
    }
  }
}

TEST(LinearSvm, TheL1PenaltyIsSolvedOnEveryShape) {
  const Recipe recipes[] = {{.is_weighted = true},
                            {.rows = 30, .columns = 150},
                            {.rows = 150, .columns = 40, .density = 0.1},
                            {.rows = 6000, .columns = 3, .bias = 1, .is_weighted = true}};
  for (const Recipe& recipe : recipes) {
    const Data data = Generate(recipe);
    for (const SvmSettings& settings : Variants(true)) {
      SCOPED_TRACE(Named("auto", settings) + " " + std::to_string(recipe.columns));
      const Outcome outcome = Posed(data, settings, Layout::kSparse).Solve("auto", 0.7);
      ExpectOptimal(data, settings, 0.7, outcome);
      EXPECT_LE(outcome.point.values.size(), data.rows() + 1);
    }
  }
}

TEST(LinearSvm, PrimalCoordinateSolvesEveryShapeAndStart) {
  const Recipe recipes[] = {{.is_weighted = true},
                            {.rows = 30, .columns = 150},
                            {.rows = 200, .columns = 12, .bias = 1.5, .decades = 6},
                            {.rows = 300, .columns = 1200, .density = 0.01, .is_weighted = true}};
  for (const Recipe& recipe : recipes) {
    const Data data = Generate(recipe);
    for (const SvmSettings& settings : Variants(true)) {
      Posed posed(data, settings, Layout::kSparse);
      Start start;
      for (const double c : {1e-4, 0.7, 30.0, 0.1}) {
        SCOPED_TRACE(Named(std::to_string(recipe.columns), settings) + " C " + std::to_string(c));
        const Outcome outcome = posed.Solve("primal-coordinate", c, 1e-6, 2000, start);
        ExpectOptimal(data, settings, c, outcome, 1e-3);
        start.point = outcome.point;
      }
    }
  }
}

TEST(LinearSvm, AutoSolvesTheL1PenaltyOnRandomTextFullOfTies) {
  std::mt19937_64 random(2);
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  for (int trial = 0; trial < 60; ++trial) {
    Data data{1100};
    const double unit = std::pow(10, below(5) - 2);
    for (int i = 0, rows = 2 + below(200); i < rows; ++i) {
      data.cells.resize(data.cells.size() + data.columns);
      double* row = &data.cells[i * data.columns];
      for (int word = below(12); word > 0; --word) row[below(1 + below(1 + below(1100)))] += unit;
      std::copy_n(row, 5, row + 1000);
      data.signs.push_back(i == 0 || (i > 1 && (row[0] + row[3] > 0 || below(4) == 0)) ? 1 : -1);
      data.weights.push_back(trial % 3 == 0 ? std::pow(10, below(3) - 1) : 1);
    }
    const SvmSettings settings = Variants(true)[below(4)];
    const double c = std::pow(10, below(6) - 3);
    SCOPED_TRACE(Named("auto", settings) + " trial " + std::to_string(trial));
    Posed posed(data, settings, Layout::kSparse);
    ASSERT_EQ(posed.problem().Fastest(1 / c), "primal-coordinate");
    ExpectOptimal(data, settings, c, posed.Solve("auto", c, 1e-4, 1000), 1e-3);
  }
}

TEST(LinearSvm, EveryListedAlgorithmNearsTheOptimumAndNeverUnderstatesItsGap) {
  const Data data = Generate({.rows = 80, .is_weighted = true});
  for (const bool is_l1 : {false, true}) {
    for (const SvmSettings& settings : Variants(is_l1)) {
      Posed posed(data, settings);
      const double optimum = ExpectOptimal(data, settings, 0.5, posed.Solve("auto", 0.5, 1e-9));
      Spec spec{.problem = "svm"};
      spec.linear.penalty = is_l1 ? "l1" : "l2";
      spec.svm.squared = settings.is_squared;
      for (const std::string_view name : FittingAlgorithms(spec)) {
        SCOPED_TRACE(Named(name, settings));
        for (const int64_t steps : {1, 3, 1000}) {
          const Outcome outcome = posed.Solve(name, 0.5, 1e-4, steps);
          const double primal = Primal(data, settings, 0.5, Coefficients(data, outcome.point));
          EXPECT_NEAR(outcome.certificate.objective, primal, 1e-9 * primal);
          EXPECT_GE(outcome.certificate.gap + 2e-9, 1 - optimum / primal);
          EXPECT_NEAR(Posed(data, settings).problem().Certify(outcome.point, 2).gap,
                      outcome.certificate.gap, 1e-12);
          if (steps < 1000) continue;
          const bool is_noisy = FindAlgorithm(name)->forms[0] == Form::kFiniteSum;
          EXPECT_LE(primal, optimum * (is_noisy ? 1.01 : 1.00011));
          EXPECT_LE(outcome.certificate.gap, is_noisy ? 0.5 : 1e-4);
        }
      }
    }
  }
}

TEST(LinearSvm, WeightsSubsetsAndLayoutsAreTheProblemsThatTheyStandFor) {
  Data data = Generate({.columns = 20, .density = 0.2});
  for (double& cell : data.cells) cell = static_cast<float>(cell);
  Data repeated{data.columns};
  Indices rows;
  for (Index i = 0; i < data.rows(); ++i) {
    data.weights[i] = static_cast<double>(i % 3);
    if (i % 3 > 0) rows.push_back(i);
    for (Index copy = 0; copy < i % 3; ++copy) {
      for (Index j = 0; j < data.columns; ++j) repeated.cells.push_back(data.At(i, j));
      repeated.signs.push_back(data.signs[i]);
      repeated.weights.push_back(1);
    }
  }
  const double optimum = ExpectOptimal(repeated, {}, 3, Posed(repeated, {}).Solve("auto", 3));
  for (const Layout layout : {Layout::kDense, Layout::kFloats, Layout::kSparse}) {
    for (const char* name : {"dual-coordinate", "primal-newton", "interior-point"}) {
      EXPECT_NEAR(Posed(data, {}, layout, rows).Solve(name, 3).certificate.objective, optimum,
                  1e-6 * optimum)
          << name;
    }
  }
}

TEST(LinearSvm, DataWithoutInformationLeavesTheIntercept) {
  const Numbers signs = {1, 1, 1, -1};
  for (const Data& data :
       {Data{0, {}, signs}, Data{2, Numbers(8, 0), signs}, Data{2, Numbers(8, 3), signs}}) {
    for (const char* name : {"dual-coordinate", "primal-newton", "interior-point"}) {
      for (const Layout layout : {Layout::kDense, Layout::kSparse}) {
        const Outcome outcome = Posed(data, {}, layout).Solve(name, 1);
        EXPECT_EQ(outcome.ending, Ending::kConverged) << name;
        EXPECT_NEAR(outcome.certificate.objective, 2, 1e-6) << name;
      }
    }
  }
}

TEST(LinearSvm, APathGoesOnFromEachCAndASolvedStartTakesOneStep) {
  const Data data = Generate({.rows = 120, .columns = 8});
  for (const SvmSettings& settings : Variants(false)) {
    for (const char* name : kSpecialised) {
      SCOPED_TRACE(Named(name, settings));
      Posed posed(data, settings);
      const auto algorithm = posed.problem().MakeAlgorithm(name, {});
      for (const double c : {0.01, 0.1, 1.0})
        ExpectOptimal(data, settings, c, posed.Reach(*algorithm, c, 1e-8));
      Start start{algorithm->point()};
      EXPECT_EQ(posed.Solve(name, 1, 1e-8, 100, start).iterations, 1);
      ExpectOptimal(data, settings, 0.05, posed.Solve(name, 0.05, 1e-8, 10'000, start));
      start.point.dual = Vector();
      start.point.values *= -1e3;
      ExpectOptimal(data, settings, 1, posed.Solve(name, 1, 1e-8, 10'000, start));
    }
  }
}

TEST(LinearSvm, StochasticStepsCarryOnFromBatchToBatch) {
  const Data data = Generate({.rows = 2000});
  Posed whole(data, {});
  const double optimum = whole.Solve("auto", 1).certificate.objective;
  Start start;
  for (Index first = 0; first < data.rows(); first += 20) {
    Data weighted = data;
    weighted.weights.assign(data.rows(), static_cast<double>(first) / 20 + 1);
    Posed batch(weighted, {}, Layout::kDense, Consecutive(20, first));
    const auto algorithm = batch.problem().MakeAlgorithm("sgd", start);
    batch.Reach(*algorithm, 1, 1e-9, 1);
    start = {.point = algorithm->point(), .state = algorithm->state()};
    start.point.dual = Vector();
  }
  EXPECT_GE(start.state.at("steps")[0], 2000);
  EXPECT_LT(whole.problem().Certify(start.point, 1).objective, 1.03 * optimum);
}

TEST(HardMargin, IsHalfTheDistanceBetweenTheClassesHoweverNarrow) {
  for (const double width : {1.0, 1e-3, 1e-6}) {
    const Data data{2, {0, 0, 0, 2, -1, 1, width, 1, 3, 0, 3, 5}, {-1, -1, -1, 1, 1, 1}};
    for (const bool is_l1 : {false, true}) {
      const Outcome outcome = Posed(data, {.is_l1 = is_l1}).Solve("auto", kInfinity, 1e-6);
      ASSERT_EQ(outcome.ending, Ending::kConverged) << width << " " << is_l1;
      const Numbers x = Coefficients(data, outcome.point);
      EXPECT_NEAR(x[0] * width, 2, 1e-5);
      for (Index i = 0; i < data.rows(); ++i) EXPECT_GE(Margin(data, x, i) - 1, 0) << width;
    }
  }
}

TEST(HardMargin, SeparatesWideAndTallData) {
  for (const Recipe& recipe :
       {Recipe{.rows = 40, .columns = 230}, Recipe{.rows = 50, .columns = 400, .density = 0.05},
        Recipe{.rows = 300, .noise = 0, .bias = 0}}) {
    const Data data = Generate(recipe);
    for (const SvmSettings& settings :
         {SvmSettings(), SvmSettings{.has_intercept = false}, SvmSettings{.is_l1 = true}}) {
      SCOPED_TRACE(Named("auto", settings) + " " + std::to_string(recipe.columns));
      ExpectOptimal(data, settings, kInfinity,
                    Posed(data, settings, Layout::kSparse).Solve("auto", kInfinity));
    }
  }
}

TEST(HardMargin, ProvesThatClassesOverlap) {
  Data twins = Generate({.rows = 30, .columns = 300, .density = 0.05});
  std::copy_n(twins.cells.begin(), 300, twins.cells.end() - 300);
  twins.signs.back() = -twins.signs[0];
  const Data cases[] = {{2, {0, 0, 1, 1, 0, 1, 1, 0}, {1, 1, -1, -1}},
                        // The hulls only touch.
                        {2, {0, 0, 0, 2, -1, 1, 0, 1, 3, 0}, {-1, -1, -1, 1, 1}},
                        Generate({}),
                        Generate({.rows = 300, .columns = 6, .decades = 6}),
                        Generate({.rows = 500, .columns = 70, .noise = 3, .density = 0.1}),
                        twins};
  for (const Data& data : cases) {
    for (const SvmSettings& settings :
         {SvmSettings(), SvmSettings{.has_intercept = false}, SvmSettings{.is_l1 = true}}) {
      SCOPED_TRACE(Named("auto", settings) + " case " + std::to_string(&data - cases));
      const Outcome outcome = Posed(data, settings, Layout::kSparse).Solve("auto", kInfinity);
      EXPECT_EQ(outcome.ending, Ending::kNoOptimum);
      EXPECT_EQ(outcome.certificate.gap, 1);
      EXPECT_EQ(Posed(data, settings, Layout::kSparse).problem().Certify(outcome.point, 0).optimum,
                Optimum::kInfeasible);
    }
  }
}

TEST(HardMargin, AWildValueOrATinyUnitIsNoOverlap) {
  for (const Data& data : {Data{1, {-1e15, 0, 1, 2, 3}, {-1, -1, -1, 1, 1}},
                           Data{2, {1, 0, 2, 0, 1, 1e-9, 2, 1e-9}, {-1, -1, 1, 1}}}) {
    EXPECT_NE(Posed(data, {}).Solve("auto", kInfinity, 1e-4).ending, Ending::kNoOptimum);
  }
}

}  // namespace
}  // namespace nadir
