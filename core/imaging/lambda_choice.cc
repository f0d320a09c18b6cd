#include <map>
#include <random>

#include "core/imaging/algorithms.h"
#include "core/imaging/gradient.h"
#include "core/imaging/noise.h"

namespace nadir::imaging {
namespace {

// log(residual / noise) after a rough solve.
double ResidualExcess(const Restoration& problem, double lambda, double noise) {
  constexpr int64_t kMostUpdates = 3000;
  const auto engine =
      MakeEngine(problem, lambda, {problem.Untouched()}, problem.FirstPrecision(lambda));
  while (engine->Run(Engine::kMostUpdates).gap > (problem.deblurs() ? 1e-2 : 1e-3) &&
         engine->age() < kMostUpdates) {
  }
  const double misfit = problem.Misfit(engine->estimate().image.values);
  return std::log(misfit / static_cast<double>(problem.shape().samples()) / (noise * noise)) / 2;
}

// f less its lowest sample, in units of the noise. Of a large image, a mosaic of evenly spread
// tiles.
struct Excerpt {
  ImageShape shape;
  Planes<float> samples;

  Excerpt(const Restoration& problem, double noise) : shape(problem.shape()) {
    constexpr int64_t kTile = 128;
    constexpr int64_t kMostTiles = 6;
    const ImageShape& whole = problem.shape();
    shape.height = std::min(whole.height, kMostTiles * kTile);
    shape.width = std::min(whole.width, kMostTiles * kTile);
    const auto source = [](int64_t at, int64_t length, int64_t whole_length) {
      return at + at / kTile * (whole_length - length) / (kMostTiles - 1);
    };
    samples = Planes<float>(shape.samples());
    const auto fill = [&, lowest = problem.lowest()](auto observed) {
      for (int64_t row = 0; row < shape.channels * shape.height; ++row) {
        const int64_t y = source(row % shape.height, shape.height, whole.height);
        const auto* from = observed.data() + whole.Row(row / shape.height, y);
        for (int64_t x = 0; x < shape.width; ++x) {
          samples.data()[row * shape.width + x] =
              static_cast<float>((from[source(x, shape.width, whole.width)] - lowest) / noise);
        }
      }
    };
    std::visit(fill, problem.observed().values);
  }
};

// |u - f|^2 + 2 div u, which under noise of 1 differs from |u - truth|^2 by a constant on average.
// The divergence is measured along one random direction (Ramani, Blu and Unser).
class Risk {
 public:
  Risk(Excerpt excerpt, uint64_t seed)
      : shape_(excerpt.shape),
        plain_(std::move(excerpt.samples)),
        nudged_(Planes<float>::CopyOf(plain_.span())) {
    std::mt19937_64 random(seed);
    uint64_t bits = 0;
    for (int64_t i = 0; i < nudged_.size(); ++i, bits >>= 1) {
      if (i % 64 == 0) bits = random();
      nudged_.data()[i] += kNudge * (static_cast<float>(2 * (bits & 1)) - 1);
    }
  }

  double At(double lambda) const {
    const Tensor plain = Denoised(plain_, lambda);
    const Tensor nudged = Denoised(nudged_, lambda);
    return SumOverSamples(plain_.size(), [f = plain_.data(), g = nudged_.data(),
                                          u = plain.As<float>().data(),
                                          v = nudged.As<float>().data()](int64_t i) {
      return (u[i] - f[i]) * (u[i] - f[i]) + 2 / (kNudge * kNudge) * (g[i] - f[i]) * (v[i] - u[i]);
    });
  }

 private:
  static constexpr float kNudge = 0.1;

  // The same updates for both images, so that they differ by the nudge alone.
  Tensor Denoised(const Planes<float>& samples, double lambda) const {
    const auto engine =
        MakeSweep(shape_, samples.span(), lambda, {{samples.AsImage(shape_)}}, Precision::kSingle);
    const double updates = 25 * lambda / std::sqrt(static_cast<double>(shape_.channels));
    while (static_cast<double>(engine->age()) < updates) engine->Run(Engine::kMostUpdates);
    return engine->estimate().image;
  }

  ImageShape shape_;
  Planes<float> plain_;
  Planes<float> nudged_;
};

}  // namespace

double UsualLambda(const Restoration& problem, const Noise& noise) {
  // Smoothing also makes the channels' noise alike, so coupling them gains less.
  const double coupling = std::pow(problem.shape().channels, noise.is_smoothed ? 0.25 : 0.5);
  const double share =
      problem.deblurs() ? std::min(3 * noise.strength / problem.spread(), 0.8) : 0.8;
  return share * coupling * noise.strength * std::abs(problem.gain());
}

// Secant steps on log lambda, kept within the values known to lie on either side.
void MatchResidual(const Restoration& problem, double noise, double& lambda) {
  constexpr int kMostSolves = 16;
  constexpr double kLongestStep = 1.5;
  if (noise >= problem.spread()) {
    lambda = (1 + 1e-9) * NormsOf(problem.shape(), problem.Flat(1).field.values).largest;
    return;
  }
  lambda = UsualLambda(problem, {noise});
  // A residual below the true noise is only had by fitting the noise, which deblurring magnifies.
  const double least = std::log((problem.deblurs() ? 0.1 : 1e-3) * lambda);
  double below = -kInfinity;
  double above = kInfinity;
  double at = std::log(lambda);
  double excess = ResidualExcess(problem, lambda, noise);
  double slope = problem.deblurs() ? 0.08 : 0.3;
  for (int solves = 1; solves < kMostSolves && std::abs(excess) > 1e-3; ++solves) {
    (excess < 0 ? below : above) = at;
    double next = std::max(at - std::clamp(excess / slope, -kLongestStep, kLongestStep), least);
    if (std::abs(next - at) < 5e-3) return;
    if (next <= below || next >= above) next = (below + above) / 2;
    lambda = std::exp(next);
    const double next_excess = ResidualExcess(problem, lambda, noise);
    slope = std::max((next_excess - excess) / (next - at), 1e-3);
    at = next;
    excess = next_excess;
  }
}

// Walks downhill in steps of a factor 1.5, and ends at the vertex of a parabola.
void MinimizeRisk(const Restoration& problem, double noise, uint64_t seed, double& lambda) {
  constexpr int kFewestSteps = -10;
  constexpr int kMostSteps = 4;
  const double usual = lambda = UsualLambda(problem, {noise});
  const auto lambda_at = [&](double step) { return usual * std::pow(1.5, step); };
  const Risk risk(Excerpt(problem, noise), seed);
  std::map<int, double> known;
  const auto risk_at = [&](int step) {
    if (!known.contains(step)) known[step] = risk.At(lambda_at(step) / noise);
    return known[step];
  };
  int best = 0;
  const int direction = risk_at(-1) < risk_at(0) ? -1 : 1;
  while (risk_at(best + direction) < risk_at(best)) {
    best += direction;
    lambda = lambda_at(best);
    if (best == kFewestSteps || best == kMostSteps) return;
  }
  const double bend = risk_at(best - 1) - 2 * risk_at(best) + risk_at(best + 1);
  if (bend > 0) lambda = lambda_at(best + (risk_at(best - 1) - risk_at(best + 1)) / (2 * bend));
}

}  // namespace nadir::imaging
