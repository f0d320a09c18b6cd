// The catalogue's image problems.
#include "core/types/problem_lists.h"

namespace nadir {
namespace {

absl::Status CheckImaging(const Spec& spec) {
  const std::vector<double>& lambdas = spec.linear.lambda;
  if (lambdas.empty()) return absl::OkStatus();
  if (lambdas.size() > 1) {
    return OptionError("lambda", "an image takes one value; solve once for each");
  }
  if (spec.imaging.noise) {
    return OptionError("noise",
                       "only serves to choose lambda, which --lambda gives; give only one");
  }
  if (lambdas[0] == 0 && spec.problem == "deblur") {
    return OptionError("lambda",
                       "must be above 0, as a blur cannot be undone without a penalty; leave it "
                       "out to have it chosen");
  }
  if (lambdas[0] != 0 && (lambdas[0] < 1e-50 || lambdas[0] > 1e50)) {
    return OptionError("lambda", "must be from 1e-50 to 1e50 for an image");
  }
  return absl::OkStatus();
}

ProblemInfo ImagingProblem(Form form, const OptionNames& own_options) {
  return {.family = Family::kImaging,
          .response = ResponseKind::kNone,
          .options = OptionNames{"lambda", "noise"} + own_options + SolverOptionNames(),
          .forms = {form, Form::kProximal, Form::kSplit, Form::kSaddle},
          .tolerance = 1e-4,
          .uses = {},
          .help = {{"lambda", "The weight of the total variation (default: chosen from the noise)"},
                   {"seed", "The seed of the probe that chooses lambda (default 0)"}},
          .check = CheckImaging};
}

}  // namespace

ProblemInfo DenoiseProblem() {
  ProblemInfo problem = ImagingProblem(Form::kDenoising, {});
  problem.name = "denoise";
  problem.summary = "Removes noise from an image, and keeps its edges";
  problem.objective = "|u - f|^2/2 + lambda sum_pixels |grad u|";
  problem.example = "photo.png --image clean.png";
  return problem;
}

ProblemInfo DeblurProblem() {
  ProblemInfo problem = ImagingProblem(Form::kDeblurring, {"blur"});
  problem.name = "deblur";
  problem.summary = "Undoes a known blur of an image";
  problem.objective = "|k * u - f|^2/2 + lambda sum_pixels |grad u|";
  problem.example = "photo.png --blur gaussian:1.5 --image sharp.png";
  return problem;
}

}  // namespace nadir
