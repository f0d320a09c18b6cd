// The catalogue's data assimilation.
#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include <cmath>

#include "core/types/assimilation.h"
#include "core/types/problem_lists.h"
#include "core/types/status.h"
#include "core/types/wording.h"

namespace nadir {
namespace assimilation {
namespace {

absl::Status CheckModelSettings(const Spec& spec) {
  const std::optional<std::string>& model = spec.assimilation.model;
  const OptionNames models = {kLorenz96, kAdvectionDiffusion, kLinearStep};
  if (!model) return OptionError("model", "is needed: one of " + Listed(models));
  if (model != kCustom && !absl::c_linear_search(models, *model)) {
    return OptionError("model", fmt::format("must be one of {}, not {}{}", Listed(models),
                                            Quoted(*model), Suggestion(*model, models)));
  }
  const std::pair<std::string_view, OptionNames> takers[] = {
      {"dt", {kLorenz96, kAdvectionDiffusion}}, {"forcing", {kLorenz96}},
      {"grid", {kAdvectionDiffusion}},          {"velocity", {kAdvectionDiffusion}},
      {"diffusion", {kAdvectionDiffusion}},     {"step_matrix", {kLinearStep}}};
  for (const auto& [option, names] : takers) {
    if (!FindOption(option)->IsSet(spec) || absl::c_linear_search(names, *model)) continue;
    return OptionError(option, fmt::format("goes with --model {} only", fmt::join(names, " or ")));
  }
  return absl::OkStatus();
}

absl::Status CheckFlow(const AssimilationOptions& given) {
  if (given.velocity.empty() && !given.diffusion) {
    return OptionError("model",
                       "advection-diffusion needs --velocity U,V or --diffusion K, or both");
  }
  if (!given.grid.empty() && given.grid.size() != 2)
    return OptionError("grid", "takes two numbers, as ROWS,COLUMNS");
  const AssimilationOptions flow = WithDefaults(given);
  if (flow.velocity.size() != 2) return OptionError("velocity", "takes two numbers, as U,V");
  const double rate = std::abs(flow.velocity[0]) + std::abs(flow.velocity[1]) + 4 * *flow.diffusion;
  if (*flow.dt * rate <= 1 + 1e-12) return absl::OkStatus();
  return OptionError(
      "dt", fmt::format("a step of {} is unstable: it may be at most 1 / (|U| + |V| + 4 K) = {}. "
                        "Divide --dt by {}, and multiply INPUT's steps by the same",
                        *flow.dt, 1 / rate, std::ceil(*flow.dt * rate)));
}

absl::Status CheckAssimilation(const Spec& spec) {
  NADIR_RETURN_IF_ERROR(CheckModelSettings(spec));
  if (spec.data.missing == "impute") {
    return OptionError("missing", "the model itself fills in what is not observed; use drop");
  }
  if (spec.solver.algorithm == "direct" || spec.solver.algorithm == "lanczos") {
    return OptionError(
        "algorithm", fmt::format("{} needs a matrix of rows, which 4D-Var never forms; this "
                                 "problem can be solved by auto, {}",
                                 *spec.solver.algorithm, fmt::join(FittingAlgorithms(spec), ", ")));
  }
  return spec.assimilation.model == kAdvectionDiffusion ? CheckFlow(spec.assimilation)
                                                        : absl::OkStatus();
}

std::string WithheldByModel(const Spec& spec, Form form) {
  return form == Form::kQuadratic && spec.assimilation.model == kLorenz96 ? "a nonlinear model"
                                                                          : "";
}

}  // namespace

AssimilationOptions WithDefaults(AssimilationOptions options) {
  if (options.model == kLorenz96) {
    options.forcing = options.forcing.value_or(8);
  } else if (options.model == kAdvectionDiffusion) {
    if (options.velocity.empty()) options.velocity = {0, 0};
    options.diffusion = options.diffusion.value_or(0);
  } else {
    return options;
  }
  options.dt = options.dt.value_or(0.05);
  return options;
}

}  // namespace assimilation

ProblemInfo AssimilationProblem() {
  OptionNames options = {"ignore", "missing"};
  for (const OptionInfo& option : Options()) {
    if (option.group == "assimilation") options.push_back(option.name);
  }
  return {.name = "assimilate",
          .summary = "4D-Var: the initial state that best fits a prior and later observations",
          .objective = "|x_0 - x_b|^2/(2 sigma_b^2) + sum (x_step[index] - value)^2/(2 sigma_o^2)",
          .family = Family::kAssimilation,
          .response = ResponseKind::kNone,
          .options = options + SolverOptionNames(),
          .forms = {Form::kSmooth, Form::kQuadratic, Form::kResiduals},
          .algorithms = {"gradient", "heavy-ball", "nesterov", "conjugate-gradient", "newton-cg",
                         "gauss-newton", "lbfgs"},
          .example = "readings.csv --model lorenz96 --background prior.npy --observation-sigma 0.3",
          .uses = {"predict", "score", "steps"},
          .help = {{"missing", "Drop the observations with a missing cell; none can be imputed"}},
          .withholds = assimilation::WithheldByModel,
          .check = assimilation::CheckAssimilation};
}

}  // namespace nadir
