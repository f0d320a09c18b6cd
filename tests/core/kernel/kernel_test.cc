#include <gtest/gtest.h>

#include <atomic>

#include "core/driver/driver.h"
#include "core/kernel/kernel_svm.h"
#include "core/kernel/scores.h"
#include "core/kernel/search.h"
#include "core/kernel/table.h"
#include "tests/core/kernel/samples.h"

namespace nadir::kernel {
namespace {

constexpr Kernel kRbf{.kind = Kernel::kRbf, .gamma = 0.4};
constexpr Kernel kCubic{.kind = Kernel::kPolynomial, .gamma = 0.1, .degree = 3, .coef0 = 1};

SvmSettings SettingsFor(const Kernel& kernel) { return {.kernel = kernel, .cache_bytes = 1e8}; }

// A problem with its algorithm. Each certificate is held against the definitions.
class Trial {
 public:
  Trial(const Sample& sample, const SvmSettings& settings, const Point& start = {},
        const Outlook* outlook = nullptr)
      : classes_(sample.classes),
        settings_(settings),
        matrix_(PlainKernel(settings.kernel, sample.values, sample.values)),
        rows_(PrepareKernelRows(sample.features, settings, outlook)),
        problem_(Pose()),
        algorithm_(problem_->MakeAlgorithm("smo", {.point = start})) {}

  std::unique_ptr<BinaryProblem> Pose() const { return rows_->Pose(classes_); }
  BinaryProblem& problem() { return *problem_; }

  Algorithm& Begin(double c, double tolerance) {
    goal_ = {1 / c, tolerance};
    algorithm_->Begin({&goal_, 1});
    return *algorithm_;
  }

  Outcome Drive(double c, double tolerance) {
    const SolverOptions options;
    const SolveHooks hooks;
    const auto certify = [&](const Point& point) { return problem_->Certify(point, goal_.lambda); };
    return nadir::Drive(Begin(c, tolerance), certify, tolerance, 1000, Monitor(options, hooks),
                        [](double, std::optional<double>) {});
  }

  Outcome Solve(double c, double tolerance) {
    Outcome outcome = Drive(c, tolerance);
    EXPECT_EQ(outcome.ending, Ending::kConverged) << outcome.certificate.gap;
    ExpectTrue(outcome.point, outcome.certificate);
    ExpectTrue(outcome.point, Pose()->Certify(outcome.point, goal_.lambda));
    return outcome;
  }

  void ExpectTrue(const Point& point, const Certificate& certificate) {
    const Index size = matrix_.rows();
    const Vector values = point.Dense(size + 1);
    const Vector beta = values.head(size);
    const Vector scores = matrix_ * beta;
    const Array alpha = beta.array() * classes_.signs.array();
    const Array slack = (1 - classes_.signs.array() * (scores.array() + values[size])).max(0);
    const Array costs = classes_.weights / goal_.lambda;
    double primal = beta.dot(scores) / 2;
    double dual = alpha.sum() - primal;
    EXPECT_GE(alpha.minCoeff(), 0);
    EXPECT_LE(std::abs(settings_.has_intercept ? beta.sum() : values[size]), 1e-12 * alpha.sum());
    if (goal_.lambda == 0) {
      EXPECT_LE(slack.maxCoeff(), *certificate.violation + 1e-9);
      dual = alpha.sum() * alpha.sum() / (4 * primal);
    } else if (settings_.is_squared) {
      primal += (costs * slack * slack).sum();
      dual -= (alpha * alpha / costs).sum() / 4;
    } else {
      EXPECT_TRUE((alpha <= costs * (1 + 1e-15)).all());
      primal += (costs * slack).sum();
    }
    const double rounding = 1e-12 + 1e-14 * alpha.maxCoeff() * matrix_.maxCoeff();
    EXPECT_NEAR(certificate.objective / primal, 1, rounding);
    EXPECT_NEAR(certificate.gap, std::min(1 - dual / primal, 1.0), rounding);
    EXPECT_TRUE((problem_->Scores(point).array() * (scores.array() + values[size]) >= 0).all());
  }

 private:
  TwoClasses classes_;
  SvmSettings settings_;
  Block matrix_;
  std::unique_ptr<PreparedRows> rows_;
  std::unique_ptr<BinaryProblem> problem_;
  std::unique_ptr<Algorithm> algorithm_;
  Goal goal_;
};

Sample Listed(const Block& values, const Vector& signs) {
  return {values,
          DenseFeatures(values),
          {Consecutive(signs.size()), signs, Vector::Ones(signs.size())}};
}

TEST(KernelScores, FollowTheDefinitionForEveryPairOfStyles) {
  for (const Kernel& kernel : {kRbf, kCubic, Kernel{Kernel::kPolynomial, 0.02, 6, 0}}) {
    for (const Style support_style : kStyles) {
      for (const Style style : kStyles) {
        if ((style == Style::kFewOfManyColumns) != (support_style == Style::kFewOfManyColumns))
          continue;
        const Sample support = MakeSample(support_style, 101, 131);
        Sample rows = MakeSample(style, 53, 131, 2);
        Block coefficients = Block::Random(101, 3);
        coefficients.col(1).head(70).setZero();
        const Block matrix = PlainKernel(kernel, rows.values, support.values);
        const Block found = KernelScores(kernel, support.features, coefficients, rows.features);
        const Block sizes = matrix.cwiseAbs().lazyProduct(coefficients.cwiseAbs());
        const Block errors = found - matrix.lazyProduct(coefficients);
        EXPECT_TRUE((errors.array().abs() <= 1e-13 * (1 + sizes.array())).all())
            << static_cast<int>(support_style) << " " << static_cast<int>(style);
      }
    }
  }
}

TEST(KernelScores, TakeEmptyAndHugeInput) {
  const Features none = DenseFeatures(Block(3, 0));
  const Features huge = DenseFeatures(Block{{1e300, -1e300}, {1, 2}, {0, 0}});
  EXPECT_EQ(KernelScores(kRbf, none, Block(0, 1), huge), Block::Zero(2, 1));
  EXPECT_EQ(KernelScores(kRbf, huge, Block::Ones(2, 1), none).rows(), 0);
  EXPECT_TRUE(KernelScores(kRbf, huge, Block{{2}, {3}}, huge).isApprox(Block{{2}, {3}}));
  const Features bare = DenseFeatures(Block(0, 2));
  EXPECT_EQ(KernelScores(kRbf, bare, Block{{2}, {3}}, bare), Block::Constant(2, 1, 5));
}

TEST(Coding, FindsLatticesAndOnlyThose) {
  const auto lattice = [](Style style) {
    return ChooseCoding(kRbf, MakeSample(style, 200, 9).features).lattice;
  };
  EXPECT_FALSE(lattice(Style::kReal));
  EXPECT_TRUE(lattice(Style::kPixels).value().is_exact);
  EXPECT_FALSE(lattice(Style::kFloatPixels).value().is_exact);
  // A row that the sample misses is off the lattice, or too far along it.
  for (const double stray : {0.5001, 200.0}) {
    Block values = MakeSample(Style::kPixels, 200, 9).values;
    values(4, 199) = stray;
    EXPECT_FALSE(ChooseCoding(kRbf, DenseFeatures(values)).lattice);
  }
}

TEST(KernelSvm, SinglePrecisionStaysWithinItsBound) {
  for (const Kernel& kernel : {kRbf, kCubic}) {
    for (const Style style : {Style::kReal, Style::kPixels, Style::kFloatPixels, Style::kSparse}) {
      const Sample sample = MakeSample(style, 300, kernel.kind == Kernel::kRbf ? 20 : 150);
      const SvmSettings settings = SettingsFor(kernel);
      const Coding coding = ChooseCoding(kernel, sample.features);
      const Task task(sample.features, settings, coding, sample.classes);
      const auto search = Search::Of(task, true);
      const Block matrix = PlainKernel(kernel, sample.values, sample.values);
      for (Index j = 0; j < 300; j += 23) {
        const Vector beta = Vector::Unit(300, j);
        const Array errors = search->Scores(beta) - matrix.col(j);
        EXPECT_TRUE((errors.abs() <= task.ErrorBound(beta, true).array()).all());
      }
    }
  }
}

TEST(KernelSvm, ProvesEveryKernelLossAndStyle) {
  int variant = 0;
  for (const Style style : kStyles) {
    const Sample sample = MakeSample(style, 700, 24);
    for (const Kernel& kernel : {kRbf, kCubic, kRbf}) {
      if (style == Style::kFarApart && kernel.kind != Kernel::kRbf) continue;
      SvmSettings settings = SettingsFor(kernel);
      settings.has_intercept = ++variant % 2 == 0;
      settings.is_squared = variant / 2 % 2 == 0;
      SCOPED_TRACE(variant);
      Trial(sample, settings).Solve(3, 1e-9);
    }
  }
}

TEST(KernelSvm, ATableInAnyOrderGivesTheSameProofs) {
  for (const Style style : {Style::kReal, Style::kPixels}) {
    const Sample sample = MakeSample(style, 610, 300);
    Outlook outlook{sample.classes.rows, 100, 610, sample.classes, 1};
    std::rotate(outlook.rows.begin(), outlook.rows.begin() + 77, outlook.rows.end());
    for (Kernel kernel : {kRbf, kCubic}) {
      kernel.gamma /= 20;
      ASSERT_TRUE(TablePays(ChooseCoding(kernel, sample.features), outlook, 0));
      Trial(sample, SettingsFor(kernel), {}, &outlook).Solve(3, 1e-9);
    }
  }
}

TEST(KernelSvm, ShrinksAndFollowsCWithAnyCache) {
  const Sample sample = MakeSample(Style::kReal, 1800, 3);
  for (const double bytes : {0.0, 4e5, 1e8}) {
    Trial trial(sample, {.kernel = {Kernel::kRbf, 8}, .cache_bytes = bytes});
    for (const double c : {0.1, 10.0, 300.0, 1.0}) trial.Solve(c, 1e-6);
  }
}

TEST(KernelSvm, ConvergesWhenIllConditioned) {
  const Sample sample = MakeSample(Style::kReal, 400, 2);
  Trial(sample, SettingsFor(kRbf)).Solve(1e8, 1e-4);
  Trial(sample, SettingsFor({Kernel::kPolynomial, 100, 3, 1})).Solve(10, 1e-4);
}

TEST(KernelSvm, StartsFromAnyPoint) {
  const Sample sample = MakeSample(Style::kReal, 400, 4);
  const Outcome cold = Trial(sample, SettingsFor(kRbf)).Solve(5, 1e-7);
  EXPECT_EQ(Trial(sample, SettingsFor(kRbf), cold.point).Solve(5, 1e-4).iterations, 1);
  for (const double scale : {1e-3, 100.0, 1e200}) {
    const Point start = Point::Of(scale * Vector::Random(401));
    EXPECT_NEAR(Trial(sample, SettingsFor(kRbf), start).Solve(5, 1e-7).certificate.objective /
                    cold.certificate.objective,
                1, 2e-7);
  }
}

TEST(KernelSvm, TwoRowsHaveAClosedForm) {
  const Sample sample = Listed(Block{{0, 1}}, Vector{{1, -1}});
  const double alpha = 1 / (1 - std::exp(-kRbf.gamma));
  for (const double c : {kInfinity, 1e20, 100.0}) {
    const Outcome outcome = Trial(sample, SettingsFor(kRbf)).Drive(c, 1e-10);
    EXPECT_EQ(outcome.ending, Ending::kConverged);
    EXPECT_NEAR(outcome.certificate.objective, alpha, 1e-9);
    EXPECT_LT((outcome.point.Dense(3) - Vector{{alpha, -alpha, 0}}).norm(), 1e-9);
  }
}

TEST(KernelSvm, HardMarginIsFoundOrDisproved) {
  const auto ending = [](const Sample& sample, const Kernel& kernel, bool has_intercept) {
    SCOPED_TRACE(testing::Message()
                 << sample.values.cols() << " rows, kernel " << kernel.kind << ", coef0 "
                 << kernel.coef0 << ", intercept " << has_intercept);
    Trial trial(sample, {.kernel = kernel, .has_intercept = has_intercept, .cache_bytes = 1e8});
    const Outcome outcome = trial.Drive(kInfinity, 1e-4);
    EXPECT_EQ(trial.Pose()->Certify(outcome.point, 0).optimum, outcome.certificate.optimum);
    if (outcome.ending == Ending::kConverged) trial.ExpectTrue(outcome.point, outcome.certificate);
    return outcome.ending;
  };
  const Sample noisy = MakeSample(Style::kReal, 300, 2);
  for (const bool has_intercept : {true, false}) {
    EXPECT_EQ(ending(MakeSample(Style::kReal, 400, 12), kRbf, has_intercept), Ending::kConverged);
    EXPECT_EQ(ending(noisy, kCubic, has_intercept), Ending::kNoOptimum);
    EXPECT_EQ(ending(Listed(Block{{0, 1, 2, 1}}, Vector{{1, 1, -1, -1}}), kRbf, has_intercept),
              Ending::kNoOptimum);
    // Distinct rows always have an RBF margin, even if it is too thin to be found.
    EXPECT_EQ(ending(noisy, kRbf, has_intercept), Ending::kStalled);
  }
  const Sample shifted = Listed(Block{{1e8, 1e8 + 1, 1e8 + 2, 1e8 + 3}}, Vector{{1, 1, -1, -1}});
  EXPECT_NE(ending(shifted, kCubic, true), Ending::kNoOptimum);
  // The narrow column separates the classes.
  Block mixed = noisy.values;
  mixed.row(0) = noisy.classes.signs;
  mixed.row(1) *= 1e6;
  for (const double coef0 : {0, 1}) {
    Kernel kernel = kCubic;
    kernel.coef0 = coef0;
    EXPECT_NE(ending(Listed(mixed, noisy.classes.signs), kernel, true), Ending::kNoOptimum);
    EXPECT_EQ(ending(noisy, kernel, true), Ending::kNoOptimum);
  }
}

TEST(KernelSvm, HugePolynomialStallsWithAUsefulModel) {
  const Sample plain = MakeSample(Style::kReal, 300, 4);
  for (const Block& values : {Block(1e5 * plain.values), Block(1e3 * plain.values.array() + 1e5)}) {
    const Outcome outcome =
        Trial(Listed(values, plain.classes.signs), SettingsFor(kCubic)).Drive(1, 1e-4);
    EXPECT_EQ(outcome.ending, Ending::kStalled);
    EXPECT_LE(outcome.certificate.objective, 200);  // The empty model has nearly 300.
  }
}

TEST(KernelSvm, CertifiesWhereverItIsInterrupted) {
  const Sample sample = MakeSample(Style::kReal, 1200, 3);
  Trial trial(sample, SettingsFor(kRbf));
  const Goal goal{0.1, 1e-6};
  trial.Begin(10, goal.tolerance);
  bool has_finished = false;
  for (int allowed = 1; !has_finished; allowed += 1 + allowed / 2) {
    const auto algorithm = trial.problem().MakeAlgorithm("smo", {});
    algorithm->Begin({&goal, 1});
    std::atomic<int> polls = 0;
    const InterruptScope::Condition should_stop = [&] { return ++polls > allowed; };
    const InterruptScope scope(&should_stop);
    try {
      while (!algorithm->Step().certificate) continue;
      has_finished = true;
    } catch (const Interrupted&) {
    }
    trial.ExpectTrue(algorithm->point(), trial.problem().Certify(algorithm->point(), goal.lambda));
  }
}

TEST(KernelSvm, AlteredCoefficientsProveNothing) {
  const Sample sample = MakeSample(Style::kReal, 100, 3);
  Trial trial(sample, SettingsFor(kRbf));
  const Point point = trial.Solve(1, 1e-6).point;
  for (const double factor : {-1.0, 0.5, 50.0}) {
    Point altered = point;
    altered.values[0] *= factor;
    EXPECT_EQ(trial.Pose()->Certify(altered, 1).gap, 1);
  }
}

}  // namespace
}  // namespace nadir::kernel
