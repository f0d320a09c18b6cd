#include "core/linear/main_path.h"

#include <fmt/core.h>

#include "core/direct/least_norm.h"
#include "core/linear/checkpoint.h"
#include "core/types/catalogue.h"
#include "core/types/wording.h"

namespace nadir {
namespace {

constexpr const char* kLambdas = "checkpoint.lambdas";
constexpr const char* kPosition = "checkpoint.position";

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
      spec.problem == "poisson" ? "single out rows whose counts are all 0" : "separate the classes",
      PenaltyName(spec) == "none" ? "Add a penalty, such as --penalty l2 --cv 10."
                                  : "Put every column under the penalty, with a lambda above 0.");
}

// Takes over the checkpoint's lambdas and finished fits. False if it does not hold together.
bool Resume(const Model& checkpoint, const Instance& instance, std::vector<double>& lambdas,
            Path& path, Model& model) {
  const std::span<const double> saved = Saved(checkpoint.state, kLambdas);
  const std::span<const double> position = Saved(checkpoint.state, kPosition);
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
    SaveCheckpoint(std::move(copy), instance, monitor);
  });
  // What these rows leave open, other batches may have settled.
  const bool is_online = spec.method.epochs || model.state.contains(kStepCount);
  LeastNorm least_norm(spec, instance.form(), path.algorithm(), monitor);
  const Outcome gravest = path.Run(lambdas, &journal, [&](Outcome outcome) {
    const double lambda = lambdas[model.path.size()];
    if (!is_online) least_norm.Apply(lambda, outcome);
    model.path.push_back(FitOf(outcome, lambda, instance));
  });
  take_state(model);
  least_norm.AddNote(instance.encoding(), summary.notes);
  Conclude(gravest, monitor, model);
  if (gravest.ending == Ending::kNoOptimum)
    summary.notes.push_back(UnboundedNote(spec, instance.encoding(), gravest.certificate.receding));
  if (was_whole) summary.notes = checkpoint->summary.notes;
  return gravest.ending;
}

}  // namespace nadir
