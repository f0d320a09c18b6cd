#include "core/svm/path.h"

#include <algorithm>

#include "core/driver/path_recorder.h"
#include "core/prediction/confusion.h"
#include "core/svm/support.h"
#include "core/svm/warm_start.h"
#include "core/tuning/outcomes.h"
#include "core/types/status.h"
#include "core/types/wording.h"

namespace nadir::svm {
namespace {

// A model's path is in this order: the smoothest fit first. It is solved gamma by gamma.
using Place = std::pair<double, double>;
Place PlaceOf(const Fit& fit) { return {Setting::Of(fit).c, Setting::Of(fit).gamma}; }

void Insert(Fit fit, std::vector<Fit>& path) {
  const auto after = std::ranges::upper_bound(path, PlaceOf(fit), {}, PlaceOf);
  path.insert(after, std::move(fit));
}

std::string InfeasibleNote(const Spec& spec, const Training& training, const Standings& standings) {
  const auto found = std::ranges::find(standings.outcomes, Ending::kNoOptimum, &Outcome::ending);
  const Duel duel = training.duels[found - standings.outcomes.begin()];
  const std::vector<std::string>& labels = training.encoding.labels;
  return fmt::format(
      "No {} separates class {} from {}, so there is no hard margin. Leave out --hard-margin, and "
      "price the errors with --C.",
      HasKernel(spec) ? "surface of this kernel"
                      : (spec.linear.no_intercept ? "plane through the origin" : "plane"),
      Quoted(labels[duel.positive]),
      duel.negative == Duel::kTheRest ? "the rest" : "class " + Quoted(labels[duel.negative]));
}

// An empty model must not pass for the best so far, nor replace the file that the start came from.
absl::Status CheckStartWasKept(const Starts& starts, const Monitor& monitor, const Model& model) {
  const auto is_empty = [](const Point& point) { return IsEmpty(point); };
  if (!HasKernel(model.spec) || model.path.size() > 1 || model.path[0].iterations > 0 ||
      !SupportOf(model.path).empty() || std::ranges::all_of(starts.points, is_empty)) {
    return absl::OkStatus();
  }
  if (monitor.Seconds() < model.spec.solver.time_limit.value_or(kInfinity))
    return absl::CancelledError("cancelled before the warm start was scored, so there is no model");
  return absl::DeadlineExceededError(
      "the time limit passed before the warm start was scored; raise --time-limit");
}

// The solve on all rows.
class MainPath {
 public:
  MainPath(const Training& training, const Monitor& monitor, Model& model)
      : spec_(model.spec),
        training_(training),
        monitor_(monitor),
        model_(model),
        journal_(monitor, spec_.solver.full_trace) {}

  // Returns the gravest ending.
  Ending Run(const Starts& starts) {
    const std::vector<double> costs = CostsOf(spec_);
    const std::vector<double> gammas = RisingGammas(spec_, training_.features.columns);
    const std::vector<Goal> goals = GoalsOf(spec_);
    const size_t count = costs.size() * gammas.size();
    if (count == 1) model_.chosen = 0;
    if (monitor_.resume() != nullptr)
      model_.summary.algorithm = monitor_.resume()->summary.algorithm;
    for (size_t g = 0; g < gammas.size() && gravest_ < Ending::kStopped; ++g) {
      const auto rows = static_cast<double>(training_.rows.size());
      Tournament tournament(spec_, training_, SettingsOf(spec_, gammas[g], rows), monitor_);
      tournament.StartFrom(starts.points, starts.states);
      for (size_t k = 0; k < costs.size() && gravest_ < Ending::kStopped; ++k) {
        journal_.SetPlace(spec_, "fit", model_.path.size(), count);
        Reach(tournament, {costs[k], gammas[g]}, std::span(goals).subspan(k), count == 1);
      }
    }
    model_.trace = journal_.trace();
    Conclude({.certificate = {.optimum = Optimum::kInfeasible}, .ending = gravest_}, monitor_,
             model_);
    return gravest_;
  }

  // `model` is a copy of the one so far.
  void SaveCheckpoint(Model model) const {
    model.trace = journal_.trace();
    if (HasKernel(spec_)) StoreSupport(training_, model);
    nadir::SaveCheckpoint(std::move(model), monitor_);
  }

  // The class that the main fit predicts for each row of positive weight. Interruptible.
  std::vector<int32_t> TrainingPredictions() {
    std::vector<int32_t> classes = std::move(settled_[PlaceOf(model_.MainFit())]);
    Indices open;
    std::ranges::copy_if(training_.rows, std::back_inserter(open),
                         [&](Index i) { return classes[i] < 0; });
    if (open.empty()) return classes;
    CheckInterrupt();
    const std::vector<int32_t> rest =
        FavouredClasses(Decisions(spec_, training_, model_.MainFit(), open), std::ssize(open));
    for (size_t k = 0; k < open.size(); ++k) classes[open[k]] = rest[k];
    return classes;
  }

 private:
  void Reach(Tournament& tournament, Setting setting, std::span<const Goal> goals, bool is_only) {
    if (const Model* checkpoint = monitor_.resume()) {
      const auto saved =
          std::ranges::find(checkpoint->path, Place(setting.c, setting.gamma), PlaceOf);
      if (saved != checkpoint->path.end()) {
        tournament.Resume(OutcomesOf(spec_, training_, *saved),
                          UnpackStates(checkpoint->state, training_.duels.size()));
      }
    }
    const auto add = [&](const Standings& standings, Model& model) {
      Insert(ToFit(spec_, training_, setting, standings.outcomes), model.path);
      Summary& summary = model.summary;
      summary.violation = std::max(summary.violation, Combined(standings.outcomes).violation);
      if (!tournament.algorithm().empty()) summary.algorithm = tournament.algorithm();
    };
    const auto checkpoint = [&](const Standings& standings) {
      Model copy = model_;
      add(standings, copy);
      PackStates(standings.states, copy.state);
      SaveCheckpoint(std::move(copy));
    };
    const Audience audience{journal_, checkpoint};
    const Standings& standings = tournament.Play(goals, &audience);
    gravest_ = std::max(gravest_, standings.Gravest());
    if (gravest_ == Ending::kStopped && !model_.path.empty() && !standings.AllBegun()) return;
    if (gravest_ == Ending::kStopped) FillIn(tournament, standings, setting.lambda());
    add(standings, model_);
    settled_[{setting.c, setting.gamma}] = SettledClasses(training_, standings.scores);
    if (is_only && LearnsOnline(spec_, training_.duels)) PackStates(standings.states, model_.state);
    if (gravest_ == Ending::kNoOptimum)
      model_.summary.notes.push_back(InfeasibleNote(spec_, training_, standings));
  }

  // An empty model would give all its votes to one class.
  void FillIn(Tournament& tournament, const Standings& standings, double lambda) {
    const Index duels = training_.duels.size();
    const Index empty = std::ranges::count_if(standings.outcomes, WasLeftEmpty);
    // CheckStartWasKept must see that nothing came of a warm start.
    if (duels == 1 || empty == 0 || (empty == duels && monitor_.hooks().warm_start != nullptr))
      return;
    const Index sketched = lambda > 0 ? tournament.SketchEmptyModels(lambda) : 0;
    model_.summary.notes.push_back(fmt::format(
        "The stop came before {} of the {} two-class models: {} rough, from a few rows of each "
        "class, and {} empty. Go on with --warm-start before you rely on the predictions.",
        empty, duels, sketched, empty - sketched));
  }

  const Spec& spec_;
  const Training& training_;
  const Monitor& monitor_;
  Model& model_;
  Journal journal_;
  Ending gravest_ = Ending::kConverged;
  std::map<Place, std::vector<int32_t>> settled_;
};

}  // namespace

absl::Status SolvePath(const Dataset& dataset, const Examples& examples, const Folds& folds,
                       const Starts& starts, const Monitor& monitor, Model& model) {
  MainPath path(examples.training, monitor, model);
  const Ending gravest = path.Run(starts);
  if (gravest == Ending::kStopped) NADIR_RETURN_IF_ERROR(CheckStartWasKept(starts, monitor, model));
  if (folds.count > 0 && gravest < Ending::kDiverged) {
    const auto save = [&](Model copy) { path.SaveCheckpoint(std::move(copy)); };
    NADIR_RETURN_IF_ERROR(
        CrossValidate(folds, SvmFolds{model.spec, dataset, examples, folds}, monitor, model, save));
  }
  if (HasKernel(model.spec)) StoreSupport(examples.training, model);
  if (gravest == Ending::kNoOptimum) return absl::OkStatus();
  try {
    const InterruptScope scope(monitor.should_stop());
    const double accuracy = AddTrainingConfusion(model.spec, dataset, *examples.observations,
                                                 path.TrainingPredictions(), model.annex);
    model.scores.push_back({"training", "accuracy", accuracy});
  } catch (const Interrupted&) {
    model.summary.notes.emplace_back("The stop left no time to score the training rows.");
  }
  if (const auto& curve = model.cross_validation)
    model.scores.push_back({"cross-validation", curve->measure, curve->mean[*model.chosen]});
  return absl::OkStatus();
}

absl::StatusOr<FoldPath> SvmFolds::operator()(const FoldRequest& request) const {
  const Monitor& monitor = request.monitor;
  const HeldOut held_out(spec, *examples.observations, folds, request.fold);
  NADIR_ASSIGN_OR_RETURN(const Training training,
                         Training::Make(spec, dataset, *examples.observations,
                                        held_out.TrainingWeights(), examples.check));
  const std::vector<double> costs = CostsOf(spec);
  const std::vector<double> gammas = RisingGammas(spec, examples.training.features.columns);
  const std::vector<Goal> goals = GoalsOf(spec);
  const auto sharers = static_cast<double>(std::min<int64_t>(monitor.ClaimCores(), folds.count));
  const auto rows = static_cast<double>(training.rows.size());
  FoldPath path{.result = {.weight = held_out.total_weight()}};
  std::vector<double> measures(costs.size() * gammas.size());
  for (size_t g = 0; g < gammas.size(); ++g) {
    Tournament tournament(spec, training, SettingsOf(spec, gammas[g], rows, sharers), monitor);
    for (size_t k = 0; k < costs.size(); ++k) {
      const Standings& standings = tournament.Play(std::span(goals).subspan(k), nullptr);
      if (standings.Gravest() >= Ending::kStopped) return path;
      path.converged &= EndedWell(spec, standings.Gravest());
      const Fit fit = ToFit(spec, training, {costs[k], gammas[g]}, standings.outcomes);
      try {
        const InterruptScope scope(monitor.should_stop());
        measures[k * gammas.size() + g] =
            held_out.Measure(Decisions(spec, training, fit, held_out.rows()));
      } catch (const Interrupted&) {
        return path;
      }
      request.after_fit();
    }
  }
  path.result.measures = std::move(measures);
  return path;
}

}  // namespace nadir::svm
