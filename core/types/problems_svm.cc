// The catalogue's support vector machine.
#include <fmt/format.h>

#include "core/types/problem_lists.h"
#include "core/types/status.h"

namespace nadir {
namespace {

constexpr size_t kMaxSettings = 10'000;

bool HasKernel(const Spec& spec) { return spec.svm.kernel.value_or("linear") != "linear"; }

std::string Withholds(const Spec& spec, Form form) {
  if (HasKernel(spec)) return form == Form::kKernelDual ? "" : "a kernel";
  const bool is_l1 = PenaltyName(spec) == "l1";
  if (form == Form::kKernelDual) return "the linear kernel";
  if (form == Form::kMargins) return is_l1 ? "the l1 penalty" : "";
  if (spec.svm.squared && form == Form::kPiecewiseLoss) return "--squared";
  if (form == Form::kPiecewiseLoss && is_l1) return "";
  if (spec.svm.hard_margin) return "a hard margin";
  if (form == Form::kSparseMargins) return is_l1 ? "" : "the l2 penalty";
  const bool takes_kinks = form == Form::kPiecewiseLoss || form == Form::kFiniteSum ||
                           form == Form::kSplit || form == Form::kSaddle || form == Form::kEquality;
  return takes_kinks || spec.svm.squared ? "" : "the hinge loss without --squared";
}

absl::Status CheckKernel(const Spec& spec) {
  const SvmOptions& svm = spec.svm;
  for (const char* option : {"degree", "coef0"}) {
    if (svm.kernel != "poly" && FindOption(option)->IsSet(spec))
      return OptionError(option, "goes with --kernel poly only");
  }
  for (const char* option : {"kernel_gamma", "cache_size"}) {
    if (!HasKernel(spec) && FindOption(option)->IsSet(spec))
      return OptionError(option, "needs a kernel: add --kernel rbf or --kernel poly");
  }
  if (HasKernel(spec) && PenaltyName(spec) == "l1")
    return OptionError("penalty", "l1 goes with the linear kernel only; leave out one of the two");
  return absl::OkStatus();
}

absl::Status Check(const Spec& spec) {
  const SvmOptions& svm = spec.svm;
  NADIR_RETURN_IF_ERROR(CheckKernel(spec));
  for (const char* option : {"c", "squared", "class_weight"}) {
    if (svm.hard_margin && FindOption(option)->IsSet(spec))
      return OptionError(option,
                         "prices margin errors, which --hard-margin forbids; give only one");
  }
  if (const auto& measure = spec.tuning.cv_measure;
      measure && measure != "error" && measure != "auc")
    return OptionError("cv_measure", *measure + " does not suit svm; use error or auc");
  if (svm.hard_margin && spec.solver.algorithm == "dual-coordinate")
    return OptionError("algorithm",
                       "dual-coordinate cannot prove that classes overlap, as --hard-margin needs; "
                       "use coordinate-newton");
  const size_t settings =
      std::max<size_t>(svm.c.size(), 1) * std::max<size_t>(svm.kernel_gamma.size(), 1);
  if (settings > kMaxSettings) {
    return OptionError("c", fmt::format("with --gamma, makes at most {} settings, not {}",
                                        kMaxSettings, settings));
  }
  return absl::OkStatus();
}

}  // namespace

ProblemInfo SvmProblem() {
  const OptionNames data = {"target",  "ignore",   "categorical", "missing",
                            "weights", "positive", "class_weight"};
  const OptionNames own = {"c",           "penalty",    "squared", "hard_margin",  "no_intercept",
                           "standardize", "multiclass", "kernel",  "kernel_gamma", "degree",
                           "coef0",       "cache_size"};
  const OptionNames tuning = {"cv", "cv_group", "cv_folds", "cv_rule", "cv_measure"};
  return {.name = "svm",
          .summary = "Support vector machine, linear or with a kernel",
          .objective = "|w|^2/2 + C sum max(0, 1 - y (w.phi(a) + c)), y = +-1",
          .family = Family::kSvm,
          .response = ResponseKind::kTwoOrMoreClasses,
          .penalties = {"l2", "l1"},
          .options = data + own + tuning + SolverOptionNames(),
          .forms = {Form::kMargins, Form::kSparseMargins, Form::kKernelDual, Form::kPiecewiseLoss,
                    Form::kSmoothLoss, Form::kSmooth, Form::kProximal, Form::kFiniteSum,
                    Form::kSmoothFiniteSum, Form::kCoordinates, Form::kSplit, Form::kSmoothSplit,
                    Form::kSaddle, Form::kEquality},
          .tolerance = 1e-4,
          .cv_measure = "error",
          .example = "mail.svm --C 0.1,1,10 --cv 5",
          .uses = {"predict", "lambda", "score", "threshold", "gamma"},
          .help = {{"penalty", "|w|^2/2 (l2, the default) or |w|_1 (l1, linear only)"},
                   {"weights", "The column of row weights, each of which multiplies its row's C"},
                   {"cv", "Choose C and gamma by K-fold cross-validation"},
                   {"cv_measure", "What cross-validation scores: error (default), or auc"},
                   {"cv_rule", "Use the best C (default), or the least within one standard error"},
                   {"max_iterations", "The most iterations for each C and each two-class model"}},
          .withholds = Withholds,
          .check = Check};
}

}  // namespace nadir
