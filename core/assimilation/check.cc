// Checking a model: that its parts agree, and that its certificate holds.
#include "core/api/claims.h"
#include "core/assimilation/family.h"
#include "core/assimilation/judge.h"
#include "core/assimilation/sketch.h"
#include "core/types/assimilation.h"
#include "core/types/catalogue.h"
#include "core/types/status.h"

namespace nadir {
namespace assimilation {
namespace {

// A negative length matches any but 0.
bool Holds(const Annex& annex, const char* name, const std::vector<int64_t>& shape) {
  const Tensor* array = annex.Find(name);
  return array != nullptr && !array->As<double>().empty() && array->IsFinite() &&
         std::ranges::equal(array->shape, shape, [](int64_t length, int64_t wanted) {
           return wanted < 0 || length == wanted;
         });
}

bool HoldsRun(const Annex& annex, Grid grid, int64_t states, int64_t watched) {
  return Holds(annex, kState, grid.Shape()) && Holds(annex, kFinalState, grid.Shape()) &&
         Holds(annex, kSeries, {states, watched}) && Holds(annex, kMisfits, {-1, 2}) &&
         Holds(annex, kTerms, {4});
}

bool IsWithin(double number, double least, double most) {
  return number >= least && number <= most;
}

absl::Status CheckArrays(const Model& model, Grid grid) {
  const Annex& prior = model.annex;
  const Annex& fit = model.MainFit().annex;
  NADIR_RETURN_IF_ERROR(Require(Holds(prior, kWatched, {-1}) && Holds(prior, kSeries, {-1, -1}) &&
                                    Holds(prior, kShownReadings, {-1, 3}),
                                "it lacks its observations"));
  const std::span<const double> watched = prior.Find(kWatched)->As<double>();
  const int64_t states = prior.Find(kSeries)->shape[0];
  const auto is_variable = [&](double index) { return IsWithin(index, 0, grid.size() - 1); };
  NADIR_RETURN_IF_ERROR(Require(watched.size() <= 2 && std::ranges::all_of(watched, is_variable) &&
                                    CheckRun(grid, states - 1).ok() &&
                                    HoldsRun(prior, grid, states, std::ssize(watched)) &&
                                    HoldsRun(fit, grid, states, std::ssize(watched)),
                                "its states do not match its background"));
  const AssimilationOptions& options = model.spec.assimilation;
  const bool needs_trajectory = options.model_sigma || options.model == kCustom;
  return Require(Holds(fit, kControl, {grid.size() * (options.model_sigma ? states : 1)}) &&
                     Holds(fit, kApproach, {2}) && IsWithin((*fit.Find(kApproach))[kKeep], 0, 1) &&
                     IsWithin((*fit.Find(kApproach))[kFittedSteps], 0, states - 1) &&
                     (needs_trajectory ? Holds(fit, kTrajectory, {states, grid.size()})
                                       : fit.Find(kTrajectory) == nullptr),
                 "its trajectory does not match its window");
}

// The first of the model's arrays that its control does not give, or empty.
std::string StrayArray(const Model& model, Cost& cost, const Vector& control) {
  const Annex& stated = model.MainFit().annex;
  Annex found;
  AddRun(cost, control, *model.annex.Find(kWatched), stated.Find(kTrajectory) != nullptr, found);
  for (const char* name : {kState, kFinalState, kTrajectory}) {
    if (stated.Find(name) == nullptr) continue;
    const auto given = AsVector(stated.Find(name)->As<double>());
    const auto computed = AsVector(found.Find(name)->As<double>());
    if (!((given - computed).array().abs() <= 1e-7 * given.lpNorm<Eigen::Infinity>()).all())
      return fmt::format("the model's {} is not the one that was certified", name);
  }
  return "";
}

}  // namespace
}  // namespace assimilation

absl::Status AssimilationSolver::Check(const Model& model) const {
  const AssimilationOptions& options = model.spec.assimilation;
  NADIR_RETURN_IF_ERROR(
      Require(model.path.size() == 1 && CheckSpec(model.spec).ok(), "its options are impossible"));
  const auto grid = assimilation::GridOf(options, model.annex);
  NADIR_RETURN_IF_ERROR(Require(grid.ok(), "it lacks its background"));
  if (options.model == assimilation::kLinearStep) {
    const auto matrix = FindAttachment(model.annex, "step_matrix");
    NADIR_RETURN_IF_ERROR(
        Require(matrix.ok() && matrix->rows == grid->size() && matrix->columns == grid->size(),
                "it lacks its step matrix"));
  }
  return assimilation::CheckArrays(model, *grid);
}

absl::StatusOr<Verification> AssimilationSolver::Verify(const Model& model,
                                                        const Dataset& dataset) const {
  using namespace assimilation;
  NADIR_ASSIGN_OR_RETURN(Window window, Window::Of(model.spec, dataset, model.annex, custom_));
  if (const Index steps = model.annex.Find(kSeries)->shape[0] - 1; steps != window.steps()) {
    return Invalid(
        "this input ends at step {}, and the model at step {}; verify needs the data that the "
        "model was fitted on",
        window.steps(), steps);
  }
  std::vector<std::string> notes;
  NADIR_RETURN_IF_ERROR(window.covariance.Factor(notes));
  const Annex& fit = model.MainFit().annex;
  const bool is_linear = window.dynamics().IsLinear();
  Cost cost(window, window.steps(),
            is_linear || !window.IsWeak() ? 1 : (*fit.Find(kApproach))[kKeep]);
  const Vector control = AsVector(fit.Find(kControl)->As<double>());
  const Recheck recheck{.found = Judge(cost).Certify(control),
                        .objective_allowance = kNegligibleObjective};
  Verification verification = JudgeClaims(model, {&recheck, 1});
  if (verification.holds) verification.discrepancy = StrayArray(model, cost, control);
  if (!is_linear && model.summary.status == SolveStatus::kOptimal)
    verification.discrepancy = "a nonlinear model cannot be shown to be optimal";
  verification.holds = verification.discrepancy.empty();
  return verification;
}

}  // namespace nadir
