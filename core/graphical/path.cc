#include "core/graphical/path.h"

#include <fmt/core.h>

#include "core/driver/path_recorder.h"
#include "core/graphical/by_component.h"
#include "core/tuning/cross_validation.h"
#include "core/types/catalogue.h"

namespace nadir::graphical {
namespace {

// Falling. The default path starts where the graph has no edge.
std::vector<double> Lambdas(const Spec& spec, const Problem& problem, int64_t rows) {
  const bool is_wide = spec.matrix.covariance ? problem.is_singular : rows <= problem.size();
  const double largest = problem.largest.maxCoeff() > 0 ? problem.largest.maxCoeff() : 1;
  return LambdaPath(spec, largest, kDefaultLambdas, is_wide ? 0.05 : 0.01);
}

Fit FitOf(Graph x, double lambda, const Array& scales) {
  Fit fit{.lambda = lambda,
          .quantities = {{"edges", static_cast<double>(x.edges.size())},
                         {"components", static_cast<double>(CountComponents(x))}}};
  fit.annex = ToAnnex(Rescaled(std::move(x), scales.inverse()));
  return fit;
}

std::string UnboundedNote(double lambda) {
  return lambda == 0 ? "No best model exists at lambda 0, because the covariance is singular: some "
                       "variable is constant or a combination of others, as one always is without "
                       "more rows than variables. Give a lambda above 0."
                     : "No best model exists, because a variable has no variance and the diagonal "
                       "is not penalised. Leave the variable out with --ignore.";
}

}  // namespace

Graph Rescaled(Graph x, const Array& factors) {
  for (Index j = 0; j < x.size(); ++j) x.diagonal[j] *= factors[j] * factors[j];
  for (auto& [i, j, value] : x.edges) value *= factors[i] * factors[j];
  return x;
}

Ending SolvePath(const Problem& problem, const Array& scales, const Monitor& monitor,
                 Model& model) {
  const Spec& spec = model.spec;
  const std::vector<double> lambdas = Lambdas(spec, problem, model.summary.rows);
  if (lambdas.size() == 1) model.chosen = 0;
  PathRecorder recorder(monitor, model);
  ByComponent algorithm(problem, spec, monitor);
  if (spec.solver.full_trace) algorithm.CheckEveryStep();
  if (const Fit* fit = recorder.unfinished()) {
    algorithm.StartFrom(Rescaled(GraphOf(fit->annex), scales), fit->lambda, fit->iterations);
  } else if (const Model* warm = monitor.hooks().warm_start) {
    const Fit& main = warm->MainFit();
    algorithm.StartFrom(Rescaled(GraphOf(main.annex), scales), main.lambda, 0);
  }
  Ending ending = Ending::kConverged;
  for (size_t k = model.path.size(); k < lambdas.size() && ending < Ending::kStopped; ++k) {
    // A checkpoint's lambda stands, though another number of threads may round S otherwise.
    const Goal goal{recorder.unfinished() ? recorder.unfinished()->lambda : lambdas[k],
                    Tolerance(spec)};
    recorder.journal().SetPlace(spec, "lambda", k, lambdas.size());
    algorithm.Begin({&goal, 1});
    const auto to_fit = [&](const Point& point) {
      return FitOf(GraphOf(point.parts), goal.lambda, scales);
    };
    ending = recorder.Reach(algorithm, ByComponent::CertificateOf, to_fit).ending;
  }
  if (ending == Ending::kNoOptimum)
    model.summary.notes.push_back(UnboundedNote(model.path.back().lambda));
  return ending;
}

void StopBeforeStart(const Array& variances, const Array& scales, const Monitor& monitor,
                     Model& model) {
  Conclude({.ending = Ending::kStopped}, monitor, model);
  if (const Model* checkpoint = monitor.resume()) {
    model.path = checkpoint->path;
    return;
  }
  const std::vector<double>& given = model.spec.linear.lambda;
  const double lambda = given.empty() ? variances.maxCoeff() : std::ranges::max(given);
  const Array sums = variances + (model.spec.matrix.no_penalize_diagonal ? 0 : lambda);
  const Array diagonal = (sums > 0).select(sums.inverse(), 1);
  Fit& fit = model.path.emplace_back(FitOf({{diagonal.begin(), diagonal.end()}}, lambda, scales));
  fit.objective = (sums * diagonal - diagonal.log()).sum();
  fit.gap = kInfinity;
}

}  // namespace nadir::graphical
