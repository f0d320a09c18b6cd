#include "core/svm/sketch.h"

#include <algorithm>

namespace nadir::svm {
namespace {

constexpr Index kRowsOfAClass = 32;
constexpr double kRoughGap = 0.02;
constexpr int64_t kMostIterations = 50;

// Evenly spread, and rising.
Indices SamplePositions(const Vector& signs) {
  Indices positions;
  for (const double sign : {-1, 1}) {
    const Index count = (signs.array() == sign).count();
    for (Index i = 0, seen = 0; i < signs.size(); ++i) {
      if (signs[i] == sign && seen++ * kRowsOfAClass % count < kRowsOfAClass)
        positions.push_back(i);
    }
  }
  std::sort(positions.begin(), positions.end());
  return positions;
}

TwoClasses Sample(const TwoClasses& all, IndexSpan positions) {
  TwoClasses sample{{}, Gather(all.signs, positions), Gather(all.weights, positions)};
  for (const Index i : positions) sample.rows.push_back(all.rows[i]);
  const auto weight_of = [](const TwoClasses& classes, double sign) {
    return (classes.signs.array() == sign).select(classes.weights, 0).sum();
  };
  const double negative = weight_of(all, -1) / weight_of(sample, -1);
  const double positive = weight_of(all, 1) / weight_of(sample, 1);
  for (Index k = 0; k < sample.signs.size(); ++k)
    sample.weights[k] *= sample.signs[k] > 0 ? positive : negative;
  return sample;
}

}  // namespace

Outcome Sketch(const PreparedRows& prepared, const TwoClasses& classes, bool has_kernel,
               double lambda, const Monitor& monitor) {
  Indices positions = SamplePositions(classes.signs);
  const std::unique_ptr<BinaryProblem> problem = prepared.Pose(Sample(classes, positions));
  const std::unique_ptr<Algorithm> algorithm = problem->MakeAlgorithm(problem->Fastest(lambda), {});
  const Goal goal{lambda, kRoughGap};
  algorithm->Begin({&goal, 1});
  const auto certify = [&](const Point& point) { return problem->Certify(point, lambda); };
  Point point = Drive(*algorithm, certify, kRoughGap, kMostIterations, monitor,
                      [](double, std::optional<double>) {})
                    .point;
  point.dual = Vector();
  if (has_kernel) {
    positions.push_back(classes.signs.size());  // The intercept.
    for (Index& variable : point.variables) variable = positions[variable];
  }
  Certificate certificate = prepared.Pose(classes)->Certify(point, lambda);
  return {std::move(point), std::move(certificate)};
}

}  // namespace nadir::svm
