// From a request to its model.
#include <fmt/format.h>

#include "core/assimilation/descent.h"
#include "core/assimilation/family.h"
#include "core/assimilation/plan.h"
#include "core/assimilation/remarks.h"
#include "core/assimilation/sketch.h"
#include "core/driver/path_recorder.h"
#include "core/types/assimilation.h"
#include "core/types/catalogue.h"
#include "core/types/status.h"

namespace nadir {
namespace assimilation {
namespace {

absl::Status CheckWarmStart(const Model& old, const Spec& spec, const Window& window) {
  if (old.spec.problem != spec.problem || old.spec.assimilation.model != spec.assimilation.model) {
    return Invalid("warm_start: that is no model of {} with --model {}; give one that is",
                   spec.problem, *spec.assimilation.model);
  }
  NADIR_RETURN_IF_ERROR(CheckModel(old));
  const std::vector<int64_t>& shape = old.annex.Find(kState)->shape;
  if (shape == window.system.grid.Shape()) return absl::OkStatus();
  return Invalid(
      "warm_start: that model has {} variables, and the background {}; give one as large",
      fmt::join(shape, " x "), fmt::join(window.system.grid.Shape(), " x "));
}

// Fills in the spec's defaults.
absl::StatusOr<Window> Prepare(Spec& spec, const Dataset& dataset, const Model* warm_start,
                               const Dynamics* custom) {
  AssimilationOptions& options = spec.assimilation;
  options = WithDefaults(options);
  NADIR_ASSIGN_OR_RETURN(Window window, Window::Of(spec, dataset, dataset.annex, custom));
  if (!window.readings.has_own_sigmas)
    options.observation_sigma = options.observation_sigma.value_or(1);
  if (!HasAttachment(dataset.annex, "background_covariance"))
    options.background_sigma = options.background_sigma.value_or(1);
  if (warm_start != nullptr) NADIR_RETURN_IF_ERROR(CheckWarmStart(*warm_start, spec, window));
  if (custom == nullptr) return window;
  if (spec.solver.algorithm == "conjugate-gradient" && !custom->IsLinear()) {
    return OptionError("algorithm", "conjugate-gradient needs a linear model; use lbfgs");
  }
  NADIR_RETURN_IF_ERROR(CheckDynamics(*custom, window.system.background));
  return window;
}

// Adds the arrays that do not depend on the analysis.
absl::Status AddBackgroundRun(const Window& window, Annex& annex) {
  AddShownReadings(window, annex);
  Cost cost(window, window.steps(), 1);
  AddRun(cost, Vector::Zero(cost.size()), *annex.Find(kWatched), false, annex);
  return cost.value() < kInfinity ? absl::OkStatus() : BackgroundOverflows(cost);
}

class Analysis {
 public:
  Analysis(Window& window, const Monitor& monitor, Model& model)
      : window_(window), monitor_(monitor), model_(model) {}

  absl::Status Run() {
    try {
      const InterruptScope scope(monitor_.should_stop());
      NADIR_RETURN_IF_ERROR(window_.covariance.Factor(model_.summary.notes));
      plan_ = PlanFor(window_);
      cost_.emplace(window_, window_.steps(), plan_.keep);
      judge_.emplace(*cost_);
      judge_->Certify(FirstControl());
    } catch (const Interrupted&) {
      StopAtStart();
      return absl::OkStatus();
    }
    std::erase_if(plan_.horizons, [&](Index steps) { return steps <= fitted_steps_; });
    PathRecorder recorder(monitor_, model_);
    Start start = recorder.StartAt({});
    // A longer memory saves many steps, and costs little while it fits the cache.
    if (!NamesAlgorithm(model_.spec))
      start.method.history = std::clamp<Index>(60'000 / cost_->size(), 10, 100);
    Descent descent(model_.summary.algorithm, *cost_, *judge_, plan_.horizons, start, monitor_);
    const Goal goal{0, Tolerance(model_.spec)};
    descent.Begin({&goal, 1});
    const auto certify = [&](const Point& point) {
      const InterruptScope unstoppable(nullptr);
      return judge_->Certify(point.Dense(cost_->size()));
    };
    const Outcome outcome = recorder.Reach(descent, certify, [&](const Point& point) {
      return FitOf(point.Dense(cost_->size()), std::max(fitted_steps_, descent.fitted_steps()));
    });
    AddRemarks(window_, plan_, outcome.ending, model_);
    return absl::OkStatus();
  }

 private:
  double BackgroundObjective() const { return (*model_.annex.Find(kTerms))[kObservationTerm]; }

  // A checkpoint's, else the warm start's, else the background's.
  Vector FirstControl() {
    const Model* old = monitor_.earlier();
    if (old != nullptr) {
      const Annex& arrays = old->MainFit().annex;
      const Tensor& states = *arrays.Find(arrays.Find(kTrajectory) ? kTrajectory : kState);
      Vector control = cost_->Through(states.As<double>());
      const auto fitted =
          std::min(static_cast<Index>((*arrays.Find(kApproach))[kFittedSteps]), window_.steps());
      if (IsWorthStartingFrom(control, fitted)) {
        fitted_steps_ = fitted;
        return control;
      }
      if (monitor_.resume() == nullptr)
        model_.summary.notes.emplace_back(
            "The warm start is not used: the background fits better.");
    }
    return cost_->Completed(Vector::Zero(window_.variables()));
  }

  // Past the steps that it was fitted to, a chaotic run may be worse by chance.
  bool IsWorthStartingFrom(const Vector& control, Index fitted) {
    cost_->MoveTo(control);
    const double before = BackgroundObjective();
    if (cost_->value() <= before || cost_->value() == kInfinity) return cost_->value() <= before;
    Cost part(window_, fitted, plan_.keep);
    part.MoveTo(part.Completed(Vector::Zero(window_.variables())));
    const double background = part.value();
    part.MoveTo(control.head(part.size()));
    return !plan_.horizons.empty() && part.value() < background;
  }

  // The gap of 1 needs no gradient.
  void StopAtStart() {
    if (const Model* checkpoint = monitor_.resume()) {
      model_.path = checkpoint->path;
      model_.trace = checkpoint->trace;
    } else {
      cost_.emplace(window_, window_.steps(), 1);
      Fit& fit = model_.path.emplace_back(FitOf(Vector::Zero(cost_->size()), 0));
      fit.objective = BackgroundObjective();
      fit.gap = 1;
    }
    Conclude({.ending = Ending::kStopped}, monitor_, model_);
  }

  Fit FitOf(const Vector& control, Index fitted_steps) {
    const InterruptScope unstoppable(nullptr);
    Fit fit;
    const bool keeps_trajectory = window_.IsWeak() || model_.spec.assimilation.model == kCustom;
    if (keeps_trajectory || !control.isZero(0)) {
      AddRun(*cost_, control, *model_.annex.Find(kWatched), keeps_trajectory, fit.annex);
    } else {  // A stop at the start need not wait for the same run again.
      for (const char* name : {kState, kFinalState, kSeries, kMisfits, kTerms})
        fit.annex.arrays[name] = *model_.annex.Find(name);
    }
    fit.annex.arrays[kControl] = TensorOf(control);
    fit.annex.arrays[kApproach] =
        Tensor::Of(std::vector{cost_->keep(), static_cast<double>(fitted_steps)});
    fit.quantities = {{"steps", window_.steps()},
                      {"misfit_before", (*model_.annex.Find(kTerms))[kRmsMisfit]},
                      {"misfit_after", (*fit.annex.Find(kTerms))[kRmsMisfit]}};
    return fit;
  }

  Window& window_;
  const Monitor& monitor_;
  Model& model_;
  Plan plan_;
  std::optional<Cost> cost_;
  std::optional<Judge> judge_;
  Index fitted_steps_ = 0;
};

}  // namespace
}  // namespace assimilation

absl::Status AssimilationSolver::Validate(const Spec& spec, const Dataset& dataset,
                                          const Model* warm_start) const {
  constexpr Index kQuickRun = 1'000'000;
  Spec filled = spec;
  NADIR_ASSIGN_OR_RETURN(const auto window,
                         assimilation::Prepare(filled, dataset, warm_start, custom_));
  if (window.run_work() > kQuickRun) return absl::OkStatus();
  Annex unused;
  return assimilation::AddBackgroundRun(window, unused);
}

absl::StatusOr<Model> AssimilationSolver::Solve(const Spec& spec, const Dataset& dataset,
                                                const Monitor& monitor) const {
  Model model{.spec = spec, .chosen = 0};
  NADIR_ASSIGN_OR_RETURN(
      auto window, assimilation::Prepare(model.spec, dataset, monitor.hooks().warm_start, custom_));
  for (const std::string_view option : {"background", "background_covariance", "step_matrix"}) {
    if (option == "step_matrix" && spec.assimilation.model != assimilation::kLinearStep) continue;
    if (auto found = FindAttachment(dataset.annex, option); found.ok()) {
      // The model outlives a dataset that only views its numbers.
      found->numbers = std::visit(
          [&](auto numbers) {
            return Tensor::Of(std::vector(numbers.begin(), numbers.end()), found->numbers.shape);
          },
          found->numbers.values);
      Attach(*found, option, model.annex);
    }
  }
  NADIR_RETURN_IF_ERROR(assimilation::AddBackgroundRun(window, model.annex));

  Summary& summary = model.summary;
  const bool is_linear = window.dynamics().IsLinear();
  summary.algorithm = AlgorithmOr(spec, is_linear ? "conjugate-gradient" : "lbfgs");
  summary.certificate = is_linear ? CertificateKind::kDualityGap : CertificateKind::kStationarity;
  summary.rows = std::ssize(window.readings.rows);
  summary.notes = window.readings.notes;
  NADIR_RETURN_IF_ERROR(assimilation::Analysis(window, monitor, model).Run());
  model.scores = {{"training", "rmse", model.MainFit().quantities.at("misfit_after")}};
  return model;
}

}  // namespace nadir
