// The catalogue's dictionary learning.
#include <fmt/format.h>

#include "core/types/problem_lists.h"

namespace nadir {
namespace {

absl::Status Check(const Spec& spec) {
  const std::vector<double>& lambdas = spec.linear.lambda;
  if (lambdas.size() > 1) {
    return OptionError("lambda",
                       "dictionary takes one value; for another, solve again with --warm-start");
  }
  if (!lambdas.empty() && lambdas[0] == 0)
    return OptionError("lambda", "must be above 0, or the codes are not sparse");
  if (spec.learning.atoms > kMostAtoms) {
    return OptionError("atoms",
                       fmt::format("must be at most {}, not {}", kMostAtoms, *spec.learning.atoms));
  }
  if (spec.solver.tol && spec.learning.validation > 0) {
    return OptionError("validation",
                       "--tol is about all the rows, so none can be held out; give only one");
  }
  return absl::OkStatus();
}

}  // namespace

ProblemInfo DictionaryProblem() {
  const OptionNames own = {"ignore", "weights", "categorical", "missing",
                           "lambda", "atoms",   "validation"};
  return {.name = "dictionary",
          .summary = "Learns atoms, so that each row is close to a sum of a few of them",
          .objective = "mean |a_i - D'z_i|^2/2 + lambda |z_i|_1 over atoms of norm at most 1",
          .family = Family::kDictionary,
          .response = ResponseKind::kNone,
          .options = own + SolverOptionNames(),
          .forms = {Form::kAtomsAndCodes},
          .tolerance = 1e-4,
          .example = "patches.npy --atoms 256 --lambda 0.1",
          .uses = {"predict", "transform", "score"},
          .help = {{"atoms", "The number of atoms (default: twice the features, up to 256)"},
                   {"lambda",
                    "The weight of the codes' L1 norm (default: up to 0.1 of the median row norm)"},
                   {"validation",
                    "The share of the rows that is held out to score each epoch (default "
                    "0.05, up to 1000 rows)"},
                   {"tol", "Go on after the epochs until the first-order residual is this small"},
                   {"epochs", "The passes over the rows (default: about 1000 rows for each atom)"},
                   {"max_iterations", "The most passes over the rows"}},
          .check = Check,
          .own_settings = {"epochs", "batch"}};
}

}  // namespace nadir
