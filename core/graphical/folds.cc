#include "core/graphical/folds.h"

#include <numbers>

#include "core/graphical/by_component.h"
#include "core/types/catalogue.h"

namespace nadir::graphical {
namespace {

// The objective at X gives its determinant. `test` has the held-out rows' moments.
double Deviance(const Problem& problem, const Rows& rows, const Block& test, double lambda,
                const Graph& x, double objective) {
  const Block& s = problem.covariance;
  const Array scales = rows.Scales();
  double deviance = objective;
  for (Index j = 0; j < x.size(); ++j) {
    deviance += (test(j, j) - s(j, j) - (problem.penalizes_diagonal ? lambda : 0)) * x.diagonal[j];
    deviance += rows.IsConstant(j) ? std::log(x.diagonal[j])
                                   : std::log(2 * std::numbers::pi) + 2 * std::log(scales[j]);
  }
  for (const auto& [i, j, value] : x.edges)
    deviance += 2 * ((test(i, j) - s(i, j)) * value - lambda * std::abs(value));
  return deviance;
}

}  // namespace

absl::StatusOr<FoldPath> FoldProblem::operator()(const FoldRequest& request) const {
  const HeldOut held_out(spec, observations, folds, request.fold);
  std::vector<double> weights = held_out.TrainingWeights();
  const auto made = Rows::Make(spec, dataset, observations, weights);
  if (!made.ok()) return made.status();
  const Rows& rows = **made;
  FoldPath path{{.weight = held_out.total_weight()}};
  for (size_t i = 0; i < weights.size(); ++i) weights[i] = observations.weights[i] - weights[i];
  Problem problem;
  Block test;
  try {
    const InterruptScope scope(request.monitor.should_stop());
    problem = rows.MakeProblem(spec);
    test = rows.Moments(weights);
  } catch (const Interrupted&) {
    return path;
  }
  for (Index j = 0; j < problem.size(); ++j) {
    if (rows.IsConstant(j)) problem.covariance(j, j) = 1;
  }

  ByComponent algorithm(problem, spec, request.monitor);
  for (const double lambda : request.lambdas) {
    const Goal goal{lambda, Tolerance(spec)};
    algorithm.Begin({&goal, 1});
    const Outcome outcome =
        Drive(algorithm, ByComponent::CertificateOf, goal.tolerance, MaxIterations(spec),
              request.monitor, [](double, std::optional<double>) {});
    if (outcome.ending == Ending::kStopped) break;
    // A likelihood without a maximum gives new rows no probability.
    const bool is_unbounded = outcome.ending == Ending::kNoOptimum;
    path.converged &= is_unbounded || EndedWell(spec, outcome.ending);
    path.result.measures.push_back(is_unbounded ? kInfinity
                                                : Deviance(problem, rows, test, lambda,
                                                           GraphOf(outcome.point.parts),
                                                           outcome.certificate.objective));
    request.after_fit();
  }
  return path;
}

}  // namespace nadir::graphical
