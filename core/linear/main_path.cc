#include "core/linear/main_path.h"

#include <fmt/core.h>

#include "core/direct/least_norm.h"
#include "core/driver/path_recorder.h"
#include "core/forms/certifier.h"
#include "core/types/catalogue.h"
#include "core/types/online_state.h"
#include "core/types/wording.h"

namespace nadir {
namespace {

constexpr const char* kLambdas = "checkpoint.lambdas";
constexpr const char* kPosition = "checkpoint.position";

Fit FitOf(const Outcome& outcome, double lambda, const Instance& instance) {
  Fit fit = instance.ToFit(outcome.point);
  fit.lambda = lambda;
  fit.objective = outcome.certificate.objective;
  fit.gap = outcome.certificate.gap;
  fit.iterations = outcome.iterations;
  return fit;
}

std::string UnboundedNote(const Spec& spec, const Encoding& encoding, Indices features) {
  constexpr size_t kMostNamed = 6;
  std::erase(features, encoding.features);
  if (features.empty())
    return "No best model exists: every count is 0, so the intercept falls without limit.";
  std::vector<std::string> names;
  if (features.size() <= kMostNamed) {
    for (const Index j : features) names.push_back(Quoted(encoding.FeatureName(j)));
  }
  return fmt::format(
      "No best model exists, because {} can {}: coefficients grow without limit. {}",
      names.empty() ? "the columns" : Listed(names),
      ResponseOf(spec) == ResponseKind::kCount ? "single out rows whose counts are all 0"
                                               : "separate the classes",
      PenaltyName(spec) == "none" ? "Add a penalty, such as --penalty l2 --cv 10."
                                  : "Put every column under the penalty, with a lambda above 0.");
}

// On nearly dependent columns without a penalty, a gap is mostly rounding, and one check among many
// may be small by luck. So the fit is certified again as it is stored. If the two gaps disagree, it
// takes the most that rounding can make of them.
void AllowForStorage(const Instance& instance, Fit& fit) {
  constexpr double kNegligibleGap = 1e-8;
  const Composite form = instance.form();
  const Point stored = instance.FromFit(fit);
  Block duals;
  form.loss.Value(form.Scores(stored), &duals);
  const DualProjection projection(form);
  const double size = projection.Size(duals);
  double doubt = 0;
  for (Index s = 0; s < stored.values.size(); ++s)
    doubt += 2 * std::abs(stored.values[s]) * projection.Rounding(stored.variables[s], size);
  if (!(doubt > kNegligibleGap * fit.objective)) return;
  const double gap = Certifier(form).Certify(stored, fit.lambda).gap;
  if (std::abs(gap - fit.gap) > kNegligibleGap + 1e-3 * fit.gap)
    fit.gap = std::min(std::max(gap, fit.gap) + doubt / fit.objective, 1.0);
}

// Takes over the checkpoint's lambdas and finished fits. False if it does not hold together.
bool Resume(const Model& checkpoint, const Instance& instance, std::vector<double>& lambdas,
            Path& path, Model& model) {
  const std::span<const double> saved = StoredArray(checkpoint.state, kLambdas);
  const std::span<const double> position = StoredArray(checkpoint.state, kPosition);
  if (position.size() != 2 || checkpoint.path.size() > saved.size()) return false;
  const bool is_whole = position[0] == static_cast<double>(saved.size());
  lambdas.assign(saved.begin(), saved.end());
  model.path = checkpoint.path;
  const Fit& last = checkpoint.path.back();
  if (!is_whole) model.path.pop_back();
  path.Resume({model.path.size(),
               static_cast<Ending>(position[1]),
               {.point = instance.FromFit(last), .iterations = last.iterations}});
  return true;
}

}  // namespace

void NotePosition(const Path::Position& position, std::span<const double> lambdas,
                  SolverState& state) {
  state[kLambdas].assign(lambdas.begin(), lambdas.end());
  state[kPosition] = {static_cast<double>(position.solved), static_cast<double>(position.gravest)};
}

Ending SolvePath(const Instance& instance, std::optional<Point> warm_start, const Monitor& monitor,
                 Model& model) {
  const Spec& spec = model.spec;
  Summary& summary = model.summary;
  Path path(spec, instance.form(), monitor);
  std::vector<double> lambdas = path.Lambdas();
  const Model* checkpoint = monitor.resume();
  const bool resumes = checkpoint != nullptr && Resume(*checkpoint, instance, lambdas, path, model);
  const bool was_whole = model.path.size() == lambdas.size();
  path.SetState(model.state);
  if (warm_start && !resumes) path.WarmStart(*std::move(warm_start), lambdas[0]);
  summary.algorithm = path.algorithm();
  if (!instance.form().penalty.IsConvex(lambdas[0]))
    summary.certificate = CertificateKind::kStationarity;
  if (lambdas.size() == 1) model.chosen = 0;

  Journal journal(monitor, spec.solver.full_trace);
  const auto take_state = [&](Model& into) {
    for (auto& [name, values] : path.State()) into.state[name] = std::move(values);
    into.trace = journal.trace();
  };
  path.OnCheckpoint([&](const Path::Position& position) {
    Model copy = model;
    copy.path.push_back(FitOf(position.next, lambdas[position.solved], instance));
    take_state(copy);
    NotePosition(position, lambdas, copy.state);
    copy.encoding = instance.CopyEncoding();
    SaveCheckpoint(std::move(copy), monitor);
  });
  // What these rows leave open, other batches may have settled.
  const bool is_online = spec.method.epochs || model.state.contains(kStepCount);
  // A factorisation allows for rounding itself.
  const bool is_iterative =
      NamesAlgorithm(spec) && path.algorithm() != "direct" && path.algorithm() != "lanczos";
  LeastNorm least_norm(spec, instance.form(), path.algorithm(), monitor);
  bool is_unproven = false;
  Outcome gravest = path.Run(lambdas, &journal, [&](Outcome outcome) {
    const double lambda = lambdas[model.path.size()];
    if (!is_online) least_norm.Apply(lambda, outcome);
    Fit& fit = model.path.emplace_back(FitOf(outcome, lambda, instance));
    if (lambda > 0 || outcome.ending > Ending::kOutOfIterations || !is_iterative) return;
    AllowForStorage(instance, fit);
    is_unproven = fit.gap > Tolerance(spec);
  });
  if (is_unproven) gravest.ending = std::max(gravest.ending, Ending::kStalled);
  take_state(model);
  least_norm.AddNote(instance.encoding(), summary.notes);
  Conclude(gravest, monitor, model);
  if (gravest.ending == Ending::kNoOptimum)
    summary.notes.push_back(UnboundedNote(spec, instance.encoding(), gravest.certificate.receding));
  if (was_whole) summary.notes = checkpoint->summary.notes;
  return gravest.ending;
}

}  // namespace nadir
