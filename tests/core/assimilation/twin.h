// Twin experiments, on models that are written out plainly here.
#pragma once

#include <functional>
#include <random>

#include "core/types/dataset.h"
#include "core/types/spec.h"

namespace nadir::twin {

using State = std::vector<double>;
using Stepper = std::function<State(const State&)>;

inline State Plus(State x, double weight, const State& y) {
  for (size_t i = 0; i < x.size(); ++i) x[i] += weight * y[i];
  return x;
}

inline State Noise(size_t size, unsigned seed) {
  std::mt19937 random(seed);
  std::normal_distribution<double> normal;
  State noise(size);
  for (double& value : noise) value = normal(random);
  return noise;
}

inline State LorenzStep(const State& x) {
  const auto slope = [n = x.size()](const State& y) {
    State f(n);
    for (size_t i = 0; i < n; ++i)
      f[i] = (y[(i + 1) % n] - y[(i + 2 * n - 2) % n]) * y[(i + n - 1) % n] - y[i] + 8;
    return f;
  };
  constexpr double kDt = 0.05;
  const State k1 = slope(x);
  const State k2 = slope(Plus(x, kDt / 2, k1));
  const State k3 = slope(Plus(x, kDt / 2, k2));
  const State k4 = slope(Plus(x, kDt, k3));
  return Plus(x, kDt / 6, Plus(Plus(k1, 1, k4), 2, Plus(k2, 1, k3)));
}

inline State After(int steps, State x, const Stepper& step = LorenzStep) {
  for (int k = 0; k < steps; ++k) x = step(x);
  return x;
}

// Every other variable of the true run is observed at every other step, with a sigma of 0.3.
struct Twin {
  Twin(State start, int steps, const Stepper& step = LorenzStep)
      : truth(std::move(start)), background(Plus(truth, 1, Noise(truth.size(), 1))) {
    State x = truth;
    for (int k = 0; k <= steps; k += 2, x = step(step(x))) {
      const State seen = Plus(x, 0.3, Noise(x.size(), 100 + k));
      for (size_t i = 0; i < x.size(); i += 2) rows.insert(rows.end(), {1.0 * k, 1.0 * i, seen[i]});
    }
  }

  static Twin OfLorenz(size_t size, int steps) {
    return {After(200, Plus(State(size, 8), 1, Noise(size, 0))), steps};
  }

  Dataset Data() const {
    Dataset data{.rows = std::ssize(rows) / 3};
    data.matrix = DenseMatrix{.columns = 3, .values = data.Own(rows)};
    data.annex.arrays["background"] = Tensor::Of(background);
    return data;
  }

  State truth;
  State background;
  State rows;  // Step, index and value.
};

inline Spec SpecOf(const std::string& model) {
  return {.problem = "assimilate", .assimilation = {.model = model, .observation_sigma = 0.3}};
}

}  // namespace nadir::twin
