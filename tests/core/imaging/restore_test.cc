// Whole solves, through the core's API.
#include <gtest/gtest.h>

#include <numeric>

#include "core/api/export.h"
#include "core/api/solve.h"
#include "core/api/verify.h"
#include "core/types/catalogue.h"
#include "tests/core/imaging/pictures.h"

namespace nadir::imaging {
namespace {

struct Case {
  ImageShape shape;
  std::optional<BlurKernel> kernel;
  double noise = 0.05;
  Samples observed = Noisy(PlainBlur(shape, kernel.value_or(BlurKernel()), Scene(shape)), noise);

  Dataset dataset() const { return AsDataset(shape, observed, kernel.value_or(BlurKernel())); }
  Spec spec(std::optional<double> lambda, SolverOptions solver = {}) const {
    Spec spec{.problem = kernel ? "deblur" : "denoise", .solver = std::move(solver)};
    if (lambda) spec.linear.lambda = {*lambda};
    return spec;
  }
  double Residual(const Samples& image) const {
    return std::sqrt(MeanSquare(PlainBlur(shape, kernel.value_or(BlurKernel()), image), observed));
  }

  // Whatever the status, the model is sound and states its true objective.
  Model Solved(const Spec& spec, const SolveHooks& hooks = {}) const {
    Model model = Solve(spec, dataset(), hooks).value();
    const Samples image = ImageOf(model);
    const double objective = std::pow(Residual(image), 2) * shape.samples() / 2 +
                             model.MainFit().lambda * PlainVariation(shape, image);
    EXPECT_NEAR(model.summary.objective, objective, 1e-7 * objective + 1e-25);
    EXPECT_EQ(Verify(model, dataset()).value().discrepancy, "");
    return model;
  }
  static Samples ImageOf(const Model& model) {
    return SamplesOf(*model.MainFit().annex.Find("image"));
  }
};

BlurKernel Round() { return {3, 3, {0.05, 0.1, 0.05, 0.1, 0.4, 0.1, 0.05, 0.1, 0.05}}; }
std::vector<Case> Cases(const ImageShape& shape) {
  return {{shape}, {shape, Round()}, {shape, RandomKernel(3, 4)}};
}

TEST(Restore, AStepShrinksAsTheFormulaSays) {
  // Each side of a step moves by lambda over its width, in the direction of the step's colour.
  for (const ImageShape& shape : {ImageShape{5, 20, 1}, {1, 20, 3}, {20, 1, 2}}) {
    const auto is_high = [&](int64_t i) { return i % 20 >= 10; };
    Case step{shape};
    for (int64_t i = 0; i < shape.samples(); ++i) step.observed[i] = is_high(i) ? 1 : 0;
    const Samples image = Case::ImageOf(step.Solved(step.spec(0.5, {.tol = 1e-10})));
    const double move = 0.05 / std::sqrt(shape.channels);
    for (int64_t i = 0; i < shape.samples(); ++i)
      EXPECT_NEAR(image[i], is_high(i) ? 1 - move : move, 1e-5);
  }
}

TEST(Restore, EveryAlgorithmReachesTheOptimumAndNoGapUnderstates) {
  for (const Case& c : Cases({11, 13, 2})) {
    const Model best = c.Solved(c.spec(0.03, {.tol = 1e-8}));
    ASSERT_EQ(Name(best.summary.status), "optimal");
    for (const std::string_view name : FindProblem(best.spec.problem)->algorithms) {
      SCOPED_TRACE(best.spec.problem + " by " + std::string(name));
      const Model model =
          c.Solved(c.spec(0.03, {.algorithm = std::string(name), .full_trace = true}));
      EXPECT_EQ(model.summary.algorithm, name);
      EXPECT_EQ(Name(model.summary.status), "optimal");
      for (const TracePoint& point : model.trace)
        EXPECT_GE(point.gap.value_or(1) + 1e-6, 1 - best.summary.objective / point.objective);
    }
  }
}

TEST(Restore, SolvesThinAndTinyImages) {
  for (const ImageShape& shape :
       {ImageShape{1, 1, 1}, {1, 2, 3}, {40, 1, 1}, {1, 83, 1}, {2, 2, 5}}) {
    for (const Case& c : Cases(shape)) {
      for (const std::optional<double> lambda : {std::optional(0.02), std::optional<double>()})
        EXPECT_EQ(Name(c.Solved(c.spec(lambda)).summary.status), "optimal") << shape.width;
    }
  }
}

TEST(Restore, ScalesAndOffsetsCarryThrough) {
  for (const Case& plain : Cases({12, 19, 1})) {
    const double objective = plain.Solved(plain.spec(0.03)).summary.objective;
    for (const auto& [scale, offset] :
         {std::pair{1e-30, 0.0}, {1e30, 0.0}, {255.0, 0.0}, {1.0, 1e6}}) {
      Case c = plain;
      for (double& sample : c.observed) sample = scale * sample + offset;
      const Model model = c.Solved(c.spec(0.03 * scale));
      EXPECT_EQ(Name(model.summary.status), "optimal");
      EXPECT_NEAR(model.summary.objective / (scale * scale), objective, 1e-4 * objective);
    }
  }
}

TEST(Restore, ExtremeLambdasGiveTheInputOrItsMean) {
  for (Case c : Cases({12, 19, 1})) {
    const double mean = std::accumulate(c.observed.begin(), c.observed.end(), 0.0) / 228;
    const Model flat = c.Solved(c.spec(1e30));
    EXPECT_EQ(Name(flat.summary.status), "optimal");
    EXPECT_LT(MeanSquare(Case::ImageOf(flat), Samples(228, mean)), 1e-28);
    c.observed.assign(228, 0.3);
    EXPECT_EQ(Name(c.Solved(c.spec(0.1)).summary.status), "optimal");
  }
  const Case c{{12, 19, 3}};
  EXPECT_EQ(Case::ImageOf(c.Solved(c.spec(0))), c.observed);
  for (const double lambda : {1e-40, 1e-9, 1e-5})
    EXPECT_EQ(Name(c.Solved(c.spec(lambda)).summary.status), "optimal") << lambda;
}

TEST(Restore, TheResidualMatchesAGivenNoise) {
  for (const Case& c : Cases({40, 50, 3})) {
    Spec spec = c.spec(std::nullopt);
    for (const double noise : {0.05, 0.07}) {
      spec.imaging.noise = noise;
      EXPECT_NEAR(c.Residual(Case::ImageOf(c.Solved(spec))), noise, 0.01 * noise);
    }
    spec.imaging.noise = 25;
    EXPECT_TRUE(c.Solved(spec).summary.notes.back().starts_with("No lambda was found"));
  }
}

TEST(Restore, EstimatesTheNoiseAndComesWithinADecibelOfTheBestLambda) {
  for (const Case& c : {Case{{96, 96, 1}, {}, 0.1}, Case{{64, 80, 3}, {}, 0.02}}) {
    const Model model = c.Solved(c.spec(std::nullopt));
    EXPECT_NEAR(model.MainFit().quantities.at("noise"), c.noise, 0.06 * c.noise);
    const double error = MeanSquare(Case::ImageOf(model), Scene(c.shape));
    for (const double factor : {0.5, 0.7, 1.4, 2.0}) {
      const Model other = c.Solved(c.spec(factor * model.MainFit().lambda));
      EXPECT_LT(error, std::pow(10, 0.1) * MeanSquare(Case::ImageOf(other), Scene(c.shape)));
    }
  }
  const Case clean{{30, 30, 1}, {}, 0, Samples(900, 0.5)};
  EXPECT_EQ(clean.Solved(clean.spec(std::nullopt)).MainFit().lambda, 0);
}

Samples WithShotNoise(Samples image, double noise) {
  const Samples draws = Draws(std::ssize(image), 1);
  for (size_t i = 0; i < image.size(); ++i) image[i] += noise * std::sqrt(image[i]) * draws[i];
  return image;
}

TEST(Restore, FindsNoiseThatIsSmoothedOrGrowsWithTheLight) {
  const ImageShape shape{128, 128, 1};
  Samples smoothed = PlainBlur(shape, Round(), Noisy(Samples(shape.samples()), 0.1));
  std::ranges::transform(smoothed, Scene(shape), smoothed.begin(), std::plus());
  const Case grainy{shape, {}, 0, smoothed};
  EXPECT_LT(MeanSquare(Case::ImageOf(grainy.Solved(grainy.spec(std::nullopt))), Scene(shape)),
            MeanSquare(smoothed, Scene(shape)) / 5);

  const Case shot{shape, {}, 0, WithShotNoise(Scene(shape), 0.1)};
  const double typical = 0.1 * std::sqrt(0.24);  // At the scene's median.
  EXPECT_NEAR(shot.Solved(shot.spec(std::nullopt)).MainFit().quantities.at("noise"), typical,
              0.12 * typical);
}

TEST(Restore, DeblurringDoesNotMagnifyNoiseThatItMisjudges) {
  const ImageShape shape{64, 64, 1};
  const BlurKernel box{5, 5, Samples(25, 0.04)};
  const Samples blurred = PlainBlur(shape, box, Scene(shape));
  Samples rounded = blurred;
  for (double& sample : rounded) sample = std::round(255 * sample) / 255;
  for (const Samples& observed : {rounded, WithShotNoise(blurred, 0.02)}) {
    const Case c{shape, box, 0, observed};
    EXPECT_LT(MeanSquare(Case::ImageOf(c.Solved(c.spec(std::nullopt))), Scene(shape)),
              MeanSquare(observed, Scene(shape)) / 2);
  }
}

TEST(Restore, StopsAtAnyMomentWithASoundModel) {
  for (const Case& c : Cases({20, 20, 1})) {
    for (const char* algorithm : {"auto", "fista", "admm"}) {
      for (const int polls : {0, 1, 3, 20}) {
        int asked = 0;
        const Spec spec = c.spec(polls == 3 ? std::nullopt : std::optional(0.1),
                                 {.algorithm = algorithm, .tol = 1e-12});
        const Model model = c.Solved(spec, {.cancelled = [&] { return asked++ >= polls; }});
        EXPECT_EQ(Name(model.summary.status), "cancelled");
      }
    }
  }
}

TEST(Restore, ResumesAndStartsWarm) {
  for (const Case& c : Cases({30, 30, 1})) {
    std::vector<Model> checkpoints;
    const Spec spec = c.spec(std::nullopt, {.tol = 1e-5});
    const Model whole = c.Solved(
        spec, {.wants_checkpoint = [] { return true; },
               .on_checkpoint = [&](Model model) { checkpoints.push_back(std::move(model)); }});
    const Model resumed = c.Solved(spec, {.resume = &checkpoints[checkpoints.size() / 2]});
    EXPECT_EQ(resumed.MainFit().lambda, whole.MainFit().lambda);
    EXPECT_EQ(Name(resumed.summary.status), "optimal");
    EXPECT_LE(resumed.summary.iterations, 3 * whole.summary.iterations / 2);
    const Model warm = c.Solved(spec, {.warm_start = &whole});
    EXPECT_LT(warm.summary.iterations, whole.summary.iterations / 2);
    const Case other{{30, 31, 1}, c.kernel};
    EXPECT_FALSE(Validate(spec, other.dataset(), &whole).ok());
    EXPECT_FALSE(Verify(whole, other.dataset()).ok());
  }
}

TEST(Restore, VerifyNoticesAChangedImageOrDualPoint) {
  for (const Case& c : Cases({10, 10, 1})) {
    const Model model = c.Solved(c.spec(0.05));
    for (const auto& [name, array] : model.MainFit().annex.arrays) {
      Model changed = model;
      Tensor& part = changed.path[0].annex.arrays[name];
      for (const double size : {0.5, 1e300}) {
        part = Tensor::Of(Noisy(SamplesOf(array), size), array.shape);
        EXPECT_FALSE(Verify(changed, c.dataset()).value().holds) << name;
      }
      part = Tensor::Of(Samples(3));
      EXPECT_FALSE(CheckModel(changed).ok()) << name;
    }
  }
}

TEST(Restore, ExportsTheAxesOfTheInput) {
  const Case c{{4, 5, 3}};
  const Model model = c.Solved(c.spec(0));
  const ExportedArray image = ExportArrays(model)[0];
  EXPECT_EQ(image.shape, (std::vector<int64_t>{4, 5, 3}));
  Samples pixel(3);
  image.fill_row(7, pixel);
  EXPECT_EQ(pixel, (Samples{c.observed[7], c.observed[27], c.observed[47]}));
}

TEST(Restore, RefusesWhatItCannotSolve) {
  const auto expect_refusal = [](const Spec& spec, const Dataset& dataset, const char* words) {
    const std::string message(Validate(spec, dataset).message());
    EXPECT_NE(message.find(words), std::string::npos) << message;
  };
  Case c{{4, 5, 1}, BlurKernel{1, 2, {1, -1}}};
  expect_refusal(c.spec(0.1), c.dataset(), "no blur");
  expect_refusal(c.spec(0), c.dataset(), "must be above 0");
  Spec spec = c.spec(0.1);
  for (const char* blur : {"gaussian:0", "gaussian:nan", "gaussian:1e9", "gaussian:"}) {
    spec.imaging.blur = blur;
    expect_refusal(spec, c.dataset(), "SIGMA");
  }
  spec.imaging.noise = 0.1;
  expect_refusal(spec, c.dataset(), "give only one");
  c.kernel.reset();
  for (const auto& [name, value] : {std::pair{"channels", 2.0}, {"depth", 9.0}, {"alpha", 1.0}}) {
    Dataset dataset = c.dataset();
    dataset.annex.arrays[name] = Tensor::Of(Samples{value});
    expect_refusal(c.spec(0.1), dataset, name);
  }
  for (const double value : {std::nan(""), -HUGE_VAL, 1e200}) {
    c.observed[7] = value;
    expect_refusal(c.spec(0.1), c.dataset(), "row 2, column 3");
  }
}

}  // namespace
}  // namespace nadir::imaging
