// Each operator against its definition, its adjoint and finite differences.
#include <gtest/gtest.h>

#include "core/forms/smooth.h"
#include "core/imaging/field_step.h"
#include "core/imaging/forms.h"
#include "core/imaging/gradient.h"
#include "core/linalg/parallel.h"
#include "tests/core/imaging/pictures.h"

namespace nadir::imaging {
namespace {

// Lengths with every radix, and with a prime that needs the convolution.
const std::vector<ImageShape> kShapes = {{1, 1, 1},   {1, 9, 2},   {7, 1, 1},
                                         {2, 2, 1},   {16, 32, 1}, {5, 83, 1},
                                         {33, 17, 3}, {3, 600, 1}, {97, 14, 1}};

double Dot(const Samples& a, const Samples& b) { return AsVector(a).dot(AsVector(b)); }
double Distance(const Samples& a, const Samples& b) { return std::sqrt(MeanSquare(a, b)); }

TEST(ImageGradient, IsForwardDifferencesWithAnAdjoint) {
  for (const ImageShape& shape : kShapes) {
    const Samples image = Draws(shape.samples(), 1);
    const Samples field = Draws(2 * shape.samples(), 2);
    Samples gradient(field.size());
    Samples adjoint(image.size());
    AddGradient(shape, image.data(), 1, gradient.data());
    AddAdjoint<double>(shape, nullptr, field.data(), 1, adjoint.data());
    EXPECT_EQ(gradient, PlainGradient(shape, image));
    EXPECT_NEAR(Dot(gradient, field), Dot(image, adjoint), 1e-11);
    EXPECT_NEAR(Variation(shape, std::span(image)), PlainVariation(shape, image), 1e-10);
  }
}

TEST(ImageGradient, FusedStepEqualsItsParts) {
  std::vector<ImageShape> shapes = kShapes;
  shapes.push_back({130, 101, 1});  // Large enough for two threads.
  for (const ImageShape& shape : shapes) {
    Samples image = Draws(shape.samples(), 1);
    Samples field = PlainGradient(shape, Draws(shape.samples(), 2));
    const Samples base = Draws(shape.samples(), 3);
    const auto projected = [&](Samples t) {
      Project(shape, t.data());
      EXPECT_LE(NormsOf(shape, std::span<const double>(t)).largest, 1 + 1e-15);
      return Vector(AsVector(t));
    };
    Samples wanted_field = PlainGradient(shape, image);
    Eigen::Map<Vector> t(wanted_field.data(), 2 * shape.samples());
    t = 1.5 * projected(field) - 0.5 * AsVector(field) + 0.3 * t;
    const Vector reflected = t - 2 * projected(wanted_field);
    Samples wanted_image(image.size());
    AddAdjoint(shape, base.data(), reflected.data(), 0.7, wanted_image.data());

    TakeFieldStep(shape, {-0.5, 0.3, 0.7}, base.data(), field.data(), image.data());
    EXPECT_LT(Distance(field, wanted_field) + Distance(image, wanted_image), 1e-13);
  }
}

std::vector<BlurKernel> Kernels() {
  BlurKernel point_symmetric = RandomKernel(17, 17);
  for (int i = 0; i < 144; ++i) point_symmetric.weights[i] = point_symmetric.weights[288 - i];
  // The last two have enough weights to go by transforms.
  return {{3, 3, {0.05, 0.1, 0.05, 0.1, 0.4, 0.1, 0.05, 0.1, 0.05}},
          RandomKernel(3, 5),
          RandomKernel(4, 2),
          point_symmetric,
          RandomKernel(23, 22)};
}

TEST(ImageBlur, IsConvolutionWithMirroredEdgesAndHasAnAdjoint) {
  for (const BlurKernel& kernel : Kernels()) {
    for (const ImageShape& shape : kShapes) {
      SCOPED_TRACE(testing::Message()
                   << kernel.rows << " on " << shape.height << 'x' << shape.width);
      const Samples image = Draws(shape.samples(), 1);
      const Samples other = Draws(shape.samples(), 2);
      Samples blurred = image;
      Samples adjoint = other;
      Blur<double> blur(shape, kernel);
      blur.Apply(blurred.data(), blurred.data());
      blur.ApplyAdjoint(adjoint.data(), adjoint.data());
      EXPECT_LT(Distance(blurred, PlainBlur(shape, kernel, image)), 1e-13);
      EXPECT_NEAR(Dot(blurred, other), Dot(image, adjoint), 1e-11);

      std::vector<float> single(image.begin(), image.end());
      Blur<float>(shape, kernel).Apply(single.data(), single.data());
      EXPECT_LT(Distance(blurred, {single.begin(), single.end()}), 1e-5);
    }
  }
}

TEST(ImageBlur, SolvesWithABoundThatIsExactForASymmetricKernel) {
  for (const BlurKernel& kernel : Kernels()) {
    for (const ImageShape& shape : kShapes) {
      Blur<double> blur(shape, kernel);
      const Samples right = Draws(shape.samples(), 1);
      Samples x(right.size());
      Samples blurred(right.size());
      blur.Solve({1, 0.1, 0.01}, right.data(), x.data());
      blur.Apply(x.data(), blurred.data());
      const Samples gradient = PlainGradient(shape, x);
      const double energy =
          Dot(blurred, blurred) + 0.1 * Dot(gradient, gradient) + 0.01 * Dot(x, x);
      EXPECT_LE(energy, (1 + 1e-12) * Dot(x, right));
      EXPECT_EQ(energy > (1 - 1e-12) * Dot(x, right), blur.IsSymmetric());
    }
  }
}

TEST(ImageForms, GradientsMatchFiniteDifferences) {
  const ImageShape shape{6, 7, 2};
  const Dataset dataset = AsDataset(shape, Draws(shape.samples(), 1), RandomKernel(3, 2));
  for (const char* name : {"denoise", "deblur"}) {
    const Restoration problem = *Restoration::From({name}, dataset, dataset.annex);
    const ProximalView view = MakeProximalView(problem, 0.1, problem.Untouched());
    const Vector x = AsVector(Draws(view.start.size(), 2));
    const Vector step = 1e-5 * AsVector(Draws(x.size(), 3));
    Vector gradient;
    view.form->SmoothValue(x, &gradient);
    EXPECT_NEAR(
        view.form->SmoothValue(x + step, nullptr) - view.form->SmoothValue(x - step, nullptr),
        2 * gradient.dot(step), 1e-11);
  }
}

TEST(ImageSweep, TilesAndThreadsChangeNothing) {
  for (const ImageShape& shape : {ImageShape{40, 700, 1}, {45, 37, 3}, {9, 17, 2}, {30, 1, 1}}) {
    const Samples observed = Noisy(Scene(shape), 0.1);
    const auto swept = [&](int threads, int updates) {
      SetThreads(threads);
      const auto engine =
          MakeSweep(shape, std::span(observed), 0.2, {{Tensor::Of(observed)}}, Precision::kDouble);
      Reading reading;
      while (engine->age() < 30) reading = engine->Run(updates);
      Samples image = SamplesOf(engine->estimate().image);
      EXPECT_NEAR(
          reading.objective,
          MeanSquare(image, observed) * shape.samples() / 2 + 0.2 * PlainVariation(shape, image),
          1e-9);
      return image;
    };
    EXPECT_LT(Distance(swept(1, 1), swept(2, Engine::kMostUpdates)), 1e-14);
  }
}

}  // namespace
}  // namespace nadir::imaging
